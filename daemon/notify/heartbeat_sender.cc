#include "daemon/notify/heartbeat_sender.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/base/time_text.h"
#include "core/base/try_or_log.h"
#include "core/json/json.h"
#include "core/os/environment.h"
#include "daemon/notify/transport.h"
#include "daemon/store/tables/counter_table.h"

namespace benchwatch::daemon {
namespace {

constexpr Duration kUsualBeatInterval = std::chrono::minutes(1);
// A daemon that fails soon after each start, and is started again, must not pass for a live one.
constexpr Duration kWaitForFirstBeat = std::chrono::seconds(10);
// The watchdog alert outlasts a beat or two that are lost.
constexpr int kBeatsInAlertLifetime = 3;

}  // namespace

std::vector<HeartbeatTarget> ReadHeartbeats(const std::vector<Settings>& tables,
                                            std::vector<std::string> taken) {
  std::vector<HeartbeatTarget> targets;
  for (const Settings& table : tables) {
    table.AllowOnly({"kind", "url", "url_file", "interval"});
    HeartbeatTarget target{
        .name = "heartbeat",
        .url = ReadUrl(table),
        .is_alertmanager = table.Choice("kind", {"url", "alertmanager"}) == "alertmanager",
        .interval = table.Time("interval", std::chrono::seconds(1)).value_or(kUsualBeatInterval)};
    if (target.is_alertmanager) target.url = AlertsUrl(target.url);
    for (int number = 2; std::ranges::count(taken, target.name) > 0; ++number) {
      target.name = fmt::format("heartbeat-{}", number);
    }
    taken.push_back(target.name);
    targets.push_back(std::move(target));
  }
  return targets;
}

std::string Describe(const HeartbeatTarget& target) {
  return fmt::format("{}: to {} every {}", target.name,
                     target.is_alertmanager ? "Alertmanager" : "a URL",
                     FormatDuration(target.interval));
}

HeartbeatSender::HeartbeatSender(HeartbeatTarget target, DeliveryContext context,
                                 std::function<bool()> is_damaged)
    : target_(std::move(target)),
      context_(std::move(context)),
      is_damaged_(std::move(is_damaged)) {}

void HeartbeatSender::Run(const std::stop_token& stop) {
  SleepFor(std::min(target_.interval, kWaitForFirstBeat), stop);
  while (!stop.stop_requested()) {
    const auto next = std::chrono::steady_clock::now() + target_.interval;
    TryOrLog(context_.log, "cannot send the " + target_.name, [&] { Beat(stop); });
    SleepFor(std::chrono::ceil<Duration>(next - std::chrono::steady_clock::now()), stop);
  }
}

void HeartbeatSender::Beat(const std::stop_token& stop) {
  if (!CanStore()) {
    context_.log.Warn(
        fmt::format("the {} is held back, because the store is failing", target_.name));
    return;
  }
  const Notifier::Result failure = PostJson(target_.url, Body(), {}, stop);
  if (stop.stop_requested()) return;
  const std::string error = failure ? failure->reason : "";
  if (failure) context_.log.Warn(fmt::format("cannot send the {}: {}", target_.name, error));
  if (error != std::exchange(error_, error)) SaveError();
}

// A small write may succeed while results do not fit, so other writes' failures count too.
bool HeartbeatSender::CanStore() {
  Writer& writer = context_.writer;
  try {
    writer.Commit([this](Store& store) {
      auto counters = store.Open<CounterTable>();
      counters.Set("heartbeats", counters.Get("heartbeats") + 1);
      store.notices().SetError(target_.name, error_);
    });
  } catch (const StoreError&) {
    failed_writes_ = writer.failed_writes();
    return false;
  }
  const std::int64_t failed = writer.failed_writes();
  return failed == std::exchange(failed_writes_, failed) && writer.failure().empty() &&
         !is_damaged_();
}

void HeartbeatSender::SaveError() {
  context_.writer.Commit([this](Store& store) { store.notices().SetError(target_.name, error_); });
}

std::string HeartbeatSender::Body() const {
  const TimePoint now = context_.clock.Now();
  if (!target_.is_alertmanager) {
    return Json::Object({{"event", "heartbeat"},
                         {"host", HostName()},
                         {"time", now},
                         {"version", Version()}})
        .Dump();
  }
  const TextMap labels{
      {"alertname", "BenchwatchWatchdog"}, {"severity", "none"}, {"instance", HostName()}};
  const TextMap annotations{
      {"summary", "benchwatchd is running and can store results"},
      {"description", "This alert always fires. If it stops, the GPUs are not being watched."}};
  Json alert =
      Json::Object({{"labels", labels},
                    {"annotations", annotations},
                    {"startsAt", std::min(started_, now)},
                    {"endsAt", TimePoint(now + kBeatsInAlertLifetime * target_.interval)}});
  if (!context_.public_url.empty()) alert.Set("generatorURL", context_.public_url);
  Json alerts = Json::Array();
  alerts.Append(alert);
  return alerts.Dump();
}

}  // namespace benchwatch::daemon
