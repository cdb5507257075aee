#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/model/commits/commit_range.h"
#include "core/model/commits/forge.h"
#include "core/model/diagnosis.h"
#include "core/model/wording/incident_ending.h"
#include "core/model/wording/incident_wording.h"
#include "core/model/wording/notice_wording.h"
#include "core/model/wording/series_names.h"
#include "core/report/plot.h"
#include "core/report/table.h"
#include "core/report/terminal.h"

namespace benchwatch {
namespace {

constexpr std::size_t kOthersInList = 3;
constexpr std::size_t kMostListedFindings = 50;

std::string Heading(const Incident& incident) {
  std::string state = incident.resolved ? "resolved" : "OPEN";
  if (!incident.resolved && !incident.announced)
    state += IsHeldBack(incident) ? ", not announced," : ", muted,";
  if (!incident.resolved && FindAcknowledgement(incident) != nullptr) state += " (acknowledged)";
  return fmt::format("#{} {} {}\n", incident.id, state, Printable(Title(incident)));
}

std::string Indented(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += "    " + Printable(line) + "\n";
  return text;
}

TimePoint LastEnd(const Incident& incident) {
  return std::ranges::max(incident.findings, {}, &Finding::ended)
      .ended.value_or(*incident.resolved);
}

std::string DescribeEnd(const Incident& incident) {
  const std::string resolved = FormatSeconds(*incident.resolved);
  if (incident.resolved == incident.opened && IsAboutSeries(incident.kind)) {
    return fmt::format("over by {} UTC; recorded {} UTC, from results that came late",
                       FormatSeconds(LastEnd(incident)), resolved);
  }
  const std::string ending = HowItEnded(incident);
  return fmt::format("opened {}, resolved {} UTC, open for {}{}", FormatSeconds(incident.opened),
                     resolved, FormatRoughly(*incident.resolved - incident.opened),
                     ending.empty() ? "" : "; " + ending);
}

std::string DescribeRun(const RunName& name, TimePoint time) {
  return fmt::format("run {} at {} UTC{}{}", ShortName(name.run, name.id),
                     FormatSeconds(name.measured.value_or(time)),
                     name.commit.empty() ? "" : ", commit ", name.commit);
}

std::string Statistics(const Finding& finding) {
  if (!finding.change) return "";
  const Change& change = *finding.change;
  std::vector<std::string> lines{DescribeChange(finding.series, change)};
  if (!change.gradual) {
    lines.push_back("last good: " + DescribeRun(change.last_run_before, change.last_before.time));
    lines.push_back("first bad: " + DescribeRun(change.first_run_after, change.first_after.time));
  }
  return "\nThe change\n" + Indented(lines);
}

std::string Differences(const Incident& incident, const Finding& finding) {
  const auto lines = Collect(finding.differences, [&](const Difference& difference) {
    return Describe(difference, incident.kind == IncidentKind::kSlowerThanPeers);
  });
  return lines.empty() ? "" : "\nWhat differs\n" + Indented(lines);
}

std::string Findings(const Incident& incident) {
  if (incident.findings.size() == 1) return "";
  Table table({{"WHERE"}, {"WHAT"}, {"SINCE (UTC)"}, {"STATE"}, {"SERIES", true}});
  const std::vector<const Finding*> findings = WorstFirst(incident);
  const std::size_t listed = std::min(findings.size(), kMostListedFindings);
  for (const Finding* finding : std::span(findings).first(listed)) {
    table.AddRow({DescribeLocation(*finding), DescribeProblem(incident.kind, *finding),
                  FormatSeconds(finding->since()),
                  finding->closed ? std::string(ToString(finding->closure)) : "open",
                  finding->series.id == 0 ? "" : std::to_string(finding->series.id)});
  }
  const std::size_t more = findings.size() - listed;
  return "\n" + table.Render() +
         (more == 0 ? "" : fmt::format("and {} more; --json lists them all\n", more));
}

std::string History(const Incident& incident) {
  const auto lines = Collect(Timeline(incident), [](const auto& event) {
    return FormatSeconds(event.first) + "  " + event.second;
  });
  return "\nWhat happened (UTC)\n" + Indented(lines);
}

// The command that searches the unmeasured commits of a change. Empty if there are none, or if an
// agent has been asked to search them.
std::string BisectByHand(const Incident& incident, const Finding& finding) {
  const std::optional<CommitRange> range = CommitRangeOf(finding);
  if (!range || range->unmeasured.value_or(0) == 0 || !incident.bisections.empty() ||
      CauseHintOf(finding) != CauseHint::kCode || !IsHash(range->last_good.commit) ||
      !IsHash(range->first_bad.commit)) {
    return "";
  }
  return fmt::format("benchwatch bisect --good {} --bad {} --build BUILD --read stdout -- PROGRAM",
                     ShortCommit(range->last_good.commit), ShortCommit(range->first_bad.commit));
}

}  // namespace

std::string RenderIncidents(const std::vector<Incident>& incidents) {
  std::string text;
  for (const Incident& incident : incidents) {
    text += Heading(incident) + Indented(EvidenceLines(incident, kOthersInList));
    if (incident.resolved) text += Indented({DescribeEnd(incident)});
  }
  return text;
}

std::string RenderIncident(const Incident& incident, const std::optional<SeriesHistory>& history,
                           int columns) {
  const Finding& worst = *WorstFirst(incident).front();
  std::string text = Heading(incident);
  text += fmt::format("    {}, {}\n", KindName(incident), ToString(incident.severity));
  text += Indented(TextOf({.incident = incident}).evidence);
  if (const std::string plot = history ? Plot(*history, columns) : ""; !plot.empty()) {
    text += "\n" + plot;
  }
  text += Statistics(worst) + Differences(incident, worst) + Findings(incident);
  if (!incident.events.empty()) text += "\n" + RenderEvents(incident.events);
  text += History(incident);
  std::vector<std::string> commands;
  if (!incident.resolved) {
    commands.push_back(fmt::format("take it on: benchwatch ack {}", incident.id));
    if (IsAboutSeries(incident.kind) || incident.kind == IncidentKind::kFabricFault) {
      commands.push_back(fmt::format("live with it: benchwatch accept {}", incident.id));
    } else if (IsAboutEvents(incident.kind)) {
      commands.push_back(fmt::format("close it yourself: benchwatch accept {}", incident.id));
    }
    if (const std::string bisect = BisectByHand(incident, worst); !bisect.empty()) {
      commands.push_back("find the commit: " + bisect);
    }
  }
  if (const std::string command = ReproduceCommand(incident); !command.empty()) {
    commands.push_back("reproduce: " + command);
  }
  if (!commands.empty()) text += "\n";
  for (const std::string& command : commands) text += Printable(command) + "\n";
  return text;
}

std::string RenderActions(const std::vector<Action>& actions) {
  std::string text;
  for (const Action& action : actions) {
    text += fmt::format("{} UTC  {}\n", FormatSeconds(action.time), Printable(Sentence(action)));
  }
  return text;
}

}  // namespace benchwatch
