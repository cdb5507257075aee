#include "agent/kubernetes/module/taint_rules.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/model/fleet/drain_rules.h"

namespace benchwatch::agent::kubernetes {
namespace {

constexpr const char* kTaintEffect = "NoSchedule";
constexpr std::string_view kTaintValueStart = "incident-";
constexpr const char* kTaintedAnnotation = "benchwatch/tainted-for";
constexpr const char* kUntaintedAnnotation = "benchwatch/untainted-for";

// A Node can have only one taint with a given key and effect.
bool HasOurKeyAndEffect(const Json& taint) {
  return taint["key"].AsText() == kTaintKey && taint["effect"].AsText() == kTaintEffect;
}

// Nothing unless the taint is ours. One to which a person has given another value is theirs.
std::optional<std::int64_t> IncidentOfTaint(const Json& taint) {
  const std::string value = taint["value"].AsText();
  if (!HasOurKeyAndEffect(taint) || !value.starts_with(kTaintValueStart)) return std::nullopt;
  return ParseInteger(value.substr(kTaintValueStart.size()));
}

std::vector<std::int64_t> ReadIncidentList(const Json& annotation) {
  std::vector<std::int64_t> incidents;
  for (const std::string& word : Split(annotation.AsText(), ", ")) {
    if (const auto id = ParseInteger(word)) incidents.push_back(*id);
  }
  return incidents;
}

// In a merge patch, null removes the member.
Json TextOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json IncidentList(const std::vector<std::int64_t>& incidents) {
  std::vector<std::string> ids;
  ids.reserve(incidents.size());
  for (const std::int64_t incident : incidents) ids.push_back(std::to_string(incident));
  return TextOrNull(Join(ids, ","));
}

}  // namespace

TaintMarks ReadTaintMarks(const Json& node) {
  TaintMarks marks;
  for (const Json& taint : node["spec"]["taints"].Items()) {
    if (const auto incident = IncidentOfTaint(taint)) marks.taint = incident;
  }
  const Json metadata = node["metadata"];
  marks.history.drained = ReadIncidentList(metadata["annotations"][kTaintedAnnotation]);
  marks.history.resumed = ReadIncidentList(metadata["annotations"][kUntaintedAnnotation]);
  marks.label = metadata["labels"][kTaintLabel].AsText();
  return marks;
}

TaintMarks PlanTaint(const NodeState& verdict, const Json& node) {
  TaintMarks marks = ReadTaintMarks(node);
  const bool is_somebody_elses =
      !marks.taint && std::ranges::any_of(node["spec"]["taints"].Items(), HasOurKeyAndEffect);
  if (verdict.has_verdict) {
    NodeState agent = verdict;
    agent.drains = WithoutClosedIncidents(marks.history, verdict.problems);
    const DrainDecision decision =
        DecideDrain(agent, marks.taint ? std::optional(OwnDrain{marks.taint}) : std::nullopt);
    marks.history = decision.history;
    if (is_somebody_elses) {
      marks.history.drained.clear();
    } else if (decision.causes) {
      marks.taint = decision.causes->empty() ? std::nullopt
                                             : std::optional(decision.causes->front().incident);
    }
  }
  marks.label = marks.taint ? kTaintLabelSet : kTaintLabelClear;
  return marks;
}

TaintMarks PlanWithTaintingOff(const Json& node) {
  TaintMarks marks = ReadTaintMarks(node);
  // Without a taint, this list names the incidents for which a person has removed it.
  if (marks.taint) marks.history.drained.clear();
  marks.taint.reset();
  marks.label.clear();
  return marks;
}

Json TaintPatch(const Json& node, const TaintMarks& marks) {
  const Json annotations =
      Json::Object({{kTaintedAnnotation, IncidentList(marks.history.drained)},
                    {kUntaintedAnnotation, IncidentList(marks.history.resumed)}});
  Json patch = Json::Object(
      {{"metadata",
        Json::Object({{"resourceVersion", node["metadata"]["resourceVersion"]},
                      {"labels", Json::Object({{kTaintLabel, TextOrNull(marks.label)}})},
                      {"annotations", annotations}})}});
  if (marks.taint == ReadTaintMarks(node).taint) return patch;

  Json taints = Json::Array();
  for (const Json& taint : node["spec"]["taints"].Items()) {
    if (!IncidentOfTaint(taint)) taints.Append(taint);
  }
  if (marks.taint) {
    taints.Append(Json::Object({{"key", kTaintKey},
                                {"value", fmt::format("{}{}", kTaintValueStart, *marks.taint)},
                                {"effect", kTaintEffect}}));
  }
  patch.Set("spec", Json::Object({{"taints", taints}}));
  return patch;
}

}  // namespace benchwatch::agent::kubernetes
