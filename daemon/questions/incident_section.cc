#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/model/wording/incident_wording.h"
#include "daemon/questions/fleet_sections.h"
#include "daemon/questions/report_parts.h"
#include "daemon/store/overview/incident_queries.h"

namespace benchwatch::daemon {
namespace {

constexpr std::size_t kMostReportedIncidents = 40;

// From the first sign of the problem to the opening of its incident. A card that is slower than its
// peers has no known start, and a relapse hides the first one.
std::optional<Duration> TimeToNotice(const IncidentTimes& incident) {
  if (incident.kind == IncidentKind::kSlowerThanPeers || incident.held_back ||
      incident.began > incident.opened + kClockTolerance) {
    return std::nullopt;
  }
  return std::max(Duration::zero(), incident.opened - incident.began);
}

std::optional<Duration> TimeToRepair(const IncidentTimes& incident) {
  if (!incident.closed || !incident.recovered || incident.held_back) return std::nullopt;
  return std::max(Duration::zero(), *incident.closed - incident.opened);
}

// "median 4m, longest 2h (7 incidents)"
std::string DescribeDurations(std::vector<Duration> durations) {
  if (durations.empty()) return "";
  std::ranges::sort(durations);
  const std::size_t count = durations.size();
  if (count == 1) return FormatRoughly(durations.front()) + " (1 incident)";
  return fmt::format("median {}, longest {} ({} incidents)",
                     FormatRoughly((durations[(count - 1) / 2] + durations[count / 2]) / 2),
                     FormatRoughly(durations.back()), count);
}

struct IncidentTally {
  std::int64_t opened = 0;
  std::int64_t resolved = 0;
  std::int64_t open = 0;
  std::vector<Duration> to_notice;
  std::vector<Duration> to_repair;

  void Add(const IncidentTimes& incident, TimePoint since) {
    ++(incident.closed ? resolved : open);
    if (const auto time = TimeToRepair(incident)) to_repair.push_back(*time);
    if (incident.opened < since) return;
    ++opened;
    if (const auto time = TimeToNotice(incident)) to_notice.push_back(*time);
  }
};

std::string StateIn(const ReportScope& scope, const IncidentTimes& times,
                    const Incident& incident) {
  if (times.closed) {
    return std::string(times.recovered ? ToString(Closure::kRecovered)
                                       : ToString(WorstFirst(incident).front()->closure));
  }
  std::string state = "open for " + FormatRoughly(scope.until - times.opened);
  if (times.held_back) state += ", in old results only";
  if (FindAcknowledgement(incident) != nullptr) state += ", acknowledged";
  return state;
}

Document::Grid ListIncidents(const ReportScope& scope, std::vector<IncidentTimes> incidents) {
  std::ranges::sort(incidents, std::greater(), [](const IncidentTimes& one) {
    return std::tuple(!one.closed, one.severity, one.id);
  });
  incidents.resize(std::min(incidents.size(), kMostReportedIncidents));
  const auto text = [](const std::optional<Duration>& time) {
    return time ? FormatRoughly(*time) : "";
  };
  Document::Grid grid{{{"Incident"},
                       {"Severity"},
                       {"What"},
                       {"Opened"},
                       {"To notice", true},
                       {"To repair", true},
                       {"State"}}};
  for (const IncidentTimes& times : incidents) {
    Incident incident = scope.context.store.Open<IncidentQueries>().Get(times.id).incident;
    // The title is to name a selected machine. An incident on many has a finding from each.
    const auto is_selected = [&scope](const Finding& one) {
      return scope.selection.Has(one.series);
    };
    if (std::ranges::any_of(incident.findings, is_selected)) {
      std::erase_if(incident.findings, [&](const Finding& one) { return !is_selected(one); });
    }
    grid.rows.push_back({std::to_string(times.id), std::string(ToString(times.severity)),
                         Title(incident), FormatMinutes(times.opened), text(TimeToNotice(times)),
                         text(TimeToRepair(times)), StateIn(scope, times, incident)});
  }
  return grid;
}

}  // namespace

void AddIncidents(const ReportScope& scope, Document& document) {
  std::vector<IncidentTimes> incidents = scope.context.store.Open<ReportQueries>().Incidents(
      scope.since, scope.until, scope.selection);
  const std::size_t withdrawn =
      std::erase_if(incidents, [](const IncidentTimes& one) { return one.withdrawn; });
  IncidentTally all;
  std::map<IncidentKind, IncidentTally> by_kind;
  for (IncidentTimes& incident : incidents) {
    if (incident.closed >= scope.until) incident.closed.reset();
    all.Add(incident, scope.since);
    by_kind[incident.kind].Add(incident, scope.since);
  }

  document.summary.push_back(fmt::format("Incidents: {} opened, {} resolved, {} still open.",
                                         all.opened, all.resolved, all.open));
  const auto or_else = [](const std::string& text, const char* none) {
    return text.empty() ? none : text;
  };
  if (!incidents.empty()) {
    document.summary.push_back(
        fmt::format("Time to notice: {}. Time to repair: {}.",
                    or_else(DescribeDurations(all.to_notice), "not known for any"),
                    or_else(DescribeDurations(all.to_repair), "none recovered")));
  }

  Document::Section section{"Incidents"};
  section.blocks.emplace_back(Document::Paragraph{
      incidents.empty()
          ? "No incident was open in this period, so there is no time to notice and no time to "
            "repair."
          : "The time to notice runs from the first sign of a problem to the opening of its "
            "incident. "
            "The time to repair runs from then to its recovery; an incident that was accepted or "
            "retired has none."});
  Document::Grid kinds{{{"Kind"},
                        {"Opened", true},
                        {"Resolved", true},
                        {"Still open", true},
                        {"Time to notice"},
                        {"Time to repair"}}};
  for (const auto& [kind, tally] : by_kind) {
    kinds.rows.push_back({std::string(ToString(kind)), std::to_string(tally.opened),
                          std::to_string(tally.resolved), std::to_string(tally.open),
                          DescribeDurations(tally.to_notice), DescribeDurations(tally.to_repair)});
  }
  section.blocks.emplace_back(std::move(kinds));
  if (!incidents.empty())
    section.blocks.emplace_back(Document::Subheading{"Open ones first, then by severity"});
  AddTable(section, ListIncidents(scope, incidents), incidents.size(),
           "The command benchwatch incidents lists them all.");
  if (withdrawn > 0) {
    section.blocks.emplace_back(Document::Paragraph{
        fmt::format("Not counted: {} that the stored results no longer show.",
                    Count(static_cast<std::int64_t>(withdrawn), "withdrawn incident"))});
  }
  document.sections.push_back(std::move(section));
}

}  // namespace benchwatch::daemon
