#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>

#include "core/base/clock.h"
#include "daemon/store/store.h"

namespace benchwatch::daemon {

// Holds each caller to a rate of requests, after a burst of ten seconds' worth. Thread-safe.
class RateLimiter {
 public:
  RateLimiter(int per_second, const Clock& clock) : per_second_(per_second), clock_(clock) {}

  [[nodiscard]] int per_second() const { return per_second_; }
  // Each caller has then used the same share of its burst as before.
  void SetRate(int per_second);

  // A request that is not allowed does not count.
  [[nodiscard]] bool Allow(std::int64_t caller);

  // These carry what each caller has used of its burst over a restart.
  void Save(Store& store);
  void Load(Store& store);

 private:
  struct Usage {
    double requests = 0;
    TimePoint as_of;
  };

  std::atomic<int> per_second_;
  const Clock& clock_;
  std::mutex mutex_;
  std::map<std::int64_t, Usage> usage_;
};

}  // namespace benchwatch::daemon
