#pragma once

#include <algorithm>
#include <deque>
#include <span>

#include "core/model/incident.h"
#include "daemon/notify/notifier.h"

namespace benchwatch::daemon {

// Tells whether a channel is getting many messages about hardware. Each host has its own incident,
// so one cause, such as a failed cooling plant, may bring thousands.
class NoticeStorm {
 public:
  // The time between two messages during a storm.
  static constexpr Duration kPause = std::chrono::minutes(1);

  // Call for each message that has been sent.
  void Note(std::span<const Notice> notices, TimePoint now) {
    const auto is_fault = [](const Notice& notice) { return IsAboutEvents(notice.incident.kind); };
    if (std::ranges::none_of(notices, is_fault)) return;
    sent_.push_back(now);
    if (sent_.size() > kMessages) sent_.pop_front();
  }

  [[nodiscard]] bool IsOn(TimePoint now) const {
    return sent_.size() == kMessages && std::chrono::abs(now - sent_.front()) < kPeriod;
  }

 private:
  // A storm is this many messages within this time. One a minute keeps it going.
  static constexpr std::size_t kMessages = 10;
  static constexpr Duration kPeriod = std::chrono::minutes(12);

  std::deque<TimePoint> sent_;
};

}  // namespace benchwatch::daemon
