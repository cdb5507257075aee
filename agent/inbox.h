#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>

#include "agent/agent_state.h"
#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/model/node.h"

namespace benchwatch::agent {

// What the daemon and this machine's own scripts want of the runner. Holds, and the daemon's pause,
// outlast a restart. Thread-safe.
class Inbox {
 public:
  struct Trigger {
    TimePoint time;
    std::string jobs;
  };

  Inbox(AgentState& memory, const Clock& clock, const Log& log);

  // From the uplink.
  void Connected(std::string server, Duration clock_lead);
  void Put(const Orders& orders);
  void Disconnected(std::string server, std::string why);

  // From the local socket. Each hold stops all measuring until it is released or expires.
  void Hold(const std::string& name, Duration duration);
  void Release(const std::string& name);
  // False if a worker is still running after `patience`.
  bool WaitUntilIdle(Duration patience);
  // Without the host and the job user.
  [[nodiscard]] NodeState State() const;

  // For the runner.

  // Empty if nothing holds it back.
  [[nodiscard]] std::string WhyHeld() const;
  // Whether something such as Slurm's prolog has lately warned us of users' jobs.
  [[nodiscard]] bool IsWarnedOfJobs() const;
  [[nodiscard]] std::vector<ExtraRunOrder> ExtraRuns() const;
  // Nothing once it has expired.
  [[nodiscard]] std::optional<Trigger> LatestTrigger() const;
  // Whether a hold has been released, or a trigger has come, since the last call.
  bool TakeNudge();
  // False, and no work may start, if something holds it back.
  bool BeginWork();
  void EndWork();
  // Returns early if there is news.
  void Wait(Duration timeout, const std::stop_token& stop) { doorbell_.Wait(timeout, stop); }

 private:
  void SetHold(const std::string& key, const HoldRecord& hold);
  [[nodiscard]] std::string Reason() const;

  AgentState& memory_;
  const Clock& clock_;
  const Log& log_;
  Doorbell doorbell_;
  mutable std::mutex mutex_;
  std::condition_variable idle_;
  bool working_ = false;
  bool nudged_ = false;
  std::map<std::string, HoldRecord> holds_;
  std::vector<ExtraRunOrder> extra_runs_;
  std::optional<Trigger> trigger_;
  NodeState state_{.link_problem = "it has not connected yet"};
};

}  // namespace benchwatch::agent
