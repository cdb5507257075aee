#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/jobspec/command_spec.h"
#include "core/jobspec/distance_spec.h"
#include "core/jobspec/gemm_spec.h"
#include "core/jobspec/latency_spec.h"
#include "core/jobspec/transfer_spec.h"

namespace benchwatch {

// A job, checked as far as it can be without a device.
struct Job {
  std::string name;
  std::string kind;
  // The worker reads the job again from these two: the settings as the user gave them, and what
  // was taken from the files that they name. A list key holds the ShellLine of its items.
  TextMap settings;
  std::string snapshot;
  std::variant<TransferSpec, GemmSpec, LatencySpec, DistanceSpec, CommandSpec> work;
};

struct JobKind {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;
  std::vector<JobKey> keys;
  bool has_argument;  // The first key is the argument of `benchwatch run KIND`.
  decltype(Job::work) (*read)(const Settings&, std::string& snapshot);
};

std::vector<JobKind> JobKinds();

// These read the keys of `kind`, and ignore any others. They throw InputError.
Job ReadJob(const std::string& name, const std::string& kind, const Settings& settings,
            std::string snapshot = "");
Job ReadJob(const std::string& name, const std::string& kind, const TextMap& settings,
            std::string snapshot = "");

// A name for a job that was given none: its kind and its settings.
std::string DefaultName(const Job& job);

DeviceUse DeviceUseOf(const Job& job);

// What `job` comes to at `site`, whose device must be usable. Throws InputError if it cannot run
// there.
std::vector<Step> Steps(const Job& job, const Site& site);

// The settings of `job` that make no difference at `site`. None if it cannot run there.
std::vector<std::string> UnusedSettings(const Job& job, const Site& site);

}  // namespace benchwatch
