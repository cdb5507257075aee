#pragma once

#include <vector>

#include "core/model/host.h"

namespace benchwatch {

// What a probe finds on a machine with the simulated backend.
inline std::vector<Device> SimulatedDevices() {
  std::vector<Device> devices{{.id = "cpu", .backend = "cpu", .numa_nodes = {0}}};
  const std::vector<std::vector<int>> peers{{1, 2}, {0, 2}, {0, 1}, {}};
  for (int i = 0; i < 4; ++i) {
    devices.push_back({.id = {'G', 'P', 'U', '-', static_cast<char>('a' + i)},
                       .backend = "simulated",
                       .index = i,
                       .model = "Simulated GPU",
                       .pci_address = "0000:0" + std::to_string(i) + ":00.0",
                       .memory_bytes = std::int64_t{i < 3 ? 16 : 2} << 30,
                       .compute_units = 64,
                       .peers = peers[i],
                       .memory_kinds = "CPHGM"});
  }
  return devices;
}

}  // namespace benchwatch
