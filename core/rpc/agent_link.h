#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>

#include "core/model/agent_terms.h"
#include "core/model/host.h"
#include "core/model/measurement.h"
#include "core/rpc/address.h"

namespace benchwatch {

// The least and the most that an agent waits before it connects again.
inline constexpr Duration kFirstReconnect = std::chrono::milliseconds(250);
inline constexpr Duration kLongestReconnect = std::chrono::seconds(20);

struct Acknowledgement {
  std::int64_t batch = 0;
  Receipt receipt;
};

// The agent's end of one stream to the daemon. Once the stream is broken or `stop` is requested,
// every call throws Error with the reason. For one thread.
class AgentLink {
 public:
  // Returns once the daemon has welcomed the agent. `on_news` is called, from another thread, when
  // one of the Take calls has something new to say.
  AgentLink(const Address& address, const AgentIdentity& identity, const std::stop_token& stop,
            std::function<void()> on_news);
  ~AgentLink();

  [[nodiscard]] const AgentTerms& terms() const;

  void SendHeartbeat(const AgentReport& report);
  void SendResults(std::int64_t batch, std::span<const Measurement> measurements, TimePoint now);

  // These do not wait.
  std::optional<Acknowledgement> TakeAcknowledgement();
  std::optional<Orders> TakeOrders();

 private:
  class Stream;
  std::unique_ptr<Stream> stream_;
};

}  // namespace benchwatch
