#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/agent_state.h"
#include "agent/config.h"
#include "core/model/fleet/fleet_suite.h"

namespace benchwatch::agent {

// Works out this machine's jobs from its own config and the fleet's suite. The suite is kept across
// restarts. Nothing in it is trusted: a job that names a command, a path or an address is left out.
class FleetJobs {
 public:
  // `state` must outlive this.
  FleetJobs(AgentState& state, JobKinds kinds, Log log);

  // Takes the agent's own config. Call this first, and at each reload.
  void Configure(const AgentConfig& own);

  // Takes the suite that the daemon has sent. Returns whether jobs() and state() have changed.
  bool Update(const FleetSuite& suite);

  // Whether the agent follows the fleet, and has never heard what that runs.
  [[nodiscard]] bool awaits_suite() const { return own_.follows_fleet && !suite_; }

  // Never empty.
  [[nodiscard]] const std::vector<JobEntry>& jobs() const { return jobs_; }
  [[nodiscard]] const SuiteState& state() const { return suite_state_; }

 private:
  [[nodiscard]] FleetSuite OwnPart() const;
  void Combine();
  std::vector<JobEntry> ReadEntries(const FleetSuite& part);
  void LeaveOut(const std::string& what, const std::string& why);

  AgentState& state_;
  JobKinds kinds_;
  Log log_;
  AgentConfig own_;
  std::optional<FleetSuite> suite_;
  std::vector<JobEntry> jobs_;
  SuiteState suite_state_;
};

}  // namespace benchwatch::agent
