#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/jobspec/gemm_spec.h"
#include "core/jobspec/transfer_spec.h"

namespace benchwatch {

// A job, checked as far as it can be without a device.
struct Job {
  std::string name;
  std::string kind;
  TextMap settings;  // As the user gave them. The worker reads them again.
  std::variant<TransferSpec, GemmSpec> work;
};

struct JobKind {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;
  std::vector<JobKey> keys;  // The first is the argument of `benchwatch run KIND`.
  decltype(Job::work) (*read)(const Settings&);
};

std::vector<JobKind> JobKinds();

// Reads the keys of `kind` from `settings`, and ignores any others. Throws InputError.
Job ReadJob(const std::string& name, const std::string& kind, const Settings& settings);
Job ReadJob(const std::string& name, const std::string& kind, const TextMap& settings);

// A name for a job that was given none: its kind and its settings.
std::string DefaultName(const Job& job);

bool RunsOn(const Job& job, const Device& device);

// The results that `job` will give on `device`, in order, before any has been measured.
std::vector<Measurement> BlankResults(const Job& job, const Device& device);

}  // namespace benchwatch
