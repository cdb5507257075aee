#pragma once

#include "core/job/job.h"
#include "jobs/kinds.h"
#include "tests/support/simulated_devices.h"

namespace benchwatch::jobs {

// Plans a job for the simulated device in position `device`.
inline std::vector<Step> StepsOf(const std::string& kind, const TextMap& settings, int device = 0) {
  const std::vector<Device> devices = SimulatedDevices();
  return Steps(ReadJob(BuiltInKinds(), "", kind, settings), {devices.at(device), devices});
}

}  // namespace benchwatch::jobs
