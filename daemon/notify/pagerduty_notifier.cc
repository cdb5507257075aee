#include <fmt/core.h>

#include <algorithm>

#include "core/base/digest.h"
#include "core/base/text.h"
#include "core/config/secrets.h"
#include "core/json/json.h"
#include "core/model/wording/incident_wording.h"
#include "core/model/wording/notice_wording.h"
#include "daemon/notify/notifier_kinds.h"
#include "daemon/notify/outage.h"
#include "daemon/notify/transport.h"

namespace benchwatch::daemon {
namespace {

constexpr const char* kEventsUrl = "https://events.pagerduty.com/v2/enqueue";
// PagerDuty allows a summary of 1,024 characters, 512 KB in all, and about 120 events a minute.
constexpr std::size_t kLongestPagerText = 1024;
constexpr std::size_t kMostOthersInPage = 10;
constexpr Duration kPauseBetweenEvents = std::chrono::milliseconds(600);

std::string ReadRoutingKey(const Settings& table) {
  constexpr const char* kKey = "routing_key_file";
  static_cast<void>(table.RequiredText(kKey, "/etc/benchwatch/pagerduty.key"));
  std::string key = ReadSecretFile(table, kKey).value_or("");
  if (std::ranges::all_of(key, [](char letter) { return letter > ' ' && letter <= '~'; }))
    return key;
  throw table.Mistake(kKey, {"that file holds more than a routing key",
                             "put only the integration key of an Events API v2 integration in it"});
}

// The time keeps two daemons' incidents apart, which may have the same number.
std::string DeduplicationKeyOf(const Notice& notice) {
  if (notice.event == IncidentEvent::kTest) return "benchwatch-test-" + notice.id;
  return fmt::format("benchwatch-{}-{}", notice.incident.id, ToMicros(notice.incident.opened));
}

std::string PagerText(const std::string& text) {
  return Shortened(Printable(text), kLongestPagerText);
}

Json PagerPayloadOf(const Notice& notice) {
  const NoticeText text = TextOf(notice);
  if (notice.event == IncidentEvent::kTest) {
    return Json::Object(
        {{"summary", text.headline}, {"source", "benchwatch"}, {"severity", "info"}});
  }
  const Incident& incident = notice.incident;
  Json details =
      Json::Object({{"incident", incident.id},
                    {"evidence", Json::Array(BodyLines(text, kMostOthersInPage), PagerText)}});
  if (!text.command.empty()) details.Set("reproduce", PagerText(text.command));
  if (!notice.labels.empty()) details.Set("labels", notice.labels);
  return Json::Object({{"summary", PagerText(fmt::format("#{} {}", incident.id, Title(incident)))},
                       {"source", notice.host.empty() ? "benchwatch" : notice.host},
                       {"severity", ToString(incident.severity)},
                       {"timestamp", incident.opened},
                       {"class", ToString(incident.kind)},
                       {"custom_details", details}});
}

// Uses the Events API v2. Each incident is one alert there, which its later notices update.
class PagerDutyNotifier final : public Notifier {
 public:
  explicit PagerDutyNotifier(const NotifierSetup& setup)
      : url_(setup.table.Has("url") || setup.table.Has("url_file") ? ReadUrl(setup.table)
                                                                   : kEventsUrl),
        routing_key_(ReadRoutingKey(setup.table)) {}

  [[nodiscard]] ChannelLimits limits() const override { return {.pause = kPauseBetweenEvents}; }

  [[nodiscard]] std::string destination() const override { return url_ + " " + routing_key_; }

  Result Send(std::span<const Notice> notices, const std::stop_token& stop) override {
    const Notice& notice = notices.front();
    if (notice.event == IncidentEvent::kResolved) return Post(EventOf(notice, "resolve"), stop);
    Json event = EventOf(notice, "trigger");
    event.Set("payload", PagerPayloadOf(notice));
    event.Set("client", "benchwatch");
    if (!notice.link.empty()) event.Set("client_url", notice.link);
    Result failure = Post(event, stop);
    // Nothing else would ever end the alert of a test.
    if (failure || notice.event != IncidentEvent::kTest) return failure;
    return Post(EventOf(notice, "resolve"), stop);
  }

  [[nodiscard]] Result SendOutage(const Outage& outage,
                                  const std::stop_token& stop) const override {
    // All daemons of one database give the same key, and so page once.
    Json event = Json::Object({{"routing_key", routing_key_},
                               {"event_action", outage.ended ? "resolve" : "trigger"},
                               {"dedup_key", "benchwatch-database-" + Sha256(outage.database)}});
    if (outage.ended) return Post(event, stop);
    const NoticeText text = TextOf(outage);
    const Json details = Json::Object({{"evidence", Json::Array(text.evidence, PagerText)}});
    event.Set("payload", Json::Object({{"summary", PagerText(text.headline)},
                                       {"source", outage.daemon},
                                       {"severity", "critical"},
                                       {"timestamp", outage.since},
                                       {"custom_details", details}}));
    event.Set("client", "benchwatch");
    return Post(event, stop);
  }

 private:
  [[nodiscard]] Json EventOf(const Notice& notice, const char* action) const {
    return Json::Object({{"routing_key", routing_key_},
                         {"event_action", action},
                         {"dedup_key", DeduplicationKeyOf(notice)}});
  }

  [[nodiscard]] Result Post(const Json& event, const std::stop_token& stop) const {
    Result failure = PostJson(url_, event.Dump(), {}, stop);
    if (failure && failure->permanent && failure->notice_rejected) {
      failure->reason += "; check the channel's routing key";
    }
    return failure;
  }

  std::string url_;
  std::string routing_key_;
};

}  // namespace

std::unique_ptr<Notifier> MakePagerDutyNotifier(const NotifierSetup& setup) {
  return std::make_unique<PagerDutyNotifier>(setup);
}

}  // namespace benchwatch::daemon
