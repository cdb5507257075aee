#pragma once

#include <string>

#include "daemon/notify/notifier.h"
#include "daemon/store/store.h"

namespace benchwatch::daemon {

// When a channel may next be tried, however many notices wait for it.
//
// First tries and retries back off separately. A dead receiver fails both, so both slow down. A
// live receiver that keeps failing on one notice fails only its retries, so a new notice still
// goes out at once.
class ChannelBackoff {
 public:
  enum class Try { kFirst, kRetry };

  // `destination` is that of the channel's notifier.
  ChannelBackoff(const std::string& channel, const std::string& destination);

  // Loads the channel's saved backoff. Returns false, and loads nothing, if it was saved for
  // another destination.
  bool Load(Store& store);
  void Save(Store& store) const;

  [[nodiscard]] EarliestTries Earliest(TimePoint now) const;

  void Succeed();
  void Fail(Try kind, const DeliveryFailure& failure, TimePoint now);
  void PauseUntil(TimePoint time);

  bool operator==(const ChannelBackoff&) const = default;

 private:
  std::string group_;
  std::int64_t destination_;
  int failed_first_tries_ = 0;  // Both counts start at the last success.
  int failed_retries_ = 0;
  EarliestTries earliest_;
};

// How long to wait after `failures` failures in a row.
Duration RetryDelay(int failures);

}  // namespace benchwatch::daemon
