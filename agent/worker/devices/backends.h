#pragma once

#include <functional>
#include <memory>
#include <string>

#include "agent/worker/devices/backend.h"

namespace benchwatch {

// "cpu" is built in; any other is the module NAME.so in `folder`. Throws Error.
std::unique_ptr<Backend> LoadBackend(const std::string& folder, const std::string& name);

// Reports the CPU, before any driver is touched; then the devices of each backend in `folder`;
// then, as unusable, the GPUs in `sysfs` of a vendor whose backend is absent or found nothing.
void FindDevices(const std::string& folder, const std::string& sysfs,
                 const std::function<void(const Device&)>& report);

}  // namespace benchwatch
