#include "daemon/queries/deviations.h"

#include <fmt/core.h>

#include <map>
#include <string>
#include <utility>

#include "core/os/environment.h"
#include "daemon/store/fleet/agent_queries.h"
#include "daemon/store/selection.h"

namespace benchwatch::daemon {
namespace {

// Empty if the agent is of the daemon's release, or has not said.
std::string VersionDeviation(const AgentSetup& agent) {
  if (agent.version.empty()) return "";
  if (agent.version != Version()) {
    return fmt::format("the agent is version {}, and the daemon {}", agent.version, Version());
  }
  return agent.suite ? "" : "the agent is from an earlier release than the daemon";
}

std::vector<std::string> SuiteDeviations(const AgentSetup& agent, const FleetSuite& suite) {
  const std::string digest = DigestOf(SuiteFor(suite, agent.host, agent.labels));
  const std::optional<SuiteState>& state = agent.suite;
  if (digest.empty() && (!state || state->digest.empty())) return {};
  if (!state) return {"the agent is too old to follow the fleet's suite"};
  if (!state->follows) {
    return {state->has_own_jobs ? "it runs its own jobs, and not the fleet's"
                                : "its config has follow_fleet = false"};
  }
  if (state->digest != digest) return {"it has not yet taken the latest change of the suite"};
  std::vector<std::string> ways;
  if (state->has_own_jobs) ways.emplace_back("it runs its own jobs beside the fleet's");
  for (const std::string& job : state->left_out) ways.push_back("it leaves out " + job);
  return ways;
}

}  // namespace

std::vector<Deviation> FindDeviations(Store& store, const FleetSuite& suite,
                                      const SeriesFilter& filter) {
  Selection selection = store.Open<SelectionQueries>().Select(filter.selector);
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> hosts;
  for (const AgentSetup& agent : store.Open<AgentQueries>().Setups(filter.host)) {
    if (!selection.HasHost(agent.host)) continue;
    for (const std::string& what : SuiteDeviations(agent, suite)) {
      hosts[{"suite", what}].push_back(agent.host);
    }
    const std::string version = VersionDeviation(agent);
    if (!version.empty()) hosts[{"version", version}].push_back(agent.host);
  }
  std::vector<Deviation> deviations;
  deviations.reserve(hosts.size());
  for (auto& [way, names] : hosts) deviations.push_back({way.first, way.second, std::move(names)});
  return deviations;
}

}  // namespace benchwatch::daemon
