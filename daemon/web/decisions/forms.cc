#include "daemon/web/decisions/forms.h"

#include <fmt/core.h>

#include "daemon/web/pages.h"

namespace benchwatch::daemon {

Json FormValues(const std::vector<ActionForm>& forms) {
  return Json::Array(forms, [](const ActionForm& form) {
    const std::string kind(ToString(form.kind));
    const char* length = form.kind == ActionKind::kPause ? "1d" : "";
    return Json::Object({{"key", Link(kind, form.target)},
                         {"do", kind},
                         {"button", form.label},
                         {"effect", form.effect},
                         {"target", Facts(form.target)},
                         {"asks_hosts", form.target.empty()},
                         {"length", form.kind == ActionKind::kMute ? "4h" : length},
                         {"asks_job", !form.jobs.empty()},
                         {"job_names", form.jobs}});
  });
}

std::string MuteEffect(const SeriesPattern& pattern) {
  return fmt::format("Holds back the alerts for {}. What is still open afterwards is announced.",
                     ToString(pattern));
}

std::vector<ActionForm> HostForms(const std::string& hosts, const TextMap& target, bool has_agent,
                                  const std::vector<std::string>& jobs) {
  std::vector<ActionForm> forms{
      {ActionKind::kMute, "Mute",
       fmt::format("Holds back all alerts about {}. What is still open afterwards is announced.",
                   hosts),
       target}};
  if (!has_agent) return forms;
  forms.push_back(
      {ActionKind::kPause, "Pause", fmt::format("Stops all measuring on {}.", hosts), target});
  forms.push_back({ActionKind::kTrigger, "Run now",
                   fmt::format("Runs jobs on {} as soon as the devices are idle.", hosts), target,
                   jobs});
  return forms;
}

}  // namespace benchwatch::daemon
