#include "core/model/incident.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "core/base/text.h"

namespace benchwatch {
namespace {

template <std::size_t kSize>
using Names = std::array<std::string_view, kSize>;

bool IsWithdrawn(const Finding* finding) {
  return finding->closed && finding->closure == Closure::kWithdrawn;
}

// The enumerators whose names the setting `key` lists.
template <typename Enum>
std::vector<Enum> ReadEnumerators(const Settings& settings, const std::string& key) {
  std::vector<std::string> names;
  for (int number = 1; ToString(static_cast<Enum>(number)) != "unknown"; ++number) {
    names.emplace_back(ToString(static_cast<Enum>(number)));
  }
  std::vector<Enum> chosen;
  for (const std::string& name : settings.List(key)) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      throw settings.Mistake(key,
                             {fmt::format("{} cannot be \"{}\"", key, name), Suggest(name, names)});
    }
    chosen.push_back(static_cast<Enum>(found - names.begin() + 1));
  }
  if (!chosen.empty() || !settings.Has(key)) return chosen;
  throw settings.Mistake(key, {key + " is empty", "list some, or leave it out"});
}

}  // namespace

std::string_view ToString(IncidentKind kind) {
  return NameOf(kind, Names<14>{"regression", "wrong-answer", "failing-job", "slower-than-peers",
                                "counter-change", "unmeasured-gpu", "missing-gpu", "driver-down",
                                "silent-agent", "overdue-job", "hardware-fault", "straggler",
                                "unmeasured-device", "fabric-fault"});
}

std::string_view ToString(Severity severity) {
  return NameOf(severity, Names<3>{"info", "warning", "critical"});
}

std::string_view ToString(IncidentEvent event) {
  return NameOf(event, Names<6>{"opened", "resolved", "reopened", "reminder", "test", "updated"});
}

std::string_view ToString(Confirmation confirmation) {
  return NameOf(confirmation,
                Names<5>{"not-needed", "confirmed", "no-agent", "agent-busy", "contradicted"});
}

std::string_view ToString(Closure closure) {
  return NameOf(closure, Names<4>{"recovered", "accepted", "retired", "withdrawn"});
}

std::string_view ToString(Remedy remedy) {
  return NameOf(remedy,
                Names<7>{"none", "check", "inspect", "reset", "reboot", "reseat", "return"});
}

std::string_view ToString(Difference::Source source) {
  return NameOf(source, Names<4>{"commit", "counter", "environment", "telemetry"});
}

Severity SeverityOf(IncidentKind kind) {
  switch (kind) {
    case IncidentKind::kWrongAnswer:
    case IncidentKind::kMissingGpu:
    case IncidentKind::kDriverDown:
      return Severity::kCritical;
    case IncidentKind::kCounterChange:
    case IncidentKind::kUnmeasuredDevice:
      return Severity::kInfo;
    default:
      return Severity::kWarning;
  }
}

std::vector<Severity> ReadSeverities(const Settings& settings, const std::string& key) {
  return ReadEnumerators<Severity>(settings, key);
}

std::optional<Severity> ReadSeverity(const Settings& settings, const std::string& key) {
  if (!settings.Choice(key, {"info", "warning", "critical"})) return std::nullopt;
  return ReadSeverities(settings, key).front();
}

std::vector<IncidentKind> ReadIncidentKinds(const Settings& settings, const std::string& key) {
  return ReadEnumerators<IncidentKind>(settings, key);
}

double Loss(const Finding& finding) {
  return finding.gap ? RatioPercent(finding.gap->expected, finding.gap->level) : 0;
}

double WorstLoss(const Finding& finding) {
  return finding.gap ? RatioPercent(finding.gap->expected, finding.gap->worst) : 0;
}

std::vector<const Finding*> WorstFirst(const Incident& incident) {
  std::vector<const Finding*> findings;
  findings.reserve(incident.findings.size());
  for (const Finding& finding : incident.findings) findings.push_back(&finding);
  std::ranges::stable_sort(findings, {}, [](const Finding* finding) {
    // Of two faults that are as severe, the earlier is the likelier cause.
    const std::optional<Fault>& fault = finding->fault;
    return std::tuple(finding->closed.has_value(), IsWithdrawn(finding), -WorstLoss(*finding),
                      fault ? -static_cast<int>(fault->severity) : 0,
                      fault ? finding->since() : TimePoint());
  });
  return findings;
}

std::vector<const Finding*> CurrentFindings(const Incident& incident) {
  std::vector<const Finding*> findings = WorstFirst(incident);
  if (findings.empty()) return findings;
  const bool is_open = !findings.front()->closed;
  const bool all_withdrawn = std::ranges::all_of(findings, IsWithdrawn);
  std::erase_if(findings, [&](const Finding* finding) {
    return is_open ? finding->closed.has_value() : !all_withdrawn && IsWithdrawn(finding);
  });
  return findings;
}

std::vector<std::string> HostsOf(const Incident& incident) {
  std::set<std::string> hosts;
  for (const Finding* finding : CurrentFindings(incident)) hosts.insert(finding->series.key.host);
  return {hosts.begin(), hosts.end()};
}

TimePoint Since(const Incident& incident) {
  return std::ranges::min(CurrentFindings(incident), {}, &Finding::since)->since();
}

bool IsHeldBack(const Incident& incident) {
  return !incident.announced && std::ranges::all_of(CurrentFindings(incident), &Finding::held_back);
}

const Action* FindAcknowledgement(const Incident& incident) {
  const auto found = std::ranges::find(incident.actions, ActionKind::kAcknowledge, &Action::kind);
  return found == incident.actions.end() ? nullptr : &*found;
}

}  // namespace benchwatch
