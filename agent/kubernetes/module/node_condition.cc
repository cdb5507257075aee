#include "agent/kubernetes/module/node_condition.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/base/time_text.h"

namespace benchwatch::agent::kubernetes {
namespace {

constexpr const char* kConditionType = "BenchwatchFault";
// As often as the kubelet renews its own conditions. An older one shows that the agent has died.
constexpr Duration kConditionHeartbeat = std::chrono::minutes(5);
constexpr std::size_t kLongestConditionText = 400;
// Kubernetes allows 253 bytes, and a dot and a random id follow.
constexpr std::size_t kLongestEventNameStart = 200;

std::string KubernetesTime(TimePoint time) { return FormatUtc("%Y-%m-%dT%H:%M:%SZ", time); }

std::string ConditionText(const std::string& text) {
  return Shortened(Printable(text), kLongestConditionText);
}

Json FindCondition(const Json& node) {
  for (const Json& condition : node["status"]["conditions"].Items()) {
    if (condition["type"].AsText() == kConditionType) return condition;
  }
  return {};
}

// The part of the message before the title. Empty unless the machine is at fault.
std::string FaultsIn(const Condition& condition) {
  return condition.status == "True" ? condition.message.substr(0, condition.message.find(':')) : "";
}

}  // namespace

std::string DescribeIncidents(std::vector<HostProblem> problems) {
  std::ranges::sort(problems, {}, &HostProblem::incident);
  std::vector<std::string> ids;
  ids.reserve(problems.size());
  for (const HostProblem& problem : problems) ids.push_back(fmt::format("#{}", problem.incident));
  return fmt::format("incident{} {}: {}", ids.size() > 1 ? "s" : "", ConditionText(Join(ids, ", ")),
                     ConditionText(problems.at(0).title));
}

Condition ReadCondition(const Json& node) {
  const Json found = FindCondition(node);
  return {found["status"].AsText(), found["reason"].AsText(), found["message"].AsText()};
}

Condition ConditionFor(const NodeState& verdict, const Condition& current) {
  if (!verdict.has_verdict && current.status == "True") return current;
  std::vector<HostProblem> faults = verdict.problems;
  std::erase_if(faults, [](const HostProblem& problem) { return !problem.machine_at_fault; });
  if (!faults.empty()) {
    const bool muted = std::ranges::all_of(faults, &HostProblem::muted);
    return {"True", muted ? "MutedMachineFault" : "MachineFault", DescribeIncidents(faults)};
  }
  if (verdict.link_problem == kAgentStopped) return {"Unknown", "AgentStopped", kAgentStopped};
  if (!verdict.link_problem.empty()) {
    return {"Unknown", "NoDaemon",
            "the agent has no link to the daemon: " + ConditionText(verdict.link_problem)};
  }
  if (!verdict.has_verdict) return {"Unknown", "NoDaemon", "the daemon has given no verdict yet"};
  if (verdict.problems.empty()) return {"False", "NoIncident", "no incident is open"};
  return {"False", "CauseElsewhere",
          "the machine is not the likely cause of " + DescribeIncidents(verdict.problems)};
}

std::optional<Json> ConditionPatch(const Json& node, const Condition& wanted, TimePoint now) {
  const Json found = FindCondition(node);
  const Condition current = ReadCondition(node);
  const auto heartbeat = ParseTime(found["lastHeartbeatTime"].AsText());
  if (wanted == current && heartbeat && std::chrono::abs(now - *heartbeat) < kConditionHeartbeat) {
    return std::nullopt;
  }
  Json condition = Json::Object({{"type", kConditionType},
                                 {"status", wanted.status},
                                 {"reason", wanted.reason},
                                 {"message", wanted.message},
                                 {"lastHeartbeatTime", KubernetesTime(now)}});
  if (wanted.status != current.status) condition.Set("lastTransitionTime", KubernetesTime(now));
  Json conditions = Json::Array();
  conditions.Append(condition);
  return Json::Object(
      {{"metadata", Json::Object({{"resourceVersion", node["metadata"]["resourceVersion"]}})},
       {"status", Json::Object({{"conditions", conditions}})}});
}

std::optional<NodeEvent> EventForChange(const Condition& before, const Condition& after) {
  if (FaultsIn(before) == FaultsIn(after)) return std::nullopt;
  if (after.status == "True") return NodeEvent{"Warning", "BenchwatchFault", after.message};
  return NodeEvent{"Normal", "BenchwatchFaultCleared",
                   "the machine is no longer at fault for " + FaultsIn(before)};
}

Json EventObject(const std::string& node, const NodeEvent& event, TimePoint now) {
  const std::string name = node.size() > kLongestEventNameStart ? "benchwatch" : node;
  // The kubelet gives a Node's name as its uid, and `kubectl describe node` looks for that.
  return Json::Object(
      {{"apiVersion", "v1"},
       {"kind", "Event"},
       {"metadata", Json::Object({{"name", name + "." + RandomId()}})},
       {"involvedObject", Json::Object({{"kind", "Node"}, {"name", node}, {"uid", node}})},
       {"source", Json::Object({{"component", "benchwatch-agent"}, {"host", node}})},
       {"type", event.type},
       {"reason", event.reason},
       {"message", event.message},
       {"count", 1},
       {"firstTimestamp", KubernetesTime(now)},
       {"lastTimestamp", KubernetesTime(now)}});
}

}  // namespace benchwatch::agent::kubernetes
