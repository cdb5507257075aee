#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "agent/agent_state.h"
#include "core/base/clock.h"
#include "core/model/host.h"
#include "core/model/node.h"

namespace benchwatch::agent {

// What the daemon and this machine's scripts have asked of the runner: holds, a pause, a trigger,
// extra runs and checks. Holds and the pause survive a restart. No call waits for the disk.
class Instructions {
 public:
  struct Trigger {
    TimePoint time;
    std::string jobs;
  };

  // A Slurm job of our own, which keeps the node free so that the agent can measure.
  struct Turn {
    std::string hold;  // The name of the hold that the prolog has set for the job.
    std::vector<std::string> control_groups;
    TimePoint start;
    TimePoint until;
  };

  Instructions(AgentState& state, const Clock& clock)
      : state_(state), clock_(clock), holds_(state.LoadHolds()) {}

  // `listener` is called after each Apply, Hold and Release. It replaces any earlier listener.
  void OnChange(std::function<void()> listener) { on_change_ = std::move(listener); }

  void Apply(const Orders& orders);
  // Call this every few seconds. It tells the listener when a planned pause has begun or ended.
  void CheckPlannedPauses();
  // Extra runs and tests with a partner are made only while the daemon is connected.
  void OnDaemonLost();

  // Each hold stops all measuring until it is released or expires.
  void Hold(const std::string& name, Duration duration);
  void Release(const std::string& name);

  // Begins a turn, or renews it, for `duration`. The hold called `hold` does not count meanwhile,
  // and its release ends the turn.
  void GiveTurn(const std::string& hold, std::vector<std::string> control_groups,
                Duration duration);
  // Null outside a turn.
  [[nodiscard]] const Turn* CurrentTurn() const;
  [[nodiscard]] std::optional<Duration> TimeSinceTurnBegan() const;

  // The history survives a restart. An incident leaves it when the daemon's orders no longer list
  // it, so that one that reopens counts as new.
  void RecordDrains(const DrainHistory& history);
  [[nodiscard]] DrainHistory Drains() const;

  // Empty if there is neither a hold nor a pause.
  [[nodiscard]] std::string WhyHeld() const;
  [[nodiscard]] bool IsPaused() const;
  // Whether Slurm's prolog has set a hold lately, which shows that users' jobs are announced.
  [[nodiscard]] bool HasRecentProlog() const;
  // Whether there has been any hold lately. It may have been a scheduler's or a person's.
  [[nodiscard]] bool HasRecentHold() const;
  [[nodiscard]] const std::vector<ExtraRunOrder>& extra_runs() const { return extra_runs_; }
  [[nodiscard]] const std::vector<BisectOrder>& bisections() const { return bisections_; }
  // Those that have not expired.
  [[nodiscard]] std::vector<CheckOrder> Checks() const;
  // Nothing once the order has expired.
  [[nodiscard]] std::optional<PairOrder> Pairing() const;
  // Nothing once the trigger has expired.
  [[nodiscard]] std::optional<Trigger> LatestTrigger() const;
  // Whether postponed jobs should be tried at once, because a hold has been released or a trigger
  // has come since the last call.
  bool TakeRetryRequest() { return std::exchange(retry_requested_, false); }

 private:
  [[nodiscard]] bool IsInForce(const std::string& key) const;
  void SetHold(const std::string& key, const HoldRecord& hold);
  void SetPlannedPauses(const std::vector<Orders::PlannedPause>& pauses);
  void SaveHolds();

  AgentState& state_;
  const Clock& clock_;
  std::function<void()> on_change_ = [] {};
  bool was_paused_ = false;  // At the last CheckPlannedPauses.
  bool retry_requested_ = false;
  std::map<std::string, HoldRecord> holds_;
  std::vector<ExtraRunOrder> extra_runs_;
  std::vector<BisectOrder> bisections_;
  std::optional<Trigger> trigger_;
  std::vector<CheckOrder> checks_;
  std::optional<PairOrder> pairing_;
  TimePoint orders_received_;
  std::optional<Turn> turn_;  // The latest, which may be over.
};

}  // namespace benchwatch::agent
