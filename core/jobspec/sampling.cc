#include "core/jobspec/sampling.h"

#include <fmt/core.h>

#include "core/base/cpus.h"
#include "core/base/text.h"

namespace benchwatch {

std::vector<JobKey> WithSamplingKeys(std::vector<JobKey> keys) {
  keys.insert(keys.end(), {{"iterations", "N", "Timed iterations, one sample each (30)"},
                           {"warmups", "N", "Untimed iterations before them (3)"},
                           {"sub_iterations", "N", "Repeats of the work inside each iteration (1)"},
                           {"cpus", "LIST", "CPUs for the measuring thread, such as 0-3,8"}});
  return keys;
}

Sampling ReadSampling(const Settings& settings) {
  Sampling sampling;
  sampling.warmups = settings.Integer("warmups", 0, 100'000).value_or(sampling.warmups);
  sampling.iterations = settings.Integer("iterations", 1, 100'000).value_or(sampling.iterations);
  sampling.sub_iterations =
      settings.Integer("sub_iterations", 1, 500).value_or(sampling.sub_iterations);
  if (settings.Has("cpus")) {
    const std::string text = Join(settings.List("cpus"), ",");
    const auto cpus = ParseCpuList(text);
    if (!cpus) {
      throw settings.Mistake("cpus", {.cause = fmt::format("cpus \"{}\" is not a CPU list", text),
                                      .remedy = "write numbers and ranges, such as \"0-3,8\""});
    }
    sampling.cpus = *cpus;
    for (const int cpu : *cpus) {
      sampling.cpus_text += fmt::format("{}{}", sampling.cpus_text.empty() ? "" : ",", cpu);
    }
  }
  return sampling;
}

void AddSamplingParams(const Sampling& sampling, TextMap& params) {
  if (sampling.sub_iterations != 1) {
    params["sub_iterations"] = std::to_string(sampling.sub_iterations);
  }
  if (!sampling.cpus.empty()) params["cpus"] = sampling.cpus_text;
}

}  // namespace benchwatch
