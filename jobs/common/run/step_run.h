#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/job/job.h"
#include "jobs/common/run/device_pool.h"

namespace benchwatch::jobs {

// One step of a job, as the worker gives it to the Measure function of the job's kind.
struct StepRun {
  const Job& job;
  const Site& site;
  std::size_t index;  // Among the job's steps.
  DevicePool& pool;
  std::span<Measurement> results;  // As planned. Measure gives each its samples or its outcome.
  std::vector<Measurement> unplanned_results;
  // Calls its argument while the telemetry of the visible GPUs is recorded, if the job claims them.
  std::function<void(const std::function<void()>&)> with_gpu_telemetry;
  // Reads the sensors of all of its GPUs once, if the job claims them as one.
  std::function<void()> sample_gpus;
  // Measure sets this to work that may be stuck on a device, and that must therefore never be
  // destroyed. The worker reports the results, and exits without cleaning up.
  std::shared_ptr<void> abandoned_work;
  // Tells the program that started the worker on which port the job waits for its partner.
  std::function<void(int port)> report_listening = [](int /*port*/) {};
  // A job that waits for other machines gives up by this time, shortly before the worker would be
  // killed, so that it can say what it was waiting for.
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();

  template <typename Spec>
  [[nodiscard]] const Spec& spec() const {
    return dynamic_cast<const Spec&>(*job.spec);
  }
};

// The Measure function of each kind, by the kind's name. Such a function throws InputError if it
// refuses the step before any work, and any other exception if a device fails.
using MeasureFunctions = std::map<std::string, void (*)(StepRun&)>;

MeasureFunctions BuiltInMeasureFunctions();

}  // namespace benchwatch::jobs
