#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "core/model/incident.h"
#include "core/rpc/agent_link.h"

namespace benchwatch {

// A problem that an agent has put into a series of its own.
struct InjectedFault {
  std::string benchmark;
  IncidentKind kind = IncidentKind::kRegression;
};

// An agent that sends steady results, and one regression or wrong answer after another. It uses the
// real agent's link and search for the leader, and sends a batch again until it is acknowledged.
class FaultyAgent {
 public:
  using Steady = std::chrono::steady_clock;

  FaultyAgent(std::string host, Address daemons, Duration batch_period);

  // The first acknowledgement on the latest stream that has had one.
  struct Resumption {
    std::string daemon;
    Steady::time_point time;
  };
  [[nodiscard]] Resumption resumption() const;

  // Returns once the current fault has been sent in full. Call the next two only after this.
  void Finish();
  [[nodiscard]] const std::vector<std::string>& acknowledged() const { return acknowledged_; }
  [[nodiscard]] const std::vector<InjectedFault>& faults() const { return faults_; }

 private:
  void Run(const std::stop_token& stop);
  void SendUntilFinished(const DaemonChannel& daemon, const std::stop_token& stop);
  void MakeBatch();
  void AwaitAcknowledgement(AgentLink& link, const std::stop_token& stop);

  const std::string host_;
  const Address daemons_;
  const Duration batch_period_;
  std::atomic<bool> finishing_ = false;
  int batches_ = 0;
  int failures_ = 0;
  std::vector<Measurement> batch_;  // Not yet acknowledged.
  std::vector<std::string> acknowledged_;
  std::vector<InjectedFault> faults_;

  mutable std::mutex mutex_;
  std::condition_variable_any event_;
  bool has_event_ = false;
  Resumption resumption_;

  std::jthread thread_;
};

}  // namespace benchwatch
