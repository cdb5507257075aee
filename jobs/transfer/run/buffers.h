#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jobs/common/run/device_pool.h"
#include "jobs/transfer/kind.h"
#include "jobs/transfer/run/kernels.h"

namespace benchwatch::jobs::transfer {

// Allocates, fills and checks the buffers of one transfer.
class TransferBuffers {
 public:
  // Of a transfer between ranks, it has only the buffer of `rank`.
  TransferBuffers(const Transfer& transfer, const TransferSettings& settings,
                  const std::vector<Device>& devices, DevicePool& pool, int rank = 0);

  // The device that runs the transfer, or the CPU if a NIC does.
  [[nodiscard]] const Device& executor() const { return executor_; }
  [[nodiscard]] const TransferWork& work() const { return work_; }

  // Pageable and managed memory need the host's help as they move, so their work cannot be gated.
  [[nodiscard]] bool needs_host() const { return needs_host_; }

  [[nodiscard]] std::uint8_t poison_byte() const {
    return static_cast<std::uint8_t>(~sum_.Word(0));
  }
  void PoisonDestinations();
  std::optional<std::string> FindFaultInSources();
  std::optional<std::string> FindFaultInDestinations();

 private:
  struct Placed {
    Memory memory;
    float* data;
    Queue* writer;
    Queue* checker;
  };

  Placed Place(const Buffer& buffer);
  std::optional<std::string> FindFault(const Placed& buffer, const Contents& contents,
                                       const std::string& name) const;

  const TransferSettings& settings_;
  const std::vector<Device>& devices_;
  DevicePool& pool_;
  const Device& executor_;
  TransferWork work_;
  Contents sum_;
  bool needs_host_ = false;
  std::vector<Placed> sources_;
  std::vector<Placed> destinations_;
};

// Throws InputError unless the buffers that `test` has on `rank` fit into what is free now.
void RequireFreeMemory(const TransferTest& test, const TransferSettings& settings,
                       const std::vector<Device>& devices, DevicePool& pool, int rank);

}  // namespace benchwatch::jobs::transfer
