#include "core/job/assignment.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/job/shell_words.h"
#include "core/model/wording/series_names.h"

namespace benchwatch {
namespace {

constexpr const char* kAllGpus = "gpu";

bool IsStartOfId(const std::string& name) {
  return name.starts_with("GPU-") || name.starts_with("MIG-");
}

bool Selects(const std::string& name, const Device& device) {
  if (!device.is_gpu()) return name == kCpuDevice;
  return name == kAllGpus || (IsStartOfId(name) && device.id.starts_with(name)) ||
         (device.usable() && ParseInteger(name) == device.index);
}

std::vector<std::string> DefaultNames(DeviceUse use, const std::vector<Device>& devices) {
  const std::string cpu(kCpuDevice);
  const bool has_gpu = std::ranges::any_of(
      devices, [](const Device& device) { return device.is_gpu() && device.usable(); });
  if (use == DeviceUse::kAll && has_gpu) return {cpu, kAllGpus};
  return {use == DeviceUse::kGpus || (use == DeviceUse::kGpusOrElseCpu && has_gpu) ? kAllGpus
                                                                                   : cpu};
}

bool NeedsDeviceFlag(const Assignment& assignment) {
  const DeviceUse use = assignment.job.claims().devices;
  if (use == DeviceUse::kCpuUnlessChosen)
    return assignment.device.is_gpu() || assignment.device_was_named;
  return use != DeviceUse::kNamesItsOwn && use != DeviceUse::kCpu;
}

}  // namespace

bool LooksSecret(const std::string& assignment) {
  const std::string name = Lower(assignment.substr(0, assignment.find('=')));
  return std::ranges::any_of(
      std::initializer_list<const char*>{"token", "secret", "pass", "key", "credential", "auth"},
      [&name](const char* word) { return name.find(word) != std::string::npos; });
}

std::vector<std::string> ReadDeviceNames(const Settings& settings, const std::string& key) {
  std::vector<std::string> names = Split(Join(settings.List(key), ","), ", ");
  for (const std::string& name : names) {
    const bool is_number = ParseInteger(name).value_or(-1) >= 0;
    if (is_number || name == kCpuDevice || name == kAllGpus || IsStartOfId(name)) continue;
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

void CheckDeviceNames(const Job& job, const Settings& settings, const std::string& key) {
  const DeviceUse use = job.claims().devices;
  for (const std::string& name : ReadDeviceNames(settings, key)) {
    if (use == DeviceUse::kNamesItsOwn)
      throw settings.Mistake(key, {"this job names its own devices", "leave this out"});
    if (use == (name == kCpuDevice ? DeviceUse::kGpus : DeviceUse::kCpu)) {
      throw settings.Mistake(
          key, {use == DeviceUse::kGpus ? "this job needs a GPU" : "this job does not use a GPU",
                "leave this out"});
    }
  }
}

std::vector<Assignment> Assign(const Job& job, const std::vector<std::string>& names,
                               const std::vector<Device>& devices) {
  std::vector<Assignment> assignments;
  for (Device& device : SelectDevices(
           names.empty() ? DefaultNames(job.claims().devices, devices) : names, devices)) {
    assignments.push_back({job, std::move(device), !names.empty()});
  }
  return assignments;
}

std::vector<std::string> ReproduceCommandFor(const Assignment& assignment) {
  const Job& job = assignment.job;
  std::vector<std::string> words{"benchwatch", "run", job.kind};
  std::vector<std::string> literal;  // Goes after "--", where it cannot pass as a flag.
  for (const JobKey& key : job.keys) {
    const std::string& given = job.settings.at(key.name);
    std::string flag = "--" + key.name;
    std::ranges::replace(flag, '_', '-');
    for (const std::string& value : key.is_list ? UnquoteWords(given) : std::vector{given}) {
      if (key.may_hold_secrets && LooksSecret(value)) continue;
      if (key.is_argument) {
        (key.is_list || value.starts_with('-') ? literal : words).push_back(value);
      } else if (value.starts_with('-')) {
        words.push_back(fmt::format("{}={}", flag, value));
      } else {
        words.insert(words.end(), {flag, value});
      }
    }
  }
  if (NeedsDeviceFlag(assignment)) {
    words.insert(words.end(), {"--device", ShortDevice(assignment.device.id)});
  }
  if (!literal.empty()) words.emplace_back("--");
  words.insert(words.end(), literal.begin(), literal.end());
  return words;
}

}  // namespace benchwatch
