#include "agent/worker/telemetry/sensors.h"

namespace benchwatch {

std::unique_ptr<Sensors> OpenSensors(const Device& device) {
  if (device.backend == "cuda")
    return OpenNvml(SharedLibrary({"libnvidia-ml.so.1"}), device.pci_address);
  if (device.backend != "hip") return nullptr;
  return OpenRocmSmi(
      SharedLibrary(LibraryNames("librocm_smi64.so", {7, 6, 5, 1}, RocmLibraryFolder())),
      device.pci_address);
}

}  // namespace benchwatch
