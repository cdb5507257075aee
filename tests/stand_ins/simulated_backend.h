#pragma once

#include "worker/devices/cpu_queue.h"

namespace benchwatch::worker {

// Four "GPUs" whose work the CPU does. The first three are each other's peers; the last is small,
// and has none.
class SimulatedBackend : public jobs::Backend {
 public:
  std::vector<jobs::GpuInfo> Gpus() override {
    std::vector<jobs::GpuInfo> gpus(4);
    for (std::size_t i = 0; i < gpus.size(); ++i) {
      gpus[i] = {Id(i),
                 "Simulated GPU",
                 "0000:0" + std::to_string(i) + ":00.0",
                 std::int64_t{i < 3 ? 16 : 2} << 30,
                 64,
                 {},
                 "CPHGM"};
      for (std::size_t peer = 0; i < 3 && peer < 3; ++peer) {
        if (peer != i) gpus[i].peer_ids.push_back(Id(peer));
      }
    }
    return gpus;
  }

  std::string Runtime() override { return "simulation 1.0"; }

  std::unique_ptr<jobs::Queue> Open(const std::string& /*gpu_id*/,
                                    const std::vector<int>& /*cu_mask*/) override {
    return std::make_unique<CpuQueue>();
  }

 private:
  static std::string Id(std::size_t index) {
    return {'G', 'P', 'U', '-', static_cast<char>('a' + index)};
  }
};

}  // namespace benchwatch::worker
