#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/base/units.h"
#include "core/model/wording/incident_wording.h"
#include "core/model/wording/notice_wording.h"
#include "core/model/wording/series_names.h"
#include "core/report/table.h"
#include "core/report/terminal.h"

namespace benchwatch {
namespace {

std::string Name(const Series& series) {
  const std::string where = DescribeLocation(series.key);
  return fmt::format("{}{}{}", where, where.empty() ? "" : ": ", Label(series.key));
}

std::string Changes(const Detection& detection) {
  if (detection.changes.empty()) return "";
  Table table({{"SERIES"},
               {"RUN", true},
               {"SEEN AT", true},
               {"TIME (UTC)"},
               {"COMMIT"},
               {"FROM", true},
               {"TO", true},
               {"BY"},
               {"NOTE"}});
  for (const auto& [series, change, has_times, withdrawn] : detection.changes) {
    const char* manner = change.gradual ? "drift" : "";
    table.AddRow({Name(series), std::to_string(change.index), std::to_string(change.detected_at),
                  has_times ? FormatSeconds(change.first_after.time) : "",
                  change.first_run_after.commit.substr(0, 12), FormatValue(change.before),
                  FormatQuantity(change.after, series.unit),
                  DescribeShift(series, change.before, change.after),
                  withdrawn ? "did not last" : manner});
  }
  return table.Render() + "\n";
}

std::string Counters(const Detection& detection) {
  if (detection.counter_changes.empty()) return "";
  Table table({{"SERIES"}, {"TIME (UTC)"}, {"COUNTER"}, {"FROM", true}, {"TO", true}});
  for (const auto& [series, change, has_times, withdrawn] : detection.counter_changes) {
    table.AddRow({Name(series), has_times ? FormatSeconds(change.place.time) : "", change.name,
                  fmt::format("{}", change.before), fmt::format("{}", change.after)});
  }
  return table.Render() + "\n";
}

std::string Incidents(const Detection& detection) {
  constexpr std::size_t kListedOthers = 5;
  std::string text;
  for (const auto& [incident, changes] : detection.incidents) {
    text += fmt::format("#{} {} {}\n", incident.id, incident.resolved ? "resolved" : "OPEN",
                        Printable(Title(incident)));
    std::vector<std::string> lines = EvidenceLines(incident, kListedOthers);
    if (!changes.empty() && !detection.changes[changes.front()].has_times) {
      lines.front() = fmt::format("since run {}", detection.changes[changes.front()].change.index);
    }
    for (const std::string& line : lines) text += "    " + Printable(line) + "\n";
  }
  return text.empty() ? "" : text + "\n";
}

std::string DetectableStep(const Detection& detection) {
  std::vector<double> visible;
  for (const SeriesHistory& history : detection.series) {
    if (history.standing.visible_percent) visible.push_back(*history.standing.visible_percent);
  }
  if (visible.empty()) return "";
  const auto [least, most] = std::ranges::minmax(visible);
  const std::string range =
      FormatPercent(least) +
      (FormatPercent(least) == FormatPercent(most) ? "" : " to " + FormatPercent(most));
  return fmt::format("A step of {} would now show in 3 runs; smaller ones take longer.\n", range);
}

}  // namespace

std::string RenderDetection(const Detection& detection) {
  return Changes(detection) + Counters(detection) + Incidents(detection) +
         fmt::format("{} in {} series: {}; {} would have been announced.\n",
                     Count(detection.runs, "run"), detection.series.size(),
                     Count(std::ssize(detection.changes), "change"),
                     Count(std::ssize(detection.incidents), "incident")) +
         DetectableStep(detection);
}

}  // namespace benchwatch
