#pragma once

#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <vector>

#include "agent/instructions.h"
#include "agent/job_source.h"
#include "agent/machine.h"
#include "agent/scheduling/budget.h"
#include "agent/scheduling/extra_runs.h"
#include "agent/scheduling/schedule.h"
#include "core/os/event_loop.h"

namespace benchwatch::agent {

// Finds the machine's devices, and runs the jobs that are due, and the one-off jobs of its sources,
// whenever nobody else needs their devices.
class Runner {
 public:
  // Everything here must outlive the runner.
  struct Context {
    Machine& machine;
    AgentState& state;
    Schedule& schedule;
    ExtraRunLimiter& extra_runs;
    Instructions& instructions;
    const Clock& clock;
    const Log& log;
    std::vector<JobSource*> sources;
    // Queues a result for the outbox.
    std::function<void(const Measurement&)> on_result;
    // Waits until the queued results are on disk. No batch starts while this gives false.
    std::function<Async<bool>()> flush_results;
    std::function<void(AgentReport)> on_report;
    // Gets all devices, and those that are not ignored, after the report that has them.
    std::function<void(const std::vector<Device>&, const std::vector<Device>&)> on_probe;
  };

  Runner(AgentConfig config, Context context);

  // Takes the config of a reload. A running job goes on unless its settings have changed.
  void Configure(AgentConfig config);

  // The same for new jobs alone. During a pause they wait, since planning them opens the GPUs.
  void ConfigureJobs(std::vector<JobEntry> entries);

  // Returns only at `stop`.
  Async<> Run(std::stop_token stop);

  // Runs the most overdue jobs of one device, and returns how long it is until there may be more.
  Async<Duration> Step(std::stop_token stop);

  // Returns false if a job is still running after `timeout`.
  Async<bool> WaitUntilIdle(Duration timeout);

  // The longest time for which a deferred job has been due. Nothing if no job is deferred.
  [[nodiscard]] std::optional<Duration> LongestWait() const;

  // In a turn, each job that is due runs once, whatever the budget and the windows.
  [[nodiscard]] TurnProgress ProgressOfTurn() const;

 private:
  // A planned job, with what it claims and why it is waiting.
  struct Slot {
    PlannedJob job;
    VisibleGpus visible;
    Machine::Claim claim;
    std::string deferred;
    int refusals = 0;  // How often in a row its devices were in use.
    TimePoint retry_at;
    TimePoint earliest_start;  // A job is overdue only from this time.
    bool extra = false;        // The run that is due is an extra run.
    bool triggered = false;
    bool would_lock_out_users = false;  // It needs a GPU that only one process may use.

    // The remaining members are for a one-off job.

    JobSource* source = nullptr;
    OneOffJob one_off;
    bool reserved = false;
    std::optional<Duration> took;  // It has run to its end.
    bool faulty = false;
  };

  // The jobs that are running now.
  struct Batch {
    std::vector<Slot*> slots;
    TimePoint start;
    double jitter_fraction = 0;
    TimePoint charged_until;
    std::size_t current = 0;   // The position of the job that is running.
    std::size_t recorded = 0;  // How many of the jobs have given a result.
    TimePoint last_result;
    RunControl control;
    std::stop_source ended;
  };

  bool NeedsProbe();
  Async<> Probe(std::stop_token stop);
  void PlanJobs(TimePoint planned_at);
  Async<> ClaimDevices(std::size_t first_slot, std::stop_token stop);
  void OnChange();
  void FinishOneOffJobs();
  Async<> PlanOneOffJobs(std::stop_token stop);
  void OnOneOffResult(std::size_t task, Measurement result);
  [[nodiscard]] TimePoint NextRun(Slot& slot, TimePoint now) const;
  std::vector<Slot*> DueSlots();
  [[nodiscard]] bool BelongsToTurn(const Slot& slot) const;
  void KeepAllowed(std::vector<Slot*>& slots);
  Async<> KeepThoseWithIdleDevices(std::vector<Slot*>& slots, std::stop_token stop);
  void KeepNextBatch(std::vector<Slot*>& slots) const;
  [[nodiscard]] std::string WhyInUse(Slot& slot, const Machine::Usage& usage);
  void Postpone(Slot& slot, std::string why);
  Async<> RunBatch(const std::vector<Slot*>& slots, std::stop_token stop);
  void StopIfReconfigured();
  void OnResult(std::size_t task, Measurement result);
  Async<> ChargePeriodically(std::stop_token stop);
  void ChargeBudget();
  Duration Publish();

  AgentConfig config_;
  Context context_;
  Timer timer_;
  TimePoint configured_ = context_.clock.Now();
  bool reloaded_ = false;  // The slots are still those of an older config.
  std::optional<TimePoint> probed_;
  std::vector<Device> devices_;
  std::vector<Device> devices_with_ignored_;
  std::vector<std::string> ignored_gpus_;
  std::vector<Slot> slots_;
  std::map<const JobSource*, std::vector<PlannedJob>> taken_over_;
  std::optional<Batch> batch_;
  Budget budget_{config_.sharing.budget_percent, context_.state};
  TimePoint last_batch_end_;
  std::vector<Device> last_batch_gpus_;
  bool had_stuck_worker_ = false;
  bool was_paused_ = false;
  bool jobs_await_resume_ = false;
  bool warned_of_unknown_use_ = false;
};

}  // namespace benchwatch::agent
