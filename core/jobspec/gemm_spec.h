#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/jobspec/device_terms.h"
#include "core/jobspec/sampling.h"

namespace benchwatch {

struct GemmSpec {
  GemmShape shape;
  bool portable = false;  // Our own kernel, even where there is a library.
  std::string place;
  Sampling sampling;
};

std::vector<JobKey> GemmKeys();
GemmSpec ReadGemmSpec(const Settings& settings, std::string& snapshot);
inline DeviceUse DeviceUseOf(const GemmSpec& /*spec*/) { return DeviceUse::kGpusOrElseCpu; }
std::vector<Step> Steps(const GemmSpec& spec, const Site& site);

// The floating-point operations of one product, if `key` is a built-in GEMM.
std::optional<double> GemmOperations(const SeriesKey& key);

}  // namespace benchwatch
