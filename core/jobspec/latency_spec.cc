#include "core/jobspec/latency_spec.h"

namespace benchwatch {
namespace {

// Raise this whenever the work or its timing changes: results then start a new series.
constexpr const char* kMethod = "1";

Sampling Defaults() { return {.sub_iterations = 50}; }

}  // namespace

std::vector<JobKey> LatencyKeys() { return WithSamplingKeys({}); }

LatencySpec ReadLatencySpec(const Settings& settings, std::string& /*snapshot*/) {
  return {ReadSampling(settings, Defaults())};
}

std::vector<Step> Steps(const LatencySpec& spec, const Site& site) {
  Measurement blank{.key = {.benchmark = "launch-latency",
                            .params = {{"method", kMethod}},
                            .device = site.device.id},
                    .unit = "us",
                    .better = Better::kLower};
  AddSamplingParams(spec.sampling, blank.key.params, Defaults());
  return {{.results = {blank}}};
}

}  // namespace benchwatch
