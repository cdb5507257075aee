#include "agent/kubernetes/module/tainter.h"

#include <fmt/core.h>

#include "core/base/backoff.h"
#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/model/fleet/drain_rules.h"

namespace benchwatch::agent::kubernetes {
namespace {

// A Node that waits for room counts less and less often, down to once in this many intervals.
constexpr int kMostIntervalsBetweenCounts = 15;

}  // namespace

std::optional<NodeEvent> Tainter::Update(Json node, const NodeState& verdict,
                                         const std::stop_token& stop) {
  const bool was_tainted = ReadTaintMarks(node).taint.has_value();
  if (!settings_.taint && !was_tainted) {
    RemoveLabel(node);
    return std::nullopt;
  }
  const TaintMarks wanted = settings_.taint ? PlanTaint(verdict, node) : PlanWithTaintingOff(node);
  if (wanted.taint && !was_tainted) {
    TaintMarks untainted{.label = kTaintLabelClear};
    untainted.history.resumed = wanted.history.resumed;
    if (!ClaimRoom(node, untainted, stop)) return std::nullopt;
  }
  Write(node, wanted);
  problem_.clear();
  refusals_ = 0;
  next_count_ = {};
  if (wanted.taint.has_value() == was_tainted) return std::nullopt;
  if (!wanted.taint) {
    return NodeEvent{"Normal", "BenchwatchUntainted",
                     fmt::format("removed the taint {}", kTaintKey)};
  }
  return NodeEvent{"Warning", "BenchwatchTainted",
                   fmt::format("added the taint {} for incident #{}", kTaintKey, *wanted.taint)};
}

// A label that is left would count in the limit of the other Nodes. The right to patch Nodes is
// often taken away together with tainting, so a refusal is neither reported nor tried again.
void Tainter::RemoveLabel(Json& node) {
  if (!may_remove_label_) return;
  try {
    Write(node, PlanWithTaintingOff(node));
  } catch (const ApiForbidden&) {
    may_remove_label_ = false;
  }
}

// No write spans several Nodes, so each first claims its place with the label, then counts the
// claims, and withdraws its own if there are too many. The last one to count sees every claim that
// is kept, so the taints never pass the limit, even for a moment.
bool Tainter::ClaimRoom(Json& node, const TaintMarks& untainted, const std::stop_token& stop) {
  // This records a person's decision, and withdraws a claim that a crash has left.
  Write(node, untainted);
  if (std::chrono::steady_clock::now() < next_count_) return false;

  const std::size_t nodes = api_.CountNodes(kTaintLabel);
  const std::size_t most = MostDrained(nodes, settings_.taint_limit_percent);
  bool has_room = CountClaims() < most;
  if (has_room && most < nodes) {
    SleepFor(RandomDrainDelay(nodes), stop);
    has_room = CountClaims() < most;
  }
  if (has_room) {
    TaintMarks claimed = untainted;
    claimed.label = kTaintLabelSet;
    Write(node, claimed);
    if (CountClaims() <= most) return true;
    Write(node, untainted);
  }
  next_count_ =
      std::chrono::steady_clock::now() + Backoff(++refusals_, settings_.interval / 2,
                                                 kMostIntervalsBetweenCounts * settings_.interval);
  problem_ = fmt::format(
      "the Node is faulty but not tainted, since benchwatch may taint only {} of {}; cordon it by "
      "hand, or raise taint_limit",
      most, Count(static_cast<std::int64_t>(nodes), "node"));
  return false;
}

std::size_t Tainter::CountClaims() {
  return api_.CountNodes(fmt::format("{}={}", kTaintLabel, kTaintLabelSet));
}

void Tainter::Write(Json& node, const TaintMarks& marks) {
  if (marks != ReadTaintMarks(node)) node = api_.PatchNode(TaintPatch(node, marks));
}

}  // namespace benchwatch::agent::kubernetes
