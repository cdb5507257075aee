#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "core/model/hardware/device_counters.h"
#include "worker/telemetry/amdgpu.h"
#include "worker/telemetry/nvml.h"

namespace benchwatch::worker {

// Reads the counters of cards, without a context on any. Once it has read one of NVIDIA's, it keeps
// them open for as long as it lives.
class CounterReader {
 public:
  struct Options {
    std::string sysfs = "/sys";
    SharedLibrary nvml = LoadNvml();
    AmdLibraryOpener open_amd_library = OpenAmdLibrary;
    // A card does not answer during a reset either, so it counts as lost only after this long.
    std::chrono::milliseconds longest_reset = std::chrono::seconds(3);
    // Also reads every limit, and says if AMD's libraries are missing.
    bool all = false;
  };

  explicit CounterReader(Options options) : options_(std::move(options)) {}

  DeviceCounters Read(const Device& gpu);

 private:
  [[nodiscard]] bool StaysUnresponsive(const std::string& card) const;
  void ReadNvidia(DeviceCounters& counters);
  void ReadAmd(DeviceCounters& counters) const;
  void ReadSensors(CardSensors& sensors, DeviceCounters& counters) const;

  Options options_;
  std::optional<NvmlSession> nvml_;
};

}  // namespace benchwatch::worker
