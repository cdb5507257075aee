#include "daemon/notify/outage_reporter.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "core/base/random.h"
#include "core/base/try_or_log.h"
#include "core/os/environment.h"
#include "daemon/notify/channel_backoff.h"

namespace benchwatch::daemon {
namespace {

// An outage concerns every host, so a channel's pattern does not count.
bool TakesCriticalAlerts(const Route& route) {
  return route.severities.empty() || std::ranges::count(route.severities, Severity::kCritical) > 0;
}

}  // namespace

void OutageReporter::Configure(std::vector<Channel> channels, Duration alert_after) {
  std::erase_if(channels, [](const Channel& one) { return !TakesCriticalAlerts(one.route); });
  const std::lock_guard lock(mutex_);
  channels_ = std::move(channels);
  alert_after_ = alert_after;
}

void OutageReporter::Begin(const std::string& cause) {
  const std::lock_guard lock(mutex_);
  if (!outage_) outage_ = Outage{RandomId(), database_, HostName(), "", clock_.Now()};
  outage_->cause = cause;
}

void OutageReporter::End() {
  const std::lock_guard lock(mutex_);
  outage_.reset();
}

void OutageReporter::Run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    TryOrLog(log_, "cannot report the outage of the database", [&] { Step(stop); });
    SleepFor(std::chrono::seconds(1), stop);
  }
}

void OutageReporter::Step(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const std::vector<Channel> channels = channels_;
  std::optional<Outage> due;
  if (outage_ && clock_.Now() - outage_->since >= alert_after_) due = outage_;
  lock.unlock();

  std::vector<std::future<void>> sending;
  for (const Channel& channel : channels) {
    Delivery* delivery = UpdateDelivery(channel, due);
    if (delivery == nullptr || !delivery->next_try || clock_.Now() < *delivery->next_try) continue;
    sending.push_back(std::async(std::launch::async, [this, &channel, delivery, &stop] {
      Deliver(channel, *delivery, stop);
    }));
  }
  for (std::future<void>& sent : sending) sent.get();
  std::erase_if(deliveries_, [](const auto& entry) { return entry.second.is_finished; });
}

OutageReporter::Delivery* OutageReporter::UpdateDelivery(const Channel& channel,
                                                         const std::optional<Outage>& due) {
  const std::string& name = channel.route.channel;
  if (!due && !deliveries_.contains(name)) return nullptr;
  const TimePoint now = clock_.Now();
  Delivery& delivery = deliveries_[name];
  if (due) {
    if (delivery.outage.id != due->id || delivery.outage.ended) delivery = Delivery{*due, now};
    delivery.outage.cause = due->cause;
  } else if (!delivery.outage.ended) {
    delivery.outage.ended = now;
    delivery.next_try = now;
    delivery.is_finished = !channel.route.send_resolved;
  }
  return delivery.is_finished ? nullptr : &delivery;
}

void OutageReporter::Deliver(const Channel& channel, Delivery& delivery,
                             const std::stop_token& stop) const {
  const Notifier::Result failure = channel.notifier->SendOutage(delivery.outage, stop);
  if (stop.stop_requested()) return;
  const TimePoint now = clock_.Now();
  if (failure) {
    log_.Warn(fmt::format("cannot notify \"{}\": {}; it will be tried again", channel.route.channel,
                          failure->reason));
    delivery.next_try = now + std::max(RetryDelay(++delivery.failures), failure->retry_after);
    return;
  }
  const std::optional<Duration> repeat = channel.notifier->limits().repeat_every;
  delivery.next_try = repeat ? std::optional<TimePoint>(now + *repeat) : std::nullopt;
  delivery.failures = 0;
  delivery.is_finished = delivery.outage.ended.has_value();
}

}  // namespace benchwatch::daemon
