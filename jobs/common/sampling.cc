#include "jobs/common/sampling.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "core/os/cpus.h"

namespace benchwatch::jobs {
namespace {

constexpr int kMostIterations = 100'000;
constexpr int kMostSeconds = 86'400;

}  // namespace

std::vector<JobKey> WithSamplingKeys(std::vector<JobKey> keys) {
  keys.insert(keys.end(),
              {{"iterations", "N", "Timed iterations, one sample each; -N means N seconds"},
               {"seconds", "N", "Stop taking samples after this long"},
               {"warmups", "N", "Untimed iterations before them"},
               {"sub_iterations", "N", "Repeats of the work inside each iteration"},
               {"cpus", "LIST", "CPUs for the measuring threads, such as 0-3,8"}});
  return keys;
}

Sampling ReadSampling(const Settings& settings, Sampling defaults) {
  Sampling sampling = std::move(defaults);
  sampling.warmups = settings.Integer("warmups", 0, kMostIterations).value_or(sampling.warmups);
  sampling.sub_iterations =
      settings.Integer("sub_iterations", 1, 1'000'000).value_or(sampling.sub_iterations);

  std::optional<double> seconds = settings.Number("seconds", 0.001, kMostSeconds);
  const auto iterations = settings.Integer("iterations", -kMostSeconds, kMostIterations);
  if (iterations == 0 || (iterations.value_or(0) < 0 && seconds)) {
    throw settings.Mistake("iterations", {iterations == 0 ? "0 iterations would never end"
                                                          : "the seconds are given twice",
                                          "give a positive number of iterations"});
  }
  if (iterations.value_or(0) < 0) seconds = -*iterations;
  if (seconds) {
    if (!sampling.duration) sampling.iterations = kMostIterations;
    sampling.duration = std::chrono::round<Duration>(std::chrono::duration<double>(*seconds));
  }
  if (iterations > 0) sampling.iterations = *iterations;

  sampling.cpus = ReadNumberList(settings, "cpus");
  return sampling;
}

void AddSamplingParams(const Sampling& sampling, TextMap& params, const Sampling& defaults) {
  if (sampling.sub_iterations != defaults.sub_iterations) {
    params["sub_iterations"] = std::to_string(sampling.sub_iterations);
  }
  // Checking between iterations changes what is in the caches.
  if (!sampling.always_validate) params["always_validate"] = "0";
  if (!sampling.cpus.empty()) params["cpus"] = FormatCpuList(sampling.cpus);
}

std::vector<int> ReadNumberList(const Settings& settings, const std::string& key) {
  if (!settings.Has(key)) return {};
  const std::string text = Join(settings.List(key), ",");
  if (const auto numbers = ParseCpuList(text)) return *numbers;
  throw settings.Mistake(key,
                         {fmt::format("{} \"{}\" is not a list of numbers below 1024", key, text),
                          "write numbers and ranges, such as \"0-3,8\""});
}

}  // namespace benchwatch::jobs
