#pragma once

#include <string>
#include <vector>

#include "core/base/settings.h"
#include "core/model/series.h"

namespace benchwatch {

// How a built-in job takes its samples.
struct Sampling {
  int warmups = 3;
  int iterations = 30;     // Each gives one sample.
  int sub_iterations = 1;  // Repeats of the work inside one timed iteration.
  std::vector<int> cpus;   // Where the measuring thread may run. Empty: near its memory or GPU.
  std::string cpus_text;
};

// A setting of a job kind: a key in the agent's config, and a flag of `benchwatch run`.
struct JobKey {
  std::string name;
  std::string value;  // What the help calls its value.
  std::string help;
};

// `keys`, followed by those that ReadSampling reads.
std::vector<JobKey> WithSamplingKeys(std::vector<JobKey> keys);

Sampling ReadSampling(const Settings& settings);

// Adds the settings that change the work, and so the series, unless they have their defaults.
void AddSamplingParams(const Sampling& sampling, TextMap& params);

}  // namespace benchwatch
