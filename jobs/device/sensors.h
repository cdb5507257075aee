#pragma once

#include <string>

#include "core/model/series.h"

namespace benchwatch::jobs {

// What a vendor's management library says of one GPU. Whatever it cannot say is left out, and no
// call throws. docs/reference/jobs.md lists the names.
class Sensors {
 public:
  virtual ~Sensors() = default;

  // The versions of its software, and its limits.
  virtual TextMap Environment() = 0;

  // The kind of path to the GPU at that address, such as "nvlink". Empty if it cannot say.
  virtual std::string LinkTo(const std::string& /*pci_address*/) { return ""; }

  // The state of the GPU now. It may be called from another thread than the rest.
  virtual NumberMap Read() = 0;

  // The faults that the driver has reported since the last call.
  virtual NumberMap TakeFaults() { return {}; }
};

}  // namespace benchwatch::jobs
