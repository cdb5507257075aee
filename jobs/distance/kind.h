#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jobs/common/sampling.h"

namespace benchwatch::jobs::distance {

// Shortest distances over OpenFst machines: the reference, and our variants of it.
struct DistanceSpec final : JobSpec {
  struct Machine {
    std::string name;
    std::string path;
    std::string skip_reason;  // Set if its row in fstinfo.csv shows that it is skipped.
  };

  // `snapshot` keeps the list of machines.
  DistanceSpec(const Settings& settings, std::string& snapshot);

  [[nodiscard]] Claims claims() const override { return {.devices = DeviceUse::kAll}; }
  // There is one step for each machine, with a result for each of the device's variants.
  [[nodiscard]] std::vector<Step> Steps(const Site& site) const override;
  // CSV with a row for each machine that was not skipped: the columns of its table, then the
  // minimum, maximum, mean, standard deviation and count of each variant's nanoseconds. Every row
  // has every variant. Of several GPUs, only the first is shown.
  [[nodiscard]] std::string Summary(const std::vector<Measurement>& results) const override;

  Sampling sampling;
  std::int64_t most_arcs;
  std::string path;
  std::vector<Machine> machines;
};

inline constexpr const char* kReferenceVariant = "ofst";

// The names of the variants that run on a GPU, or of those that run on the CPU.
std::vector<std::string> DistanceVariants(bool on_gpu);

// Why such a machine is not measured. Empty if it is. Counts that are not known may be absent.
std::string SkipReason(std::optional<std::int64_t> states, std::optional<std::int64_t> arcs,
                       bool cyclic_log, std::int64_t most_arcs);

}  // namespace benchwatch::jobs::distance
