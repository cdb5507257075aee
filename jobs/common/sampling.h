#pragma once

#include <optional>
#include <vector>

#include "core/job/job_kind.h"

namespace benchwatch::jobs {

// How a built-in job takes its samples.
struct Sampling {
  int warmups = 3;
  int iterations = 30;               // Each gives one sample.
  std::optional<Duration> duration;  // Sampling also ends after this long, with at least one.
  int sub_iterations = 1;            // Repeats of the work inside one timed iteration.
  bool always_validate = true;       // Otherwise only the last iteration is checked.
  std::vector<int> cpus;             // For the measuring threads. Empty: near their memory or GPU.
};

// `keys`, followed by those that ReadSampling reads.
std::vector<JobKey> WithSamplingKeys(std::vector<JobKey> keys);

Sampling ReadSampling(const Settings& settings, Sampling defaults = {});

// Adds the settings that change the work, and so the series, where they differ from `defaults`.
void AddSamplingParams(const Sampling& sampling, TextMap& params, const Sampling& defaults = {});

// Reads numbers and ranges such as "0-3,8". Empty if the key is absent.
std::vector<int> ReadNumberList(const Settings& settings, const std::string& key);

}  // namespace benchwatch::jobs
