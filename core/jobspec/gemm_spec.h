#pragma once

#include <optional>
#include <vector>

#include "core/jobspec/sampling.h"
#include "core/model/host.h"
#include "core/model/measurement.h"

namespace benchwatch {

enum class ElementType { kF32, kBf16 };

// C = A B for column-major matrices without padding: A is m by k, and B is k by n.
struct GemmShape {
  ElementType type = ElementType::kF32;
  int m = 0;
  int n = 0;
  int k = 0;
};

struct GemmSpec {
  GemmShape shape;
  Sampling sampling;
};

std::vector<JobKey> GemmKeys();
GemmSpec ReadGemmSpec(const Settings& settings);
bool RunsOn(const GemmSpec& spec, const Device& device);
Measurement BlankResult(const GemmSpec& spec);

// The floating-point operations of one product, if `key` is a built-in GEMM.
std::optional<double> GemmOperations(const SeriesKey& key);

}  // namespace benchwatch
