#pragma once

#include <string>

#include "core/model/series.h"

namespace benchwatch {

// One reading of the counters of a GPU or of an InfiniBand port. docs/reference/sensors.md lists
// the names. A name that is in neither map is something that this model does not have.
struct DeviceCounters {
  std::string device;    // The id that results use, or a port's name such as "mlx5_0:1".
  bool is_port = false;  // An InfiniBand port, and not a GPU.
  std::string pci_address;
  std::string serial;
  NumberMap values;
  TextMap unreadable;   // The cause, for each name that could not be read.
  std::string problem;  // Why nothing could be read, and what to do. Otherwise empty.

  bool operator==(const DeviceCounters&) const = default;
};

}  // namespace benchwatch
