#include <absl/strings/ascii.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/json/json.h"
#include "core/model/wording/incident_wording.h"
#include "core/model/wording/notice_wording.h"
#include "daemon/notify/notifier_kinds.h"
#include "daemon/notify/outage.h"
#include "daemon/notify/transport.h"

namespace benchwatch::daemon {
namespace {

using namespace std::chrono_literals;

// Alertmanager ends an alert that is not renewed, and forgets them all when it restarts.
constexpr Duration kRenewEvery = 1min;
constexpr Duration kAlertLifetime = 10min;
constexpr std::size_t kMostOthersInAlert = 10;

std::string ValidLabelName(std::string name) {
  std::ranges::replace_if(
      name, [](char letter) { return !absl::ascii_isalnum(static_cast<unsigned char>(letter)); },
      '_');
  return name;
}

// A label whose name would be reserved, taken or not allowed gets "host_" before it.
void AddHostLabels(const TextMap& host_labels, TextMap& labels) {
  const auto is_free = [&labels](const std::string& name) {
    return !name.empty() && !absl::ascii_isdigit(static_cast<unsigned char>(name.front())) &&
           !name.starts_with("__") && !labels.contains(name);
  };
  TextMap renamed;
  for (const auto& [name, value] : host_labels) {
    (name == ValidLabelName(name) && is_free(name) ? labels : renamed)[name] = value;
  }
  for (const auto& [name, value] : renamed) {
    std::string valid = ValidLabelName(name);
    while (!is_free(valid)) valid.insert(0, "host_");
    labels[valid] = value;
  }
}

// The labels are the alert's identity, so they hold only what never changes.
Json AlertOf(const Notice& notice, TimePoint now) {
  const Incident& incident = notice.incident;
  const bool is_test = notice.event == IncidentEvent::kTest;
  const NoticeText text =
      TextOf(is_test ? notice : Notice{.incident = incident, .link = notice.link});
  TextMap labels{{"alertname", "BenchwatchTest"}, {"severity", "info"}};
  if (!is_test) {
    labels = {{"alertname", "Benchwatch"},
              {"incident", std::to_string(incident.id)},
              {"kind", std::string(ToString(incident.kind))},
              {"severity", std::string(ToString(incident.severity))}};
    if (!notice.host.empty()) labels["host"] = notice.host;
    AddHostLabels(notice.labels, labels);
  }
  TextMap annotations{{"summary", is_test ? text.headline : Title(incident)},
                      {"description", Join(BodyLines(text, kMostOthersInAlert), "\n")}};
  if (!text.command.empty()) annotations["reproduce"] = text.command;
  const TimePoint start = is_test ? now : incident.opened;
  const TimePoint end = notice.event == IncidentEvent::kResolved
                            ? incident.resolved.value_or(now)
                            : now + (is_test ? 2min : kAlertLifetime);
  Json alert = Json::Object({{"labels", labels},
                             {"annotations", annotations},
                             {"startsAt", std::min(start, end)},
                             {"endsAt", end}});
  if (!text.link.empty()) alert.Set("generatorURL", text.link);
  return alert;
}

class AlertmanagerNotifier final : public Notifier {
 public:
  explicit AlertmanagerNotifier(const NotifierSetup& setup)
      : url_(AlertsUrl(ReadUrl(setup.table))), clock_(setup.clock) {}

  [[nodiscard]] ChannelLimits limits() const override {
    return {.max_batch = 100, .repeat_every = kRenewEvery};
  }

  [[nodiscard]] std::string destination() const override { return url_; }

  Result Send(std::span<const Notice> notices, const std::stop_token& stop) override {
    const TimePoint now = clock_.Now();
    const Json alerts =
        Json::Array(notices, [now](const Notice& notice) { return AlertOf(notice, now); });
    return PostJson(url_, alerts.Dump(), {}, stop);
  }

  [[nodiscard]] Result SendOutage(const Outage& outage,
                                  const std::stop_token& stop) const override {
    const NoticeText text = TextOf(outage);
    // All daemons of one database give the same labels, and so raise one alert.
    const TextMap labels{{"alertname", "BenchwatchDatabaseDown"},
                         {"severity", "critical"},
                         {"database", outage.database}};
    const TextMap annotations{{"summary", text.headline},
                              {"description", Join(text.evidence, "\n")}};
    const TimePoint end = outage.ended.value_or(clock_.Now() + kAlertLifetime);
    Json alerts = Json::Array();
    alerts.Append(Json::Object({{"labels", labels},
                                {"annotations", annotations},
                                {"startsAt", std::min(outage.since, end)},
                                {"endsAt", end}}));
    return PostJson(url_, alerts.Dump(), {}, stop);
  }

 private:
  std::string url_;
  const Clock& clock_;
};

}  // namespace

std::unique_ptr<Notifier> MakeAlertmanagerNotifier(const NotifierSetup& setup) {
  return std::make_unique<AlertmanagerNotifier>(setup);
}

}  // namespace benchwatch::daemon
