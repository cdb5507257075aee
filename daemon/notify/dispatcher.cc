#include "daemon/notify/dispatcher.h"

#include <future>

namespace benchwatch::daemon {

void Dispatcher::Start(std::vector<Channel> channels, const DeliveryContext& context) {
  Stop();
  Running running;
  for (auto& [route, notifier] : channels) {
    running.queues.push_back(std::make_shared<DeliveryQueue>(route, std::move(notifier), context));
  }
  running_.Set(running);
  for (const auto& queue : running.queues) {
    threads_.emplace_back([queue, stop = running.stop.get_token()] { queue->Run(stop); });
  }
}

void Dispatcher::Stop() {
  running_.Get().stop.request_stop();
  threads_.clear();
}

void Dispatcher::Wake() const {
  for (const auto& queue : running_.Get().queues) queue->Wake();
}

std::vector<ChannelState> Dispatcher::Test(const std::string& name) const {
  const Running running = running_.Get();
  std::vector<std::future<ChannelState>> tests;
  for (const auto& queue : running.queues) {
    if (!name.empty() && queue->channel() != name) continue;
    tests.push_back(
        std::async(std::launch::async, &DeliveryQueue::Test, queue, running.stop.get_token()));
  }
  if (tests.empty()) {
    throw InputError({"there is no channel \"" + name + "\"", "leave the name out to try all"});
  }
  std::vector<ChannelState> results;
  results.reserve(tests.size());
  for (auto& test : tests) results.push_back(test.get());
  return results;
}

}  // namespace benchwatch::daemon
