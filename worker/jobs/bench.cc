#include "worker/jobs/bench.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/model/wording.h"
#include "core/os/cpus.h"
#include "worker/devices/system_facts.h"

namespace benchwatch::worker {

void Bench::Run(const Job& job, const Site& site, std::size_t first_step,
                const std::function<void(const Measurement&)>& report) {
  // On one node in every run, and so near the same memory.
  const std::vector<int>& nodes = site.device.numa_nodes;
  const CpuBinding binding(nodes.empty() ? std::vector<int>() : UsableCpusOfNode(nodes.front()));
  std::vector<Step> steps = Steps(job, site);
  for (std::size_t step = first_step; step < steps.size(); ++step) {
    std::vector<Measurement>& results = steps[step].results;
    try {
      std::visit(
          [&]<typename Spec>(const Spec& spec) {
            if constexpr (!std::is_same_v<Spec, CommandSpec>)
              Measure(spec, site, step, *this, results);
          },
          job.work);
    } catch (const InputError&) {
      throw;
    } catch (const std::exception& error) {
      throw Error({OneLine(error) + DescribeFaults()});
    }
    for (Measurement& result : results) {
      result.id = RandomId();
      result.environment.merge(SystemEnvironment());
      if (std::string link = LinkOf(result.key.device, site); !link.empty())
        result.environment["link"] = std::move(link);
      report(result);
    }
  }
}

Queue& Bench::QueueOf(const Device& device) {
  if (!device.is_gpu()) return host_;
  std::unique_ptr<Queue>& queue = stations_[device.id].queue;
  if (!queue) queue = NewQueue(device, {});
  return *queue;
}

std::unique_ptr<Queue> Bench::NewQueue(const Device& gpu, const std::vector<int>& cu_mask) {
  SensorsOf(gpu);  // They hear only of faults that come after they are opened.
  return BackendOf(gpu).Open(gpu.id, cu_mask);
}

Blas* Bench::BlasOf(const Device& device) {
  auto& blas = stations_[device.id].blas;
  if (!blas) blas = LoadBlas(device.backend, QueueOf(device));
  return blas->get();
}

void Bench::RequireFree(const Device& device, std::size_t bytes, const std::string& place) {
  const std::size_t free = QueueOf(device).FreeBytes();
  if (bytes <= free) return;
  throw InputError(place, {fmt::format("this needs {} MiB of memory on {}, where {} MiB are free",
                                       bytes >> 20U, ShortDevice(device.id), free >> 20U),
                           "make the job smaller, or free that memory"});
}

Lane Bench::LaneOn(const Device& device, const Sampling& sampling, std::function<void()> work) {
  return {.work = [call = std::move(work)](int /*thread*/) { call(); },
          .queue = &QueueOf(device),
          .backend = device.backend,
          .gated = device.is_gpu(),
          .cpus = sampling.cpus};
}

void Bench::Observe(const Trial& trial, const std::vector<const Device*>& devices,
                    std::span<Measurement> results) {
  std::map<std::string, Sensors*> sensors;
  std::map<std::string, TextMap> environments;
  for (const Device* device : devices) {
    if (environments.contains(device->id)) continue;
    environments[device->id] = EnvironmentOf(*device);
    if (Sensors* found = SensorsOf(*device)) sensors[device->id] = found;
  }
  std::map<std::string, NumberMap> readings;
  if (!sensors.empty()) {
    RunUntimed(trial);
    const std::future<void> reading = std::async(std::launch::async, [&] {
      for (const auto& [id, sensor] : sensors) readings[id] = sensor->Read();
    });
    while (reading.wait_for(Duration::zero()) != std::future_status::ready) RunUntimed(trial);
    for (const auto& [id, sensor] : sensors) readings[id].merge(sensor->TakeFaults());
  }
  for (std::size_t i = 0; i < devices.size(); ++i) {
    results[i].environment.merge(TextMap(environments[devices[i]->id]));
    results[i].telemetry.merge(NumberMap(readings[devices[i]->id]));
  }
}

Backend& Bench::BackendOf(const Device& gpu) {
  std::unique_ptr<Backend>& backend = backends_[gpu.backend];
  if (!backend) backend = openers_.backend(gpu.backend);
  return *backend;
}

Sensors* Bench::SensorsOf(const Device& device) {
  auto& sensors = stations_[device.id].sensors;
  if (!sensors) sensors = openers_.sensors(device);
  return sensors->get();
}

TextMap Bench::EnvironmentOf(const Device& device) {
  if (!device.is_gpu()) return {};
  TextMap environment{{"gpu", device.model},
                      {"pci_address", device.pci_address},
                      {"runtime", BackendOf(device).Runtime()}};
  if (!device.numa_nodes.empty()) environment["numa_node"] = FormatCpuList(device.numa_nodes);
  if (Sensors* sensors = SensorsOf(device)) environment.merge(sensors->Environment());
  return environment;
}

std::string Bench::LinkOf(const std::string& ends, const Site& site) {
  std::vector<const Device*> gpus;
  for (const std::string& id : Split(ends, ">")) {
    const auto gpu = std::ranges::find(site.devices, id, &Device::id);
    if (gpu != site.devices.end()) gpus.push_back(&*gpu);
  }
  Sensors* sensors = gpus.size() == 2 ? SensorsOf(*gpus[0]) : nullptr;
  return sensors != nullptr ? sensors->LinkTo(gpus[1]->pci_address) : "";
}

std::string Bench::DescribeFaults() {
  std::string text;
  for (const auto& [id, station] : stations_) {
    if (!station.sensors || !*station.sensors) continue;
    const NumberMap faults = (*station.sensors)->TakeFaults();
    if (faults.contains("last_xid"))
      text += fmt::format("; {} reported Xid {}", ShortDevice(id), faults.at("last_xid"));
  }
  return text;
}

std::vector<int> Bench::UsableCpusOfNode(int node) const {
  std::vector<int> usable;
  std::ranges::set_intersection(CpusOfNode(node), allowed_cpus_, std::back_inserter(usable));
  return usable;
}

}  // namespace benchwatch::worker
