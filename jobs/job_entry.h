#pragma once

// The [schedule] and [[job]] tables, which agents' files and the daemon's file share.

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/job/job.h"

namespace benchwatch::jobs {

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

// The four functions below throw InputError.

// The setting `key` as the name of a host or a job, or "" if it is absent.
std::string ReadName(const Settings& table, const std::string& key);

Timing ReadSchedule(const Settings& table);

// `other_keys` are those that the caller reads from the table.
JobEntry ReadJobEntry(const Settings& table, const Timing& defaults, const JobKinds& kinds,
                      std::vector<std::string> other_keys = {});

// Adds the name of `entry`, which was read from `table`, to `names`, where it must be new.
void ClaimName(const JobEntry& entry, const Settings& table, std::set<std::string>& names);

// No two entries of one machine have the same name.
std::string NameOfEntry(const JobEntry& entry);

// What a machine runs if it is given no job: the standard suite and the deep checks.
std::vector<JobEntry> DefaultEntries(const Timing& defaults);

// One printable line for --check-config.
std::string DescribeEntry(const JobEntry& entry);

}  // namespace benchwatch::jobs
