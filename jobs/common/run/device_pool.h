#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <typeindex>
#include <vector>

#include "core/os/cpus.h"
#include "jobs/common/run/sampler.h"
#include "jobs/device/sensors.h"

namespace benchwatch::jobs {

// The machine's devices as jobs use them. A backend, a GPU or a library is opened when it is first
// needed, and stays open for the worker's later jobs.
class DevicePool {
 public:
  struct Factories {
    std::function<std::unique_ptr<Backend>(const std::string& name)> backend;
    std::function<std::unique_ptr<Sensors>(const Device&)> sensors;
  };

  DevicePool(std::unique_ptr<Queue> host, Factories factories)
      : factories_(std::move(factories)), host_(std::move(host)) {}

  Queue& host() { return *host_; }
  Queue& QueueOf(const Device& device);
  std::unique_ptr<Queue> NewQueue(const Device& gpu, const std::vector<int>& cu_mask);

  // Null if the device has none.
  Sensors* SensorsOf(const Device& device);

  // The CPUs that this process was allowed when it started.
  [[nodiscard]] const std::vector<int>& allowed_cpus() const { return allowed_cpus_; }

  // The CPUs of `node` that this process was allowed when it started; possibly none.
  [[nodiscard]] std::vector<int> UsableCpusOfNode(int node) const;

  // Returns what `load` makes for the device's queue, which may be null. It is called only once.
  template <typename Library>
  Library* LibraryOf(const Device& device,
                     std::unique_ptr<Library> (*load)(const std::string& backend, Queue&)) {
    auto& libraries = open_devices_[device.id].libraries;
    if (!libraries.contains(typeid(Library)))
      libraries[typeid(Library)] = load(device.backend, QueueOf(device));
    return static_cast<Library*>(libraries[typeid(Library)].get());
  }

  // Throws InputError, blaming `place`, unless `device` has that much memory free.
  void RequireFree(const Device& device, std::size_t bytes, const std::string& place);

  // A lane on the device's own queue.
  Lane LaneOn(const Device& device, const Sampling& sampling, std::function<void()> work);

  // Gives each result the environment and telemetry of the device in the same position. Sensors are
  // read while `workload` runs again and again: under its load, yet never during a timed iteration.
  void RecordTelemetry(const Workload& workload, const std::vector<const Device*>& devices,
                       std::span<Measurement> results);

  // A step is killed when a user arrives, so it passes on its wrong results as soon as it has them.
  // RecordTelemetry does that too.
  void KeepWrongAnswers(std::span<const Measurement> results) const;
  void OnWrongAnswer(std::function<void(const Measurement&)> sink) { on_wrong_ = std::move(sink); }

  // Text to add to an error: the faults that the drivers have reported, each after "; ".
  std::string DescribeFaults();

 private:
  // A library may use the queue, so it is declared later and ends earlier.
  struct OpenDevice {
    std::unique_ptr<Queue> queue;
    std::map<std::type_index, std::shared_ptr<void>> libraries;
    std::optional<std::unique_ptr<Sensors>> sensors;
  };

  Backend& BackendOf(const Device& gpu);
  TextMap EnvironmentOf(const Device& device);

  Factories factories_;
  std::function<void(const Measurement&)> on_wrong_;
  std::vector<int> allowed_cpus_ = AllowedCpus();
  std::unique_ptr<Queue> host_;
  std::map<std::string, std::unique_ptr<Backend>> backends_;
  std::map<std::string, OpenDevice> open_devices_;
};

}  // namespace benchwatch::jobs
