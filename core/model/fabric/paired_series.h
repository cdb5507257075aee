#pragma once

#include <string>

#include "core/model/series.h"

namespace benchwatch {

// Whether `key` is that of a NIC which the daemon pairs with changing partners. The series of a
// test by hand names its one partner, and is like any other.
bool IsPairedSeries(const SeriesKey& key);

// The name under which an agent offers `job` for pairing. `gpu` is empty for the host's memory.
inline std::string OfferName(const std::string& job, const std::string& gpu) {
  return gpu.empty() ? job : job + " on " + gpu;
}

// An RDMA port is named with its number, as in "mlx5_0:1", and a network interface is not.
inline bool IsRdmaPort(const std::string& nic) { return nic.find(':') != std::string::npos; }

// A CheckOrder with this job asks only for a test of the fabric. The daemon carries it out itself.
inline constexpr const char* kFabricCheck = "fabric";

}  // namespace benchwatch
