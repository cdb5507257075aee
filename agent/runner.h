#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <vector>

#include "agent/budget.h"
#include "agent/extra_runs.h"
#include "agent/inbox.h"
#include "agent/machine.h"
#include "agent/outbox.h"
#include "agent/schedule.h"

namespace benchwatch::agent {

// Finds the machine's devices, runs the jobs that are due whenever nobody else needs their devices,
// and puts every result in the outbox.
class Runner {
 public:
  // All of it must outlive the runner.
  struct Context {
    Machine& machine;
    AgentState& memory;
    Schedule& schedule;
    Outbox& outbox;
    Inbox& inbox;
    const Clock& clock;
    const Log& log;
    std::function<void()> on_result;
    std::function<void(AgentReport)> on_report;
  };

  Runner(AgentConfig config, Context context)
      : config_(std::move(config)), context_(std::move(context)) {}

  // Returns only at `stop`.
  void Run(const std::stop_token& stop);

  // Runs what is most overdue on one device, and returns how long it is until there may be more.
  Duration Step(const std::stop_token& stop);

 private:
  // A planned job, and how its waiting goes.
  struct Slot {
    PlannedJob job;
    VisibleGpus visible;
    Machine::Claim claim;
    std::string deferred;
    int refusals = 0;  // How often in a row its devices were in use.
    TimePoint retry_at;
    TimePoint blameless_until;  // It could not have run before.
    bool extra = false;         // Of the run that is due.
    bool triggered = false;
    bool unwarned = false;  // It would lock a user out of a GPU.
  };

  void Probe(const std::stop_token& stop);
  void PlanJobs(TimePoint planned_at);
  void ClaimDevices(const std::vector<Device>& with_ignored, const std::stop_token& stop);
  [[nodiscard]] TimePoint NextRun(Slot& slot, TimePoint now) const;
  std::vector<Slot*> DueSlots();
  void KeepAllowed(std::vector<Slot*>& slots);
  void KeepIdle(std::vector<Slot*>& slots, const std::stop_token& stop);
  [[nodiscard]] std::string WhyInUse(Slot& slot, const Machine::Use& use);
  void Postpone(Slot& slot, std::string why);
  void RunSlots(const std::vector<Slot*>& slots, const std::stop_token& stop);
  void RecordRun(Slot& slot, TimePoint start, double luck);
  void Keep(const Measurement& result);
  Duration Publish();

  AgentConfig config_;
  Context context_;
  TimePoint started_ = context_.clock.Now();
  std::optional<TimePoint> probed_;
  std::vector<Device> devices_;
  std::vector<std::string> ignored_gpus_;
  std::vector<Slot> slots_;
  ExtraRunPace extra_runs_{context_.memory};
  Budget budget_{config_.sharing.budget_percent, context_.memory};
  TimePoint last_work_;
  bool blocked_ = false;  // By an outbox that cannot be written.
  bool was_stuck_ = false;
  bool told_of_blindness_ = false;
};

}  // namespace benchwatch::agent
