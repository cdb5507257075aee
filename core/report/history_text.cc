#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/base/units.h"
#include "core/model/commits/commit_range.h"
#include "core/model/fabric/paired_series.h"
#include "core/model/wording/series_names.h"
#include "core/report/counter_text.h"
#include "core/report/plot.h"
#include "core/report/table.h"
#include "core/report/terminal.h"

namespace benchwatch {
namespace {

bool HasCommitFacts(const SeriesHistory& history) {
  return std::ranges::any_of(history.runs,
                             [](const RunSummary& run) { return run.commit_facts.has_value(); });
}

// Such as "ok, backfill".
std::string DescribeOutcome(const RunSummary& run) {
  return fmt::format("{}{}{}{}{}", ToString(run.outcome), run.confirmation ? ", extra" : "",
                     IsBackfill(run.placement) ? ", backfill" : "",
                     run.placement == Placement::kSetAside ? ", set aside" : "",
                     run.excluded ? ", excluded" : "");
}

// With its facts, this begins with the commit's position: "#24 1a2b3c4d5e6f ...".
std::string CommitCell(const RunSummary& run) {
  constexpr std::size_t kShownSubject = 40;
  if (!run.commit_facts) return run.commit.substr(0, 12);
  CommitFacts facts = *run.commit_facts;
  facts.subject = Shortened(Printable(facts.subject), kShownSubject);
  const std::string position = facts.position > 0 ? fmt::format("#{} ", facts.position) : "";
  return position + DescribeCommit(run.commit, facts);
}

std::string Heading(const SeriesHistory& history) {
  const Series& series = history.series;
  const Standing& standing = history.standing;
  const std::string where = DescribeLocation(series.key);
  const std::string name = fmt::format("{}{}{} [series {}]", where, where.empty() ? "" : ": ",
                                       Label(series.key), series.id);

  std::vector<std::string> facts{Count(standing.runs, "ok run"),
                                 fmt::format("{} is better", ToString(series.better))};
  if (HasCommitFacts(history)) facts.emplace_back("in the order of commits");
  facts.push_back(standing.baseline
                      ? "baseline " + FormatQuantity(*standing.baseline, series.unit)
                      : "a baseline needs " + Count(standing.runs_needed, "more run"));
  if (IsPairedSeries(series.key)) {
    facts = {facts[1], "each run depends on its partner too; see `benchwatch fabric`"};
  }
  if (standing.regressed && standing.baseline && standing.level) {
    facts.push_back("now " + DescribeShift(series, *standing.baseline, *standing.level));
  } else if (standing.visible_percent > 100) {
    facts.emplace_back("after its recent swings, a step would take more than 3 runs to show");
  } else if (standing.visible_percent) {
    facts.push_back(
        fmt::format("a step of {} would show in 3 runs", FormatPercent(*standing.visible_percent)));
  }
  return Printable(name) + "\n" + Printable(Join(facts, "; ")) + "\n";
}

std::string Changes(const SeriesHistory& history) {
  if (history.changes.empty()) return "";
  Table table({{"CHANGED (UTC)"}, {"FROM", true}, {"TO", true}, {"BY"}, {"P-VALUE"}, {"COMMIT"}});
  for (const Change& change : history.changes) {
    table.AddRow({FormatSeconds(change.first_after.time), FormatValue(change.before),
                  FormatQuantity(change.after, history.series.unit),
                  DescribeShift(history.series, change.before, change.after) +
                      (change.gradual ? ", a drift" : ""),
                  std::isnan(change.p_value) ? "" : fmt::format("{:.1g}", change.p_value),
                  change.first_run_after.commit.substr(0, 12)});
    if (const auto range = CommitRangeOf(change); range && range->first_bad.commit_facts) {
      table.AddNote(Describe(*range));
    }
  }
  return "\n" + table.Render();
}

std::string Runs(const SeriesHistory& history, std::size_t listed) {
  listed = std::min(listed, history.runs.size());
  if (listed == 0) return "";
  Table table({{"TIME (UTC)"},
               {"RUN"},
               {"OUTCOME"},
               {"MEDIAN", true},
               {"MIDDLE HALF"},
               {"SAMPLES", true},
               {"COMMIT"}});
  for (const RunSummary& run : std::span(history.runs).last(listed)) {
    const bool ok = run.outcome == Outcome::kOk;
    const Quartiles& samples = run.samples;
    table.AddRow(
        {FormatSeconds(run.measured.value_or(run.place.time)), ShortName(run.run, run.id),
         DescribeOutcome(run), ok ? FormatQuantity(samples.median, history.series.unit) : "",
         ok && run.sample_count > 1
             ? fmt::format("{} to {}", FormatValue(samples.lower), FormatValue(samples.upper))
             : "",
         ok ? std::to_string(run.sample_count) : "", CommitCell(run)});
    if (!run.detail.empty()) table.AddNote(run.detail);
  }
  return "\n" + table.Render();
}

}  // namespace

std::string RenderHistory(const SeriesHistory& history, int columns, std::size_t listed_runs) {
  const std::string plot = Plot(history, columns);
  return Heading(history) + (plot.empty() ? "" : "\n" + plot) + Changes(history) +
         RenderCounters(history, columns) + Runs(history, listed_runs);
}

}  // namespace benchwatch
