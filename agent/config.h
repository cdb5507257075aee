#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/following/settings.h"
#include "agent/sharing/policy.h"
#include "agent/watch/settings.h"
#include "core/config/settings.h"
#include "core/launch/launcher.h"
#include "core/rpc/address.h"

namespace benchwatch::agent {

// When a job runs.
struct Timing {
  Duration interval = std::chrono::hours(1);
  std::optional<Duration> jitter;  // A run comes up to this much early or late. Absent: a tenth.
  Duration timeout = kDefaultJobTimeout;
  // A new job's first runs come sooner, so that it has a baseline sooner.
  int learning_runs = 0;
  Duration learning_interval = std::chrono::minutes(1);
  // The first run is not at once, but at some time within the first interval.
  bool spreads_first_run = false;
};

struct JobEntry {
  std::optional<Job> job;            // Absent for the standard suite and the deep checks.
  std::vector<std::string> devices;  // Empty for the job's default.
  Timing timing;
  // If either is given, the entry is only for such GPUs, and for no machine without one.
  std::string backend;
  std::string model;  // A shell pattern.
  bool is_deep_checks = false;
};

// docs/reference/configuration.md describes the file.
struct AgentConfig {
  std::string host;
  std::optional<Address> server;
  std::vector<std::string> ignored_gpus;  // Ids and PCI addresses.
  TextMap labels;
  std::string fabric_address;  // At which partners reach this machine. Empty if it is not given.
  SharingPolicy sharing;
  WatchSettings watch;
  BuildSettings builds;
  std::uint64_t outbox_bytes = 256U << 20U;
  std::vector<JobEntry> jobs;  // Never empty.
};

// Throws InputError.
AgentConfig ReadAgentConfig(const Settings& file, const JobKinds& kinds);

// For --check-config.
std::string DescribeConfig(const AgentConfig& config);

}  // namespace benchwatch::agent
