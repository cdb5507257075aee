#pragma once

#include <string>
#include <vector>

#include "core/jobspec/job.h"

namespace benchwatch {

// A job and the device that runs it.
struct Assignment {
  Job job;
  Device device;
  bool device_was_named = false;  // By the user; otherwise it is the default of the job's kind.
};

// Reads a list of "cpu", "gpu" for all of them, a GPU's number, or the start of its id.
std::vector<std::string> ReadDeviceNames(const Settings& settings, const std::string& key);

// The devices that `names` selects. An unusable one stands in for a name that selects none.
std::vector<Device> SelectDevices(const std::vector<std::string>& names,
                                  const std::vector<Device>& devices);

// Throws InputError if that list names a kind of device that `job` cannot use.
void CheckDeviceNames(const Job& job, const Settings& settings, const std::string& key);

// Gives `job` to the devices that `names` selects, or without names to those of its DeviceUse. The
// list is never empty.
std::vector<Assignment> Assign(const Job& job, const std::vector<std::string>& names,
                               const std::vector<Device>& devices);

// The GPUs that `assignment` works on, both ends of links among them. None if it cannot run. For
// the GPUs that a `command` job may use, see GpuVisibility.
std::vector<Device> GpusUsedBy(const Assignment& assignment, const std::vector<Device>& devices);

// The `benchwatch run` command that does `assignment` by hand.
std::vector<std::string> CommandFor(const Assignment& assignment);

}  // namespace benchwatch
