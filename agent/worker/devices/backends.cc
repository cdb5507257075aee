#include "agent/worker/devices/backends.h"

#include <fmt/core.h>

#include <map>

#include "agent/worker/devices/cpu/cpu_backend.h"
#include "agent/worker/devices/shared_library.h"
#include "agent/worker/devices/system_facts.h"
#include "core/base/files.h"

namespace benchwatch {
namespace {

constexpr std::string_view kModuleEnding = ".so";

// A bundle keeps the libraries that it brings in the same folder.
bool IsModule(const std::string& file) {
  return file.ends_with(kModuleEnding) && !file.starts_with("lib");
}

}  // namespace

std::unique_ptr<Backend> LoadBackend(const std::string& folder, const std::string& name) {
  if (name == "cpu") return std::make_unique<CpuBackend>();
  const SharedLibrary module({fmt::format("{}/{}{}", folder, name, kModuleEnding)});
  return std::unique_ptr<Backend>(module.Get<Backend*()>(kBackendEntry)());
}

void FindDevices(const std::string& folder, const std::string& sysfs,
                 const std::function<void(const Device&)>& report) {
  report(CpuBackend().Devices().front());

  std::map<std::string, std::string> problems{
      {"cuda", "this build has no CUDA backend; build benchwatch where nvcc is installed"},
      {"hip", "this release has no backend for AMD GPUs"}};
  for (const std::string& file : ListFolder(folder)) {
    if (!IsModule(file)) continue;
    const std::string name = file.substr(0, file.size() - kModuleEnding.size());
    try {
      for (const Device& device : LoadBackend(folder, name)->Devices()) report(device);
      problems.erase(name);
    } catch (const Error& error) {
      problems[name] = OneLine(error);
    }
  }

  for (const auto& [address, vendor] : PciGpus(sysfs)) {
    const auto problem = problems.find(vendor == "NVIDIA" ? "cuda" : "hip");
    if (problem == problems.end()) continue;
    report({.id = "pci-" + address,
            .model = vendor + " GPU",
            .pci_address = address,
            .problem = problem->second});
  }
}

}  // namespace benchwatch
