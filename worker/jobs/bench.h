#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/jobspec/job.h"
#include "core/os/cpus.h"
#include "worker/devices/blas/blas.h"
#include "worker/devices/cpu/cpu_queue.h"
#include "worker/jobs/sampler.h"
#include "worker/telemetry/sensors.h"

namespace benchwatch::worker {

// The machine as jobs see it. A backend, a GPU or a library is opened when it is first needed.
class Bench {
 public:
  struct Openers {
    std::function<std::unique_ptr<Backend>(const std::string& name)> backend;
    std::function<std::unique_ptr<Sensors>(const Device&)> sensors = OpenSensors;
  };

  explicit Bench(Openers openers) : openers_(std::move(openers)) {}

  // Measures the steps of a built-in `job` from `first_step` on, and reports each result as its
  // step ends. Throws InputError for a step that is refused before any work, and otherwise if a
  // device fails.
  void Run(const Job& job, const Site& site, std::size_t first_step,
           const std::function<void(const Measurement&)>& report);

  Queue& host() { return host_; }
  Queue& QueueOf(const Device& device);
  std::unique_ptr<Queue> NewQueue(const Device& gpu, const std::vector<int>& cu_mask);

  // Those that this process was allowed when it started; possibly none.
  [[nodiscard]] std::vector<int> UsableCpusOfNode(int node) const;

  // Null if the device's library is not installed.
  Blas* BlasOf(const Device& device);

  // Throws InputError, blaming `place`, unless `device` has that much memory free.
  void RequireFree(const Device& device, std::size_t bytes, const std::string& place);

  // A lane on the device's own queue.
  Lane LaneOn(const Device& device, const Sampling& sampling, std::function<void()> work);

  // Gives each result the environment and telemetry of the device in the same position. Sensors are
  // read while `trial` runs again and again: under its load, yet never during a timed iteration.
  void Observe(const Trial& trial, const std::vector<const Device*>& devices,
               std::span<Measurement> results);

 private:
  // In the order in which they depend on each other.
  struct Station {
    std::unique_ptr<Queue> queue;
    std::optional<std::unique_ptr<Blas>> blas;
    std::optional<std::unique_ptr<Sensors>> sensors;
  };

  Backend& BackendOf(const Device& gpu);
  Sensors* SensorsOf(const Device& device);
  TextMap EnvironmentOf(const Device& device);
  // Empty unless `ends` names two GPUs.
  std::string LinkOf(const std::string& ends, const Site& site);
  std::string DescribeFaults();

  Openers openers_;
  std::vector<int> allowed_cpus_ = AllowedCpus();
  CpuQueue host_;
  std::map<std::string, std::unique_ptr<Backend>> backends_;
  std::map<std::string, Station> stations_;
};

// Each kind of job fills in the blank `results` of one step with one of these.
void Measure(const TransferSpec& spec, const Site& site, std::size_t step, Bench& bench,
             std::span<Measurement> results);
void Measure(const GemmSpec& spec, const Site& site, std::size_t step, Bench& bench,
             std::span<Measurement> results);
void Measure(const LatencySpec& spec, const Site& site, std::size_t step, Bench& bench,
             std::span<Measurement> results);
void Measure(const DistanceSpec& spec, const Site& site, std::size_t step, Bench& bench,
             std::span<Measurement> results);

}  // namespace benchwatch::worker
