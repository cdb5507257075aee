#include "core/model/fleet/drain_rules.h"

#include <algorithm>
#include <cmath>

#include "core/base/random.h"

namespace benchwatch {
namespace {

// A mute prevents a drain but does not end one, since silencing a known fault must not send users'
// jobs back to it.
std::vector<HostProblem> FindDrainCauses(std::vector<HostProblem> problems,
                                         const DrainHistory& history,
                                         const std::optional<OwnDrain>& drain) {
  std::erase_if(problems, [&](const HostProblem& problem) {
    // The scheduler also shows a drain that the history has no record of.
    const bool is_drained = std::ranges::count(history.drained, problem.incident) > 0 ||
                            (drain && drain->incident == problem.incident);
    return !problem.machine_at_fault || (problem.muted && !is_drained) ||
           std::ranges::count(history.resumed, problem.incident) > 0;
  });
  std::ranges::sort(problems, {}, &HostProblem::incident);
  return problems;
}

}  // namespace

DrainDecision DecideDrain(const NodeState& agent, const std::optional<OwnDrain>& drain) {
  DrainDecision decision{.history = agent.drains};
  DrainHistory& history = decision.history;
  if (!drain) {
    // We clear `drained` when we undrain the node, so whatever is left there was overruled.
    history.resumed.insert(history.resumed.end(), history.drained.begin(), history.drained.end());
    std::ranges::sort(history.resumed);
    history.drained.clear();
  }
  std::vector<HostProblem> causes = FindDrainCauses(agent.problems, history, drain);
  // Without a link to the daemon, the agent may not have heard of a new incident.
  if (causes.empty() && !agent.link_problem.empty()) return decision;

  history.drained.clear();
  for (const HostProblem& cause : causes) history.drained.push_back(cause.incident);
  decision.causes = std::move(causes);
  return decision;
}

DrainHistory WithoutClosedIncidents(DrainHistory history, const std::vector<HostProblem>& open) {
  const auto is_over = [&open](std::int64_t incident) {
    return std::ranges::count(open, incident, &HostProblem::incident) == 0;
  };
  std::erase_if(history.drained, is_over);
  std::erase_if(history.resumed, is_over);
  return history;
}

std::size_t MostDrained(std::size_t nodes, double percent) {
  return static_cast<std::size_t>(std::ceil(static_cast<double>(nodes) * percent / 100));
}

Duration RandomDrainDelay(std::size_t nodes) {
  const std::chrono::duration<double> longest(std::min(1 + static_cast<double>(nodes) / 100, 10.0));
  return std::chrono::ceil<Duration>(longest * RandomFraction());
}

}  // namespace benchwatch
