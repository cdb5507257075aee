#include "daemon/notify/channel_backoff.h"

#include <algorithm>

#include "core/base/backoff.h"
#include "core/base/digest.h"
#include "daemon/store/tables/counter_table.h"

namespace benchwatch::daemon {
namespace {

using namespace std::chrono_literals;

// No receiver may ask for a longer pause, so a longer one means that the clock was set back.
constexpr Duration kLongestPause = 1h;
// A receiver that rejects more new notices than this in a row is taken to reject all.
constexpr int kMostRefusalsWithoutWait = 8;

// Enough bits to notice a change, and too few to give away a password.
std::int64_t Fingerprint(const std::string& destination) {
  return std::stoll(Sha256(destination).substr(0, 4), nullptr, 16);
}

}  // namespace

Duration RetryDelay(int failures) { return Backoff(failures, 1s, 5min); }

ChannelBackoff::ChannelBackoff(const std::string& channel, const std::string& destination)
    : group_("backoff of " + ToBase64(channel)), destination_(Fingerprint(destination)) {}

bool ChannelBackoff::Load(Store& store) {
  CounterTable::Group saved = store.Open<CounterTable>().Read(group_);
  if (saved.empty()) return true;
  if (saved["destination"] != destination_) return false;
  failed_first_tries_ = static_cast<int>(saved["failed first tries"]);
  failed_retries_ = static_cast<int>(saved["failed retries"]);
  earliest_ = {FromMicros(saved["earliest first try"]), FromMicros(saved["earliest retry"])};
  return true;
}

void ChannelBackoff::Save(Store& store) const {
  store.Open<CounterTable>().Replace(group_, {{"destination", destination_},
                                              {"failed first tries", failed_first_tries_},
                                              {"failed retries", failed_retries_},
                                              {"earliest first try", ToMicros(earliest_.first_try)},
                                              {"earliest retry", ToMicros(earliest_.retry)}});
}

EarliestTries ChannelBackoff::Earliest(TimePoint now) const {
  return earliest_.retry - now > kLongestPause ? EarliestTries() : earliest_;
}

void ChannelBackoff::Succeed() {
  failed_first_tries_ = 0;
  failed_retries_ = 0;
  earliest_ = {};
}

void ChannelBackoff::Fail(Try kind, const DeliveryFailure& failure, TimePoint now) {
  earliest_ = Earliest(now);
  PauseUntil(now + failure.retry_after);
  if (kind == Try::kRetry) {
    ++failed_retries_;
  } else {
    ++failed_first_tries_;
    const int counted =
        failed_first_tries_ - (failure.notice_rejected ? kMostRefusalsWithoutWait : 0);
    if (counted > 0) PauseUntil(now + RetryDelay(counted));
  }
  earliest_.retry = std::max(earliest_.retry, now + RetryDelay(failed_retries_ + 1));
}

void ChannelBackoff::PauseUntil(TimePoint time) {
  earliest_ = {std::max(earliest_.first_try, time), std::max(earliest_.retry, time)};
}

}  // namespace benchwatch::daemon
