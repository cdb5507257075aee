#include "jobs/common/run/device_pool.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "core/model/wording/series_names.h"

namespace benchwatch::jobs {

Queue& DevicePool::QueueOf(const Device& device) {
  if (!device.is_gpu()) return *host_;
  std::unique_ptr<Queue>& queue = open_devices_[device.id].queue;
  if (!queue) queue = NewQueue(device, {});
  return *queue;
}

std::unique_ptr<Queue> DevicePool::NewQueue(const Device& gpu, const std::vector<int>& cu_mask) {
  SensorsOf(gpu);  // Sensors report only the faults that occur after they are opened.
  return BackendOf(gpu).Open(gpu.id, cu_mask);
}

void DevicePool::RequireFree(const Device& device, std::size_t bytes, const std::string& place) {
  const std::size_t free = QueueOf(device).FreeBytes();
  if (bytes <= free) return;
  throw InputError(place, {fmt::format("this needs {} MiB of memory on {}, where {} MiB are free",
                                       bytes >> 20U, ShortDevice(device.id), free >> 20U),
                           "make the job smaller, or free that memory"});
}

Lane DevicePool::LaneOn(const Device& device, const Sampling& sampling,
                        std::function<void()> work) {
  return {.work = [call = std::move(work)](int /*thread*/) { call(); },
          .queue = &QueueOf(device),
          .backend = device.backend,
          .gated = device.is_gpu(),
          .cpus = sampling.cpus};
}

void DevicePool::RecordTelemetry(const Workload& workload,
                                 const std::vector<const Device*>& devices,
                                 std::span<Measurement> results) {
  KeepWrongAnswers(results);
  std::map<std::string, Sensors*> sensors;
  std::map<std::string, TextMap> environments;
  for (const Device* device : devices) {
    if (environments.contains(device->id)) continue;
    environments[device->id] = EnvironmentOf(*device);
    if (Sensors* found = SensorsOf(*device)) sensors[device->id] = found;
  }
  std::map<std::string, NumberMap> readings;
  if (!sensors.empty()) {
    RunUntimed(workload);
    const std::future<void> reading = std::async(std::launch::async, [&] {
      for (const auto& [id, sensor] : sensors) readings[id] = sensor->Read();
    });
    while (reading.wait_for(Duration::zero()) != std::future_status::ready) RunUntimed(workload);
    for (const auto& [id, sensor] : sensors) readings[id].merge(sensor->TakeFaults());
  }
  for (std::size_t i = 0; i < devices.size(); ++i) {
    results[i].environment.merge(TextMap(environments[devices[i]->id]));
    results[i].telemetry.merge(NumberMap(readings[devices[i]->id]));
  }
}

void DevicePool::KeepWrongAnswers(std::span<const Measurement> results) const {
  for (const Measurement& result : results) {
    if (on_wrong_ && result.outcome == Outcome::kWrong) on_wrong_(result);
  }
}

Backend& DevicePool::BackendOf(const Device& gpu) {
  std::unique_ptr<Backend>& backend = backends_[gpu.backend];
  if (!backend) backend = factories_.backend(gpu.backend);
  return *backend;
}

Sensors* DevicePool::SensorsOf(const Device& device) {
  auto& sensors = open_devices_[device.id].sensors;
  if (!sensors) sensors = factories_.sensors(device);
  return sensors->get();
}

TextMap DevicePool::EnvironmentOf(const Device& device) {
  if (!device.is_gpu()) return {};
  TextMap environment{{"gpu", device.model},
                      {"pci_address", device.pci_address},
                      {"runtime", BackendOf(device).Runtime()}};
  if (!device.numa_nodes.empty()) environment["numa_node"] = FormatCpuList(device.numa_nodes);
  if (Sensors* sensors = SensorsOf(device)) environment.merge(sensors->Environment());
  return environment;
}

std::string DevicePool::DescribeFaults() {
  std::string text;
  for (const auto& [id, device] : open_devices_) {
    if (!device.sensors || !*device.sensors) continue;
    const NumberMap faults = (*device.sensors)->TakeFaults();
    if (faults.contains("last_xid"))
      text += fmt::format("; {} reported Xid {}", ShortDevice(id), faults.at("last_xid"));
  }
  return text;
}

std::vector<int> DevicePool::UsableCpusOfNode(int node) const {
  std::vector<int> usable;
  std::ranges::set_intersection(CpusOfNode(node), allowed_cpus_, std::back_inserter(usable));
  return usable;
}

}  // namespace benchwatch::jobs
