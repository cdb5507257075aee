#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/following/settings.h"
#include "agent/kubernetes/settings.h"
#include "agent/sharing/policy.h"
#include "agent/watch/settings.h"
#include "core/config/settings.h"
#include "core/launch/launcher.h"
#include "core/rpc/address.h"
#include "jobs/job_entry.h"

namespace benchwatch::agent {

using jobs::JobEntry;
using jobs::Timing;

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
  std::optional<KubernetesSettings> kubernetes;
  std::uint64_t outbox_bytes = 256U << 20U;
  std::vector<JobEntry> jobs;  // Never empty: a file without jobs has the default ones.
  bool has_own_jobs = false;
  bool follows_fleet = true;
};

// Throws InputError.
AgentConfig ReadAgentConfig(const Settings& file, const JobKinds& kinds);

// For --check-config.
std::string DescribeConfig(const AgentConfig& config);

}  // namespace benchwatch::agent
