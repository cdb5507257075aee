#include "client/slurm/drain_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "core/base/text.h"

namespace benchwatch::client {
namespace {

constexpr std::string_view kReasonMark = "benchwatch: ";
constexpr std::size_t kLongestReasonTitle = 200;

// Slurm adds one of these signs to the state while a reboot is pending or under way.
bool AwaitsReboot(const SlurmNode& node) {
  return node.state.find_first_of("@^") != std::string::npos;
}

bool IsInService(const SlurmNode& node) {
  for (const char* state : {"dr", "down", "fail", "inval", "boot"}) {
    if (node.state.starts_with(state)) return false;
  }
  return node.reason.empty();
}

std::string ReasonFor(const std::vector<HostProblem>& causes) {
  std::string title = Shortened(Printable(causes.front().title), kLongestReasonTitle);
  // scontrol drops a quotation mark at the end, so the reason would never look current.
  std::ranges::replace(title, '"', '\'');
  std::string reason = fmt::format("{}#{} {}", kReasonMark, causes.front().incident, Trim(title));
  for (std::size_t i = 1; i < causes.size(); ++i) {
    reason += fmt::format("{}#{}", i == 1 ? "; also " : ", ", causes[i].incident);
  }
  return reason;
}

std::optional<OwnDrain> OwnDrainOf(const SlurmNode& node) {
  if (!IsDrainedByUs(node)) return std::nullopt;
  const std::string rest = node.reason.substr(kReasonMark.size());
  if (!rest.starts_with('#')) return OwnDrain();
  return OwnDrain{ParseInteger(rest.substr(1, rest.find(' ') - 1))};
}

}  // namespace

DrainPlan PlanDrain(const NodeState& agent, const SlurmNode& node) {
  DrainPlan plan{.history = agent.drains};
  const bool is_ours = IsDrainedByUs(node);
  if (AwaitsReboot(node) || (!is_ours && !IsInService(node))) return plan;

  const DrainDecision decision = DecideDrain(agent, OwnDrainOf(node));
  plan.history = decision.history;
  if (!decision.causes) return plan;
  const std::vector<HostProblem>& causes = *decision.causes;
  if (causes.empty()) {
    if (is_ours) plan.step = DrainPlan::Step::kUndrain;
    return plan;
  }
  plan.reason = ReasonFor(causes);
  if (plan.reason != node.reason) {
    plan.step = is_ours ? DrainPlan::Step::kChangeReason : DrainPlan::Step::kDrain;
  }
  return plan;
}

bool IsDrainedByUs(const SlurmNode& node) {
  return node.state.starts_with("dr") && node.reason.starts_with(kReasonMark);
}

}  // namespace benchwatch::client
