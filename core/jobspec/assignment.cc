#include "core/jobspec/assignment.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"

namespace benchwatch {
namespace {

constexpr const char* kAllGpus = "gpu";

bool Selects(const std::string& name, const Device& device) {
  if (!device.is_gpu()) return name == kCpuDevice;
  return name == kAllGpus || (name.starts_with("GPU-") && device.id.starts_with(name)) ||
         (device.usable() && ParseInteger(name) == device.index);
}

std::vector<std::string> DefaultNames(const Job& job, const std::vector<Device>& devices) {
  const auto runs_on = [&](bool gpu) {
    return std::ranges::any_of(devices, [&](const Device& device) {
      return device.is_gpu() == gpu && RunsOn(job, device);
    });
  };
  return {!runs_on(true) && runs_on(false) ? std::string(kCpuDevice) : kAllGpus};
}

}  // namespace

std::vector<std::string> ReadDeviceNames(const Settings& settings, const std::string& key) {
  std::vector<std::string> names = Split(Join(settings.List(key), ","), ", ");
  for (const std::string& name : names) {
    const bool is_number = ParseInteger(name).value_or(-1) >= 0;
    if (is_number || name == kCpuDevice || name == kAllGpus || name.starts_with("GPU-")) continue;
    throw settings.Mistake(key, {fmt::format("\"{}\" does not name a device", name),
                                 R"(write "cpu", "gpu", a GPU's number, or its id: "GPU-5c1f")"});
  }
  return names;
}

std::vector<Device> SelectDevices(const std::vector<std::string>& names,
                                  const std::vector<Device>& devices) {
  std::vector<Device> selected;
  std::ranges::copy_if(devices, std::back_inserter(selected), [&names](const Device& device) {
    return std::ranges::any_of(names,
                               [&](const std::string& name) { return Selects(name, device); });
  });
  for (const std::string& name : names) {
    if (std::ranges::any_of(devices, [&](const Device& device) { return Selects(name, device); })) {
      continue;
    }
    selected.push_back(
        {.id = ParseInteger(name) ? kAllGpus + name : name,
         .problem = name == kAllGpus ? "this machine has no GPU" : "this machine has no such GPU"});
  }
  return selected;
}

std::vector<Assignment> Assign(const Job& job, const std::vector<std::string>& names,
                               const std::vector<Device>& devices) {
  std::vector<Assignment> assignments;
  for (Device& device :
       SelectDevices(names.empty() ? DefaultNames(job, devices) : names, devices)) {
    if (device.usable() && !RunsOn(job, device)) {
      device.problem = device.is_gpu() ? "this job does not use a GPU" : "this job needs a GPU";
    }
    assignments.push_back({job, std::move(device)});
  }
  return assignments;
}

}  // namespace benchwatch
