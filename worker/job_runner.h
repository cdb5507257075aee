#pragma once

#include <functional>
#include <memory>

#include "core/job/gpu_visibility.h"
#include "jobs/common/run/step_run.h"

namespace benchwatch::worker {

// Runs jobs of any kind, and adds to their results what follows from their claims.
class JobRunner {
 public:
  using ResultSink = std::function<void(const Measurement& result, bool unplanned)>;
  using PortSink = std::function<void(int port)>;

  JobRunner(jobs::MeasureFunctions functions, jobs::DevicePool::Factories factories);

  // Measures the steps of `job` from `first_step` on, and gives `sink` each step's results as it
  // ends. A job that claims all visible GPUs changes this process's environment, so that its
  // programs see only `visible`. Throws InputError for a step that is refused before any work, and
  // Error if a device fails in a step that has no wrong result.
  void Run(
      const Job& job, const Site& site, const VisibleGpus& visible, std::size_t first_step,
      const ResultSink& sink, const PortSink& on_listening = [](int /*port*/) {});

  // The time that each step of the next job has before the worker is killed. 0 if it is not known.
  void SetTimeout(Duration timeout) { timeout_ = timeout; }

  // Whether a step has left work that may be stuck on a device. The process should then exit
  // without destroying this object, which could wait for ever.
  [[nodiscard]] bool has_abandoned_work() const { return abandoned_work_ != nullptr; }

  // Gets each wrong result as soon as a step has it, and possibly again, before the step ends.
  void OnWrongAnswer(std::function<void(const Measurement&)> sink) {
    pool_.OnWrongAnswer(std::move(sink));
  }

 private:
  void Measure(jobs::StepRun& step);

  jobs::MeasureFunctions functions_;
  decltype(jobs::DevicePool::Factories::sensors) open_sensors_;
  jobs::DevicePool pool_;
  std::shared_ptr<void> abandoned_work_;
  Duration timeout_{};
};

}  // namespace benchwatch::worker
