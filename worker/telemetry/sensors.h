#pragma once

#include <memory>
#include <string>

#include "core/model/host.h"
#include "core/model/series.h"
#include "worker/devices/shared_library.h"

namespace benchwatch::worker {

// What a vendor's management library says of one GPU. Whatever it cannot say is left out, and no
// call throws. docs/measuring.md lists the names.
class Sensors {
 public:
  virtual ~Sensors() = default;

  // Versions and limits.
  virtual TextMap Environment() = 0;

  // The kind of path to the GPU at that address, such as "nvlink". Empty if it cannot say.
  virtual std::string LinkTo(const std::string& /*pci_address*/) { return ""; }

  // The state of the GPU now. It may be called from another thread than the rest.
  virtual NumberMap Read() = 0;

  // The faults that the driver has reported since the last call.
  virtual NumberMap TakeFaults() { return {}; }
};

// These find the GPU by its PCI address. Null if the library is absent or does not know it.
std::unique_ptr<Sensors> OpenNvml(const SharedLibrary& library, const std::string& pci_address);
std::unique_ptr<Sensors> OpenRocmSmi(const SharedLibrary& library, const std::string& pci_address);

// Loads the library of the device's vendor.
std::unique_ptr<Sensors> OpenSensors(const Device& device);

}  // namespace benchwatch::worker
