#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>

#include "core/model/agent_terms.h"
#include "core/model/hardware/hardware.h"
#include "core/model/host.h"
#include "core/model/measurement.h"
#include "core/rpc/leader.h"

namespace benchwatch {

// The least and the most that an agent waits before it connects again.
inline constexpr Duration kFirstReconnect = std::chrono::milliseconds(250);
inline constexpr Duration kLongestReconnect = std::chrono::seconds(20);

struct Acknowledgement {
  std::int64_t batch = 0;
  Receipt receipt;
};

// The agent's end of one stream to the daemon. Only Flush waits for the network. Once the stream
// has ended, every call but terms and TakeOrders throws Error with the reason, or TokenRefused.
class AgentLink {
 public:
  // Starts to connect. `on_event` is called from another thread whenever a message has come or the
  // stream has ended, and must not call the link.
  AgentLink(const DaemonChannel& daemon, const AgentIdentity& identity,
            std::function<void()> on_event);
  // With a list, this first waits for FindLeader, and may throw NoLeader.
  AgentLink(const Address& address, const AgentIdentity& identity, std::function<void()> on_event)
      : AgentLink(FindLeader(address), identity, std::move(on_event)) {}
  ~AgentLink();

  [[nodiscard]] bool IsWelcomed() const;
  // Only for a link that the daemon has welcomed.
  [[nodiscard]] const AgentTerms& terms() const;

  // These queue a message. A heartbeat replaces one that is still at the end of the queue.
  void SendHeartbeat(const AgentReport& report);
  // `hardware` must be empty unless the terms say that the daemon takes it.
  void SendResults(std::int64_t batch, std::span<const Measurement> measurements, TimePoint now,
                   const HardwareBatch& hardware = {});

  std::optional<Acknowledgement> TakeAcknowledgement();
  std::optional<Orders> TakeOrders();

  // For a caller without an event loop: waits for the welcome and for an empty queue. Throws Error
  // at `stop`.
  void Flush(const std::stop_token& stop);

 private:
  class Stream;

  std::unique_ptr<Stream> stream_;
};

}  // namespace benchwatch
