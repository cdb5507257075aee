#include "daemon/notify/courier.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/backoff.h"
#include "core/base/time_text.h"

namespace benchwatch {
namespace {

using namespace std::chrono_literals;

constexpr Duration kFirstRetry = 1s;
constexpr Duration kLongestRetry = 5min;

// The queue is looked at this often even if nothing rings, in case the clock has jumped.
constexpr Duration kLongestSleep = 1min;

}  // namespace

void Courier::Run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    try {
      doorbell_.Wait(std::min(Step(stop), kLongestSleep), stop);
    } catch (const std::exception& error) {
      log_.Warn(fmt::format("cannot use the queue of \"{}\": {}", channel_, OneLine(error)));
      SleepFor(10s, stop);
    }
  }
}

Duration Courier::Step(const std::stop_token& stop) {
  std::optional<QueuedNotice> next;
  readers_.Read([&](Store& store) { next = store.notices().Next(channel_); });
  if (!next) return kLongestSleep;
  const Duration wait = std::max(next->due, quiet_until_) - clock_.Now();
  if (wait > 0s) return wait;

  const auto failure = next->row == delivered_ ? std::nullopt : notifier_->Send(next->notice, stop);
  const TimePoint now = clock_.Now();
  if (!failure) {
    delivered_ = next->row;
    writer_.Commit([&](Store& store) { store.notices().MarkSent(next->row, now); });
  } else if (!stop.stop_requested()) {
    const Duration retry =
        std::max(failure->retry_after, Backoff(next->attempts + 1, kFirstRetry, kLongestRetry));
    quiet_until_ = now + failure->retry_after;
    log_.Warn(fmt::format("cannot tell \"{}\" of incident {}: {}; trying again in {}", channel_,
                          next->notice.incident.id, failure->reason,
                          FormatRoughly(std::chrono::ceil<std::chrono::seconds>(retry))));
    writer_.Commit(
        [&](Store& store) { store.notices().MarkFailed(next->row, failure->reason, now + retry); });
  }
  return 0s;
}

}  // namespace benchwatch
