#pragma once

#include <string>
#include <vector>

#include "core/job/job.h"

namespace benchwatch {

// A job and the device that runs it.
struct Assignment {
  Job job;
  Device device;
  bool device_was_named = false;  // The user chose the device; otherwise it is the default.
};

// Reads a list of "cpu", "gpu" for all of them, a GPU's number, or the start of its id.
std::vector<std::string> ReadDeviceNames(const Settings& settings, const std::string& key);

// The devices that `names` selects. An unusable one stands in for a name that selects none.
std::vector<Device> SelectDevices(const std::vector<std::string>& names,
                                  const std::vector<Device>& devices);

// Throws InputError if the list under `key` names a kind of device that `job` cannot use.
void CheckDeviceNames(const Job& job, const Settings& settings, const std::string& key);

// Gives `job` to the devices that `names` selects, or without names to those of its DeviceUse. The
// list is never empty.
std::vector<Assignment> Assign(const Job& job, const std::vector<std::string>& names,
                               const std::vector<Device>& devices);

// Whether the name in "NAME" or "NAME=VALUE" suggests a secret. Commands and environments are
// stored and posted to chat, so such a variable is left out of them.
bool LooksSecret(const std::string& assignment);

// The `benchwatch run` command that does `assignment` by hand.
std::vector<std::string> ReproduceCommandFor(const Assignment& assignment);

}  // namespace benchwatch
