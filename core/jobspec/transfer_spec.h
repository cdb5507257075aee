#pragma once

#include <cstdint>
#include <vector>

#include "core/jobspec/sampling.h"
#include "core/model/host.h"
#include "core/model/measurement.h"

namespace benchwatch {

enum class TransferPath { kHostToHost, kHostToDevice, kDeviceToHost, kOnDevice };

// One copy: by a CPU thread from host to host, otherwise by a GPU's copy engine.
struct TransferSpec {
  TransferPath path = TransferPath::kHostToHost;
  std::uint64_t bytes = 0;
  Sampling sampling;
};

std::vector<JobKey> TransferKeys();
TransferSpec ReadTransferSpec(const Settings& settings);
bool RunsOn(const TransferSpec& spec, const Device& device);
Measurement BlankResult(const TransferSpec& spec);

}  // namespace benchwatch
