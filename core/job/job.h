#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/job/job_kind.h"

namespace benchwatch {

inline constexpr Duration kDefaultJobTimeout = std::chrono::minutes(2);

// A job, checked as far as it can be without a device.
struct Job {
  std::string name;
  std::string kind;
  // The worker reads the job again from these two: the settings as the user gave them, and what
  // was taken from the files that they name. A list key holds the ShellLine of its items.
  TextMap settings;
  std::string snapshot;
  std::vector<JobKey> keys;  // The keys of `settings`, in the order in which the kind lists them.
  std::shared_ptr<const JobSpec> spec;

  [[nodiscard]] Claims claims() const { return spec->claims(); }
};

// These read the keys of the kind named `kind`, and ignore any others. They throw InputError.
Job ReadJob(const JobKinds& kinds, const std::string& name, const std::string& kind,
            const Settings& settings, std::string snapshot = "");
Job ReadJob(const JobKinds& kinds, const std::string& name, const std::string& kind,
            const TextMap& settings, std::string snapshot = "");

// A name for a job that was given none: its kind and its settings.
std::string DefaultName(const Job& job);

// The time that a step of `job` may take. `timeout` is that of the key "timeout" if `settings` has
// one, and must then exceed the job's length. Otherwise it is a default, and is added to that
// length.
Duration TimeoutFor(const Job& job, const Settings& settings, Duration timeout);

// Plans `job` for `site`, whose device must be usable. Throws InputError if it cannot run there.
std::vector<Step> Steps(const Job& job, const Site& site);

// The settings of `job` that make no difference at `site`. None if it cannot run there.
std::vector<std::string> UnusedSettings(const Job& job, const Site& site);

}  // namespace benchwatch
