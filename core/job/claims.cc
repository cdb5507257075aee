#include "core/job/claims.h"

#include <algorithm>
#include <set>

#include "core/model/hardware/device_link.h"

namespace benchwatch {

std::vector<Device> GpusClaimedBy(const Assignment& assignment, const VisibleGpus& visible,
                                  const std::vector<Device>& devices) {
  if (assignment.job.claims().visible_gpus) return visible.gpus;
  if (!assignment.device.usable()) return {};
  const Site site{assignment.device, devices};
  std::set<std::string> ids{assignment.device.id};
  try {
    for (const Step& step : Steps(assignment.job, site)) {
      for (const Measurement& result : step.results) {
        for (const std::string& end : DeviceLink::Parse(result.key.device).ends) ids.insert(end);
      }
    }
    for (const std::string& id : assignment.job.spec->OtherGpus(site)) ids.insert(id);
  } catch (const InputError&) {
    return {};
  }
  std::vector<Device> gpus;
  std::ranges::copy_if(devices, std::back_inserter(gpus), [&ids](const Device& device) {
    return device.is_gpu() && ids.contains(device.id);
  });
  return gpus;
}

bool ClaimsCpus(const Assignment& assignment, const std::vector<Device>& gpus) {
  const Device& device = assignment.device;
  return device.usable() && (gpus.empty() || (assignment.job.claims().cpus && !device.is_gpu()));
}

Job LeavingRoom(Job job) {
  if (job.claims().whole_memory && job.settings.emplace(kLeaveRoomKey, "1").second)
    job.keys.push_back({.name = kLeaveRoomKey});
  return job;
}

bool CanShareWorker(const Assignment& previous, const Assignment& next) {
  return previous.device == next.device && previous.job.claims().worker != WorkerUse::kOwn &&
         next.job.claims().worker == WorkerUse::kShared;
}

void AddNewGpus(const std::vector<Device>& more, std::vector<Device>& gpus) {
  for (const Device& gpu : more) {
    if (std::ranges::count(gpus, gpu.id, &Device::id) == 0) gpus.push_back(gpu);
  }
}

}  // namespace benchwatch
