#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "agent/delivery/enrolment.h"
#include "agent/delivery/outbox.h"
#include "agent/instructions.h"
#include "agent/watch/watcher.h"
#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/model/node.h"
#include "core/os/event_loop.h"
#include "core/rpc/agent_link.h"

namespace benchwatch::agent {

// Keeps a stream open to the daemon, or to whichever daemon of a list leads. Sends it results,
// events, readings and heartbeats, and passes its orders on.
class Uplink {
 public:
  // Everything here must outlive the uplink.
  struct Context {
    EventLoop& loop;
    DiskThread& disk;
    Outbox& outbox;  // It is used only on the disk thread.
    Watcher& watcher;
    Instructions& instructions;
    const Clock& clock;
    const Log& log;
    std::function<void(const FleetSuite&)> on_suite;  // Gets the one in each of the orders.
  };

  // The host's name in `identity` is replaced by that of the enrolment.
  Uplink(AgentIdentity identity, const Context& context)
      : identity_(std::move(identity)), context_(context) {}

  // Call this before Run, and at each reload. The stream is kept unless the address, the token or
  // the host's name has changed. Without a stream, the next attempt is made at once.
  void Configure(Enrolment enrolment);

  // Returns only at `stop`. After any failure it connects again, with backoff.
  Async<> Run(std::stop_token stop);

  // Call this after queueing a write to the outbox, and when the watcher has something new.
  void Wake() { timer_.Wake(); }

  // Sets what heartbeats say, apart from the time and the state of the outbox, the watcher and the
  // suite. A change is sent at once.
  void Publish(AgentReport report);
  void PublishSuite(const SuiteState& suite);

  // The state of the link and the daemon's last verdict, without the host and the job user.
  [[nodiscard]] const NodeState& state() const { return state_; }

 private:
  struct Batch {
    std::int64_t number = 0;
    PendingResults results;
    HardwareBatch hardware;
  };

  // Makes one attempt, which lasts as long as the stream does.
  Async<> Connect(std::stop_token stop);
  Async<DaemonChannel> OpenChannelToLeader(Duration wait, std::stop_token stop);
  Duration NextBackoff();
  Async<> Serve(std::stop_token stop);
  [[nodiscard]] bool RotatesToken() const {
    return address_.IsTcp() && !enrolment_.HasFixedAddress();
  }
  Async<> RotateTokenIfAsked(std::stop_token stop);
  std::optional<Batch> SendBatch(PendingResults results);
  Async<> Confirm(const Batch& batch, const Receipt& receipt);
  void OnLinkEvent();
  void RecordFailure(const std::string& server, const std::string& why);
  void SendHeartbeat(const OutboxState& outbox);

  AgentIdentity identity_;
  Context context_;
  Enrolment enrolment_;
  std::shared_ptr<AgentLink> link_;
  Timer timer_;
  Timer backoff_timer_;
  bool settings_changed_ = false;  // Since the current attempt began.
  int token_refusals_ = 0;         // In a row.
  Address address_;                // That of the current attempt, with the latest token.
  std::stop_source search_;        // Ends the search for the leader of a list.
  bool found_no_leader_ = false;   // In the last search.
  // The ids of the token that the daemon wants replaced, and of the last one that was.
  std::int64_t token_to_replace_ = 0;
  std::int64_t token_replaced_ = 0;
  std::chrono::steady_clock::time_point next_rotation_try_;
  SuiteState suite_;
  int failures_ = 0;
  NodeState state_{.link_problem = "it has not connected yet"};
  AgentReport report_;
  bool report_changed_ = false;
  std::vector<std::string> sent_watch_problems_;
  std::int64_t batches_ = 0;
};

}  // namespace benchwatch::agent
