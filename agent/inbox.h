#pragma once

#include <mutex>
#include <stop_token>

#include "core/base/clock.h"
#include "core/model/host.h"

namespace benchwatch {

// The daemon's latest orders, on their way from the uplink to the runner. Thread-safe.
class Inbox {
 public:
  void Put(Orders orders) {
    const std::lock_guard lock(mutex_);
    orders_ = std::move(orders);
    doorbell_.Ring();
  }

  [[nodiscard]] Orders Get() const {
    const std::lock_guard lock(mutex_);
    return orders_;
  }

  // Returns early if there are new orders.
  void Wait(Duration timeout, const std::stop_token& stop) { doorbell_.Wait(timeout, stop); }

 private:
  mutable std::mutex mutex_;
  Orders orders_;
  Doorbell doorbell_;
};

}  // namespace benchwatch
