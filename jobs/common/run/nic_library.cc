#include "jobs/common/run/nic_library.h"

#include <fmt/core.h>
#include <poll.h>

#include <cstdlib>
#include <thread>
#include <vector>

#include "core/base/error.h"
#include "core/model/partner_result.h"
#include "core/os/environment.h"
#include "core/os/files.h"
#include "jobs/common/nics.h"
#include "jobs/common/run/shared_library.h"

namespace benchwatch::jobs {
namespace {

// The kernel takes up to a second to mark a link that has just come up, and UCX refuses it until
// then.
void WaitForCarrier(const std::string& interface) {
  using namespace std::chrono_literals;
  for (Duration waited{}; waited < 1500ms; waited += 50ms) {
    const std::string state = ReadSystemFile(FolderOfNic(interface) + "/operstate").value_or("");
    if (!state.ends_with("down")) return;
    std::this_thread::sleep_for(50ms);
  }
}

}  // namespace

std::unique_ptr<NicLibrary> LoadNicLibrary() {
  const std::string path = BackendFolder() + "/libbenchwatch-ucx.so";
  if (!StampOf(path)) {
    throw Error({"this benchwatch was built without UCX, which measuring the network needs",
                 "install libucx-dev, and build it again"});
  }
  // UCX's cache of what is GPU memory relies on hooks into a GPU runtime that is loaded after it.
  setenv("UCX_MEMTYPE_CACHE", "n", /*overwrite=*/0);
  try {
    const SharedLibrary module({path});
    return std::unique_ptr<NicLibrary>(module.Get<NicLibraryEntry>(kNicLibraryEntry)());
  } catch (const Error& error) {
    throw Error({fmt::format("UCX does not load ({})", error.problem().cause),
                 "install libucx0, or add the lib folder of your own UCX to LD_LIBRARY_PATH"});
  }
}

std::unique_ptr<NicPort> OpenNic(NicLibrary& library, const std::string& nic,
                                 const TextMap& settings) {
  if (!IsRdmaNic(nic)) WaitForCarrier(nic);
  try {
    return library.Open(nic, settings);
  } catch (const NicError& error) {
    if (!IsRdmaNic(nic)) throw Error({error.what(), "check that it is up and has an IP address"});
    if (!IsActiveRdmaNic(nic))
      throw Error({fmt::format("the port {} is down", nic), "check its link"});
    throw Error({error.what(), "check ibverbs-providers, /dev/infiniband and `ucx_info -d`"});
  }
}

TextMap NicEnvironment(NicLibrary& library, const std::string& nic, const std::string& transport) {
  TextMap environment{{"ucx", library.Version()}, {kTransport, transport}};
  if (std::string speed = SpeedOfNic(nic); !speed.empty())
    environment["nic_speed"] = std::move(speed);
  return environment;
}

bool SleepOnPorts(std::span<NicPort* const> ports, int descriptor, Duration longest) {
  std::vector<pollfd> watched{{descriptor, POLLIN, 0}};
  for (NicPort* port : ports) {
    watched.push_back({port->PrepareToSleep(), POLLIN, 0});
    if (watched.back().fd < 0) return false;
  }
  const auto millis = std::chrono::ceil<std::chrono::milliseconds>(longest);
  poll(watched.data(), watched.size(), static_cast<int>(millis.count()));
  return watched.front().revents != 0;
}

}  // namespace benchwatch::jobs
