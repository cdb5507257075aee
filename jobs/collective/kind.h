#pragma once

// Collective operations through NCCL or RCCL, on one machine's GPUs or as one rank of many.

#include <cstdint>
#include <string>
#include <vector>

#include "jobs/collective/exchange.h"
#include "jobs/common/ranks.h"
#include "jobs/common/sampling.h"

namespace benchwatch::jobs::collective {

JobKind Kind();

struct CollectiveSpec final : JobSpec {
  explicit CollectiveSpec(const Settings& settings);

  [[nodiscard]] Claims claims() const override;
  [[nodiscard]] std::vector<Step> Steps(const Site& site) const override;
  [[nodiscard]] Duration length() const override;
  [[nodiscard]] std::vector<std::string> OtherGpus(const Site& site) const override;
  [[nodiscard]] bool Uses(const std::string& key, const Site& site) const override;
  [[nodiscard]] bool prints_results() const override { return ranks.rank == 0; }

  // The GPUs of this process. Throws InputError if it has none.
  [[nodiscard]] std::vector<Device> GpusAt(const Site& site) const;

  // One for each result, if each process has `gpus` GPUs.
  [[nodiscard]] std::vector<Exchange> Exchanges(std::size_t gpus) const;

  std::vector<Operation> operations;
  std::vector<std::uint64_t> sizes;
  std::vector<std::string> gpu_names;  // Empty for the default.
  Sampling sampling;
  Ranks ranks;
  Settings given;
};

}  // namespace benchwatch::jobs::collective
