#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "agent/scheduling/plan.h"

namespace benchwatch::agent {

// A job that runs once, outside the schedule. Like any other, it waits until its devices are idle,
// and gives way to a user. If it was disturbed it runs again, for as long as its source lists it.
struct OneOffJob {
  enum class Priority { kFirst, kBeforeSchedule, kAfterSchedule };

  PlannedJob job;     // Its key must be unique among all jobs. Of its timing, the timeout counts.
  std::string group;  // Jobs of one source and one group may share a worker.
  Priority priority = Priority::kBeforeSchedule;
  bool obeys_sharing = true;  // It waits for the budget and the time windows, and is charged.
  // The job is not run. Once it could run, the source is told, and no other job starts for as long
  // as the source lists it so.
  bool only_reserves = false;
};

// A part of the agent that has one-off jobs for the runner. All calls come on the agent's loop.
class JobSource {
 public:
  // Says why the job with a key waits. Empty if it does not.
  using WhyDeferred = std::function<std::string(const std::string& key)>;

  virtual ~JobSource() = default;

  // Whether this job of the config is the source's to run. The runner then neither schedules nor
  // reports it.
  [[nodiscard]] virtual bool TakesOver(const PlannedJob& /*job*/) const { return false; }

  // The jobs that may run now. The runner asks before each batch, and at least once a minute.
  // `taken_over` holds the jobs of the present config for which TakesOver is true.
  virtual std::vector<OneOffJob> Ready(const std::vector<Device>& devices,
                                       const std::vector<PlannedJob>& taken_over) = 0;

  // Whether a job that is running should stop. It then gives no result, and OnFinished is not
  // called.
  [[nodiscard]] virtual bool IsWithdrawn(const OneOffJob& job) const = 0;

  // If not empty, a job that is running stops, and is `disturbed` for this reason.
  [[nodiscard]] virtual std::string WhyDisturbed(const OneOffJob& /*job*/) const { return ""; }

  // Is called before and after each batch of jobs, whoever they belong to.
  virtual void OnBatch(bool /*running*/) {}

  virtual void OnReserved(const OneOffJob& /*job*/) {}

  // The job that is running waits for its partner on `port`. A report follows at once.
  virtual void OnListening(int /*port*/) {}

  // Gets each result, also a disturbed one, and may change it. Returns whether it goes to the
  // outbox.
  virtual bool OnResult(const OneOffJob& job, Measurement& result) = 0;

  // The job has run to its end, and its results are on disk. `faulty` says that one of them was
  // neither `ok` nor merely `skipped`.
  virtual void OnFinished(const OneOffJob& job, Duration took, bool faulty) = 0;

  virtual void AddToReport(AgentReport& report, const WhyDeferred& why_deferred) = 0;

  // The runner sets this.
  void OnChange(std::function<void()> listener) { on_change_ = std::move(listener); }

 protected:
  // Has the runner ask again at once. The runner does that by itself when Instructions change.
  void WakeRunner() const { on_change_(); }

 private:
  std::function<void()> on_change_ = [] {};
};

}  // namespace benchwatch::agent
