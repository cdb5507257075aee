#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/model/selection/selector.h"

namespace benchwatch {

// A [[job]] table of the daemon's file.
struct FleetJob {
  Selector selector;                            // Of hosts and labels.
  std::map<std::string, std::string> settings;  // Its other keys, with commas in a list.

  bool operator==(const FleetJob&) const = default;
};

// The jobs and the schedule that the daemon's file gives to the fleet. Every agent gets all of it,
// and picks its own part, so that a change of its labels needs no daemon.
struct FleetSuite {
  static constexpr std::size_t kMostJobs = 200;

  std::map<std::string, std::string> schedule;
  std::vector<FleetJob> jobs;

  [[nodiscard]] bool empty() const { return schedule.empty() && jobs.empty(); }
  bool operator==(const FleetSuite&) const = default;
};

// The schedule, and the jobs that select this host, without their selectors.
FleetSuite SuiteFor(const FleetSuite& suite, const std::string& host,
                    const std::map<std::string, std::string>& labels);

// Short text that differs between suites whose settings differ. Empty for an empty suite.
std::string DigestOf(const FleetSuite& suite);

// What an agent has made of the suite.
struct SuiteState {
  bool follows = false;
  bool has_own_jobs = false;
  std::string digest;                 // Of its part of the suite that it last got.
  std::vector<std::string> left_out;  // Each names a job, and says why.

  bool operator==(const SuiteState&) const = default;
};

// One way in which some machines differ from the fleet.
struct Deviation {
  std::string topic;  // "suite" or "version".
  std::string what;
  std::vector<std::string> hosts;

  bool operator==(const Deviation&) const = default;
};

}  // namespace benchwatch
