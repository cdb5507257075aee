#include "worker/nic_probe.h"

#include <fmt/core.h>

#include "core/base/error.h"
#include "jobs/common/nics.h"
#include "jobs/common/run/nic_library.h"

namespace benchwatch::worker {

std::vector<Device> ProbeNics() {
  std::unique_ptr<jobs::NicLibrary> library;
  try {
    library = jobs::LoadNicLibrary();
  } catch (const Error& error) {
    return {{.problem = OneLine(error)}};
  }
  std::vector<Device> nics;
  for (const std::string& name : jobs::DefaultNics()) {
    Device& nic = nics.emplace_back(Device{.id = name});
    try {
      jobs::OpenNic(*library, name);
      nic.model = fmt::format("{} through UCX {}", jobs::IsRdmaNic(name) ? "RDMA" : "TCP",
                              library->Version());
    } catch (const Error& error) {
      nic.problem = OneLine(error);
    }
  }
  return nics;
}

}  // namespace benchwatch::worker
