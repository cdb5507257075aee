#include "core/jobspec/gemm_spec.h"

#include <fmt/core.h>

#include "core/base/text.h"

namespace benchwatch {
namespace {

// Raise this whenever the work or its timing changes: results then start a new series.
constexpr const char* kMethod = "1";

constexpr int kLongestSide = 1 << 19;

}  // namespace

std::vector<JobKey> GemmKeys() {
  return WithSamplingKeys({{"geometry", "GEOMETRY", "MxNxK, or one number for square matrices"},
                           {"type", "TYPE", "f32, or on a GPU also bf16 (f32)"}});
}

GemmSpec ReadGemmSpec(const Settings& settings) {
  const std::string geometry = settings.RequiredText("geometry", "4096x4096x4096");
  std::vector<int> sides;
  for (const std::string& piece : Split(Lower(geometry), "x")) {
    const std::int64_t side = ParseInteger(piece).value_or(0);
    sides.push_back(side >= 1 && side <= kLongestSide ? static_cast<int>(side) : 0);
  }
  if (sides.size() == 1) sides.assign(3, sides.front());
  if (sides.size() != 3 || sides[0] == 0 || sides[1] == 0 || sides[2] == 0) {
    throw settings.Mistake("geometry",
                           {.cause = fmt::format("\"{}\" is not a GEMM geometry", geometry),
                            .remedy = fmt::format("write MxNxK with sizes from 1 to {}, such as "
                                                  "4096x4096x1024",
                                                  kLongestSide)});
  }
  const bool is_bf16 = settings.Choice("type", {"f32", "bf16"}) == "bf16";
  return {.shape = {is_bf16 ? ElementType::kBf16 : ElementType::kF32, sides[0], sides[1], sides[2]},
          .sampling = ReadSampling(settings)};
}

bool RunsOn(const GemmSpec& spec, const Device& device) {
  return device.is_gpu() || spec.shape.type == ElementType::kF32;
}

Measurement BlankResult(const GemmSpec& spec) {
  const GemmShape& shape = spec.shape;
  Measurement result{.key = {.benchmark = "gemm",
                             .params = {{"method", kMethod},
                                        {"type", shape.type == ElementType::kF32 ? "f32" : "bf16"},
                                        {"m", std::to_string(shape.m)},
                                        {"n", std::to_string(shape.n)},
                                        {"k", std::to_string(shape.k)}}},
                     .unit = "us",
                     .better = Better::kLower};
  AddSamplingParams(spec.sampling, result.key.params);
  return result;
}

std::optional<double> GemmOperations(const SeriesKey& key) {
  if (key.benchmark != "gemm" || !key.params.contains("method")) return std::nullopt;
  double operations = 2;
  for (const char* side : {"m", "n", "k"}) {
    const auto found = key.params.find(side);
    const auto length = found == key.params.end() ? std::nullopt : ParseNumber(found->second);
    if (!length) return std::nullopt;
    operations *= *length;
  }
  return operations;
}

}  // namespace benchwatch
