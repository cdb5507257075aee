#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/jobspec/sampling.h"

namespace benchwatch {

// Shortest distances over OpenFst machines: the reference, and our variants of it.
struct DistanceSpec {
  struct Machine {
    std::string name;
    std::string path;
    std::string skip_reason;  // Known from its table, without loading it.
  };

  std::vector<Machine> machines;
  std::int64_t most_arcs = 100'000;
  Sampling sampling;
};

inline constexpr const char* kReferenceVariant = "ofst";

// Those that run on the CPU, or on a GPU.
std::vector<std::string> DistanceVariants(bool on_gpu);

// Why such a machine is not measured. Empty if it is. Counts that are not known may be absent.
std::string SkipReason(std::optional<std::int64_t> states, std::optional<std::int64_t> arcs,
                       bool cyclic_log, std::int64_t most_arcs);

std::vector<JobKey> DistanceKeys();

// `snapshot` keeps the list of machines, so that the worker runs what was listed.
DistanceSpec ReadDistanceSpec(const Settings& settings, std::string& snapshot);

inline DeviceUse DeviceUseOf(const DistanceSpec& /*spec*/) { return DeviceUse::kAll; }

// One for each machine, with a result for each of the device's variants.
std::vector<Step> Steps(const DistanceSpec& spec, const Site& site);

}  // namespace benchwatch
