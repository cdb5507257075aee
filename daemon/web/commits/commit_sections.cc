#include "daemon/web/commits/commit_sections.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "core/analysis/incidents/differences.h"
#include "core/base/time_text.h"
#include "daemon/store/overview/commit_queries.h"
#include "daemon/web/commits/branch_overlay.h"
#include "daemon/web/commits/commit_values.h"
#include "daemon/web/series_chart.h"

namespace benchwatch::daemon {
namespace {

constexpr int kRunsReadForCommits = 2000;
constexpr std::size_t kListedCounterChanges = 50;

SeriesHistory LatestRunsOf(const PageContext& context, SeriesId id,
                           std::optional<TimePoint> until) {
  Histories found = context.queries.GetHistory(
      {.filter = {.id = id}, .most_runs = kRunsReadForCommits, .until = until});
  return found.series.empty() ? SeriesHistory() : std::move(found.series.front());
}

Json OverlayOnMain(const PageContext& context, const Series& series, const Series& main) {
  const SeriesHistory branch = LatestRunsOf(context, series.id, std::nullopt);
  if (branch.runs.empty()) return {};
  SeriesHistory on_main = LatestRunsOf(context, main.id, std::nullopt);
  if (std::ssize(on_main.runs) == kRunsReadForCommits &&
      on_main.runs.front().place > branch.runs.front().place) {
    on_main = LatestRunsOf(context, main.id, branch.runs.back().place.time);
  }
  Json overlay =
      BranchOverlay(context.request, branch, on_main, context.queries.settings().main_branch);
  if (overlay.type() != Json::Type::kNull) overlay.Set("main_link", SeriesLink(main.id));
  return overlay;
}

void AddBranches(const PageContext& context, const Series& series, Json& values) {
  std::vector<Series> others = context.store.Open<CommitQueries>().OnOtherBranches(series.key);
  const auto main =
      std::ranges::find_if(others, [](const Series& one) { return one.key.branch.empty(); });
  if (main != others.end()) {
    values.Set("overlay", OverlayOnMain(context, series, *main));
    return;
  }
  values.Set("has_branches", !others.empty());
  values.Set("branches", Json::Array(others, [](const Series& one) {
               return Json::Object({{"name", one.key.branch}, {"link", SeriesLink(one.id)}});
             }));
}

Json CounterValues(const PageContext& context, const Series& series, const RunRange& stretch) {
  std::vector<RunSummary> runs = context.store.runs().Latest(
      series.id, kRunsReadForCommits, stretch.last.time, /*excluded_too=*/false);
  std::erase_if(runs, [&stretch](const RunSummary& run) { return !stretch.Has(run.place); });
  const std::vector<CounterChange> changes = FindCounterChanges(runs);
  if (changes.empty()) return {};
  Json rows = Json::Array();
  for (const CounterChange& change :
       std::views::reverse(changes) | std::views::take(kListedCounterChanges)) {
    const RunSummary& run = *std::ranges::find(runs, change.place, &RunSummary::place);
    rows.Append(Json::Object(
        {{"name", change.name},
         {"change", fmt::format("{} → {}", change.before, change.after)},
         {"commit", CommitValues(run.commit, run.commit_facts)},
         {"time", FormatSeconds(run.measured.value_or(run.place.time))},
         {"link", LinkWithChanges(context.request, {{"run", FormatPlace(run.place)}}) + "#run"}}));
  }
  const bool is_cut = changes.size() > kListedCounterChanges;
  const RunPlace earlier = changes[is_cut ? changes.size() - kListedCounterChanges : 0].place;
  return Json::Object(
      {{"rows", rows},
       {"by_commit", LinkWithChanges(context.request, {{"x", "commits"}})},
       {"earlier",
        is_cut ? LinkWithChanges(context.request, {{"to", FormatPlace(earlier)}}) : ""}});
}

}  // namespace

void AddCommitSections(const PageContext& context, const SeriesHistory& history,
                       const RunRange& stretch, Json& values) {
  AddBranches(context, history.series, values);
  const auto may_have_counters = [](const RunSummary& run) {
    return run.outcome != Outcome::kOk || !run.counters.empty();
  };
  if (std::ranges::any_of(history.runs, may_have_counters))
    values.Set("counters", CounterValues(context, history.series, stretch));
}

}  // namespace benchwatch::daemon
