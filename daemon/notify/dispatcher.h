#pragma once

#include <thread>

#include "core/base/synchronized.h"
#include "daemon/notify/config.h"
#include "daemon/notify/delivery_queue.h"

namespace benchwatch::daemon {

// Runs each channel's DeliveryQueue on a thread of its own, so that no channel delays another.
// Wake and Test are thread-safe.
class Dispatcher {
 public:
  ~Dispatcher() { Stop(); }

  // Replaces the running channels. Waiting notices and backoffs are in the store, so they are kept.
  void Start(std::vector<Channel> channels, const DeliveryContext& context);
  // Abandons the deliveries and tests that are in progress.
  void Stop();

  // Call this after notices were queued.
  void Wake() const;
  // Sends a test message to the channel `name`, or to all if it is empty. Throws InputError.
  [[nodiscard]] std::vector<ChannelState> Test(const std::string& name) const;

 private:
  struct Running {
    std::vector<std::shared_ptr<DeliveryQueue>> queues;
    std::stop_source stop;
  };

  Synchronized<Running> running_{Running()};
  std::vector<std::jthread> threads_;
};

}  // namespace benchwatch::daemon
