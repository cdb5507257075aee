#include "agent/scheduling/plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/json/json.h"
#include "core/model/pattern.h"
#include "jobs/suite.h"

namespace benchwatch::agent {
namespace {

// A job on the CPU, such as a file of transfers, is for the machines that have such a GPU.
bool IsFor(const JobEntry& entry, const Device& device, const std::vector<Device>& devices) {
  if (entry.backend.empty() && entry.model.empty()) return true;
  const auto matches = [&entry](const Device& gpu) {
    return gpu.is_gpu() && gpu.usable() && MatchesGlob(entry.backend, gpu.backend) &&
           MatchesGlob(Lower("*" + entry.model + "*"), Lower(gpu.model));
  };
  return device.is_gpu() ? matches(device) : std::ranges::any_of(devices, matches);
}

std::vector<Assignment> AssignmentsOf(const JobEntry& entry, const std::vector<Device>& devices) {
  if (entry.job) return Assign(*entry.job, entry.devices, devices);
  return entry.is_deep_checks ? jobs::DeepChecks(devices, jobs::Level::kQuick)
                              : jobs::StandardSuite(devices);
}

}  // namespace

std::string ScheduleKey(const Assignment& assignment) {
  const Job& job = assignment.job;
  return fmt::format("{} {} {} {}", assignment.device.id, job.kind, Json(job.settings).Dump(),
                     job.name);
}

std::vector<Device> WithoutGpus(std::vector<Device> devices,
                                const std::vector<std::string>& ignored) {
  std::erase_if(devices, [&ignored](const Device& device) {
    return device.is_gpu() && std::ranges::any_of(ignored, [&device](const std::string& name) {
             return !name.empty() && (device.id.starts_with(name) || device.pci_address == name);
           });
  });
  for (Device& device : devices) {
    std::erase_if(device.peers, [&devices](int peer) { return FindGpu(devices, peer) == nullptr; });
  }
  return devices;
}

std::vector<PlannedJob> Plan(const std::vector<JobEntry>& entries,
                             const std::vector<Device>& devices) {
  std::vector<PlannedJob> plan;
  for (const JobEntry& entry : entries) {
    for (Assignment& assignment : AssignmentsOf(entry, devices)) {
      if (IsFor(entry, assignment.device, devices))
        plan.push_back({std::move(assignment), entry.timing});
    }
  }
  std::ranges::stable_sort(plan, {},
                           [](const PlannedJob& job) { return job.assignment.device.id; });
  return plan;
}

}  // namespace benchwatch::agent
