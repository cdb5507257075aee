#pragma once

// The machine's verdict as a condition of its Node, and as Events.

#include <optional>
#include <string>

#include "core/json/json.h"
#include "core/model/node.h"

namespace benchwatch::agent::kubernetes {

// The link problem of an agent that is stopping.
inline constexpr const char* kAgentStopped = "the agent has stopped";

struct Condition {
  std::string status;  // "True", "False" or "Unknown". Empty if the Node has no such condition.
  std::string reason;
  std::string message;

  bool operator==(const Condition&) const = default;
};

struct NodeEvent {
  std::string type;  // "Normal" or "Warning".
  std::string reason;
  std::string message;
};

Condition ReadCondition(const Json& node);

// A fault stands until the daemon says that it is over, whereas an all-clear needs a link.
Condition ConditionFor(const NodeState& verdict, const Condition& current);

// The patch that gives `node` the condition. Nothing if it has that, with a recent heartbeat.
std::optional<Json> ConditionPatch(const Json& node, const Condition& wanted, TimePoint now);

// Only a change in the incidents that are the machine's fault is an Event. A lost daemon is not,
// since every Node would report it.
std::optional<NodeEvent> EventForChange(const Condition& before, const Condition& after);

// The object has a name of its own, so that creating it twice makes one Event.
Json EventObject(const std::string& node, const NodeEvent& event, TimePoint now);

// "incidents #12, #15: " and the title of the first.
std::string DescribeIncidents(std::vector<HostProblem> problems);

}  // namespace benchwatch::agent::kubernetes
