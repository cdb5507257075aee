#pragma once

// The rules of draining, as a taint. All that they must remember is on the Node, and changes in one
// write with the taint. So no crash or lost disk can make our change look like a person's.

#include <cstdint>
#include <optional>
#include <string>

#include "core/json/json.h"
#include "core/model/node.h"

namespace benchwatch::agent::kubernetes {

inline constexpr const char* kTaintKey = "benchwatch/fault";
// Each Node whose agent may taint it has this label, so that the limit can be counted.
inline constexpr const char* kTaintLabel = "benchwatch/taint";
inline constexpr const char* kTaintLabelSet = "set";  // It is tainted, or is about to be.
inline constexpr const char* kTaintLabelClear = "clear";

// What we have written on a Node.
struct TaintMarks {
  std::optional<std::int64_t> taint;  // The incident that our taint names.
  DrainHistory history;
  std::string label;

  bool operator==(const TaintMarks&) const = default;
};

TaintMarks ReadTaintMarks(const Json& node);

// The marks that `node` should have. This ignores the limit on tainted nodes.
TaintMarks PlanTaint(const NodeState& verdict, const Json& node);

// The marks that `node` should have once tainting is turned off. Only a person's decisions remain.
TaintMarks PlanWithTaintingOff(const Json& node);

// The patch that gives `node` the marks, keeps all other taints, and fails if the Node has changed.
Json TaintPatch(const Json& node, const TaintMarks& marks);

}  // namespace benchwatch::agent::kubernetes
