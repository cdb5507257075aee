#include "client/admin/commands.h"
#include "client/decide.h"
#include "core/base/clock.h"

namespace benchwatch::client {
namespace {

Command Steering(ActionKind kind, std::string summary, std::vector<std::string> examples,
                 std::vector<Option> options) {
  options.insert(options.begin(), {.name = "hosts",
                                   .value = "HOSTS",
                                   .help = "A name, or a pattern in which * is any text",
                                   .required = true});
  const auto run = [kind](const Settings& flags) {
    Action action{.kind = kind,
                  .pattern = {.host = flags.Text("hosts").value_or("")},
                  .job = flags.Text("job").value_or("")};
    if (kind == ActionKind::kPause) {
      action.expires = SystemClock().Now() +
                       flags.Time("for", std::chrono::seconds(1)).value_or(std::chrono::days(1));
    }
    return Decide(flags, action);
  };
  return {.name = std::string(ToString(kind)),
          .summary = std::move(summary),
          .examples = std::move(examples),
          .options = WithActionOptions(std::move(options)),
          .run = run};
}

}  // namespace

Command PauseCommand() {
  return Steering(ActionKind::kPause, "Stop agents from measuring for a while",
                  {"benchwatch pause 'rack3-*' --for 6h --why 'paper deadline'"},
                  {{"--for", "TIME", "How long (1d)"}});
}

Command ResumeCommand() {
  return Steering(ActionKind::kResume, "End a pause", {"benchwatch resume '*'"}, {});
}

Command TriggerCommand() {
  return Steering(ActionKind::kTrigger,
                  "Have agents run their jobs as soon as the devices are idle",
                  {"benchwatch trigger rig-07", "benchwatch trigger '*' --job 'gemm-*'"},
                  {{"--job", "PATTERN", "Only the jobs with such a name"}});
}

}  // namespace benchwatch::client
