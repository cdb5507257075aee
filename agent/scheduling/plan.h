#pragma once

#include <string>
#include <vector>

#include "agent/config.h"

namespace benchwatch::agent {

// Identifies a job, with its settings and its device, in the saved schedule.
std::string ScheduleKey(const Assignment& assignment);

// One job on one device, and when it runs.
struct PlannedJob {
  Assignment assignment;
  Timing timing;
  std::string key = ScheduleKey(assignment);
};

// `devices`, less the GPUs whose id starts with, or whose PCI address is, one of `ignored`.
std::vector<Device> WithoutGpus(std::vector<Device> devices,
                                const std::vector<std::string>& ignored);

// The jobs that `entries` give on this machine, with each device's jobs next to each other.
std::vector<PlannedJob> Plan(const std::vector<JobEntry>& entries,
                             const std::vector<Device>& devices);

}  // namespace benchwatch::agent
