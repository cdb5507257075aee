#include "agent/plan.h"

#include <algorithm>

namespace benchwatch {

std::vector<PlannedJob> Plan(const std::vector<JobEntry>& entries,
                             const std::vector<Device>& devices) {
  std::vector<PlannedJob> plan;
  for (const JobEntry& entry : entries) {
    for (Assignment& assignment :
         entry.job ? Assign(*entry.job, entry.devices, devices) : StandardSuite(devices)) {
      plan.push_back({std::move(assignment), entry.timing});
    }
  }
  std::ranges::stable_sort(plan, {},
                           [](const PlannedJob& job) { return job.assignment.device.id; });
  return plan;
}

}  // namespace benchwatch
