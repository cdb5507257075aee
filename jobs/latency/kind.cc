#include "jobs/latency/kind.h"

namespace benchwatch::jobs::latency {
namespace {

// Raise this whenever the work or its timing changes: results then start a new series.
constexpr const char* kMethod = "1";

Sampling Defaults() { return {.sub_iterations = 50}; }

}  // namespace

JobKind Kind() {
  return {.name = "launch-latency",
          .summary = "Measure how long a GPU takes to run an empty kernel",
          .examples = {"--device 0"},
          .keys = WithSamplingKeys({}),
          .read = ReadSpec<LatencySpec>,
          .check_for_fleet = AlwaysFitsFleet};
}

LatencySpec::LatencySpec(const Settings& settings) : sampling(ReadSampling(settings, Defaults())) {}

std::vector<Step> LatencySpec::Steps(const Site& site) const {
  Measurement result{.key = {.benchmark = "launch-latency",
                             .params = {{"method", kMethod}},
                             .device = site.device.id},
                     .unit = "us",
                     .better = Better::kLower};
  AddSamplingParams(sampling, result.key.params, Defaults());
  return {{.results = {result}}};
}

}  // namespace benchwatch::jobs::latency
