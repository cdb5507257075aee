#include "daemon/web/commits/branch_overlay.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <ranges>

#include "core/analysis/statistics.h"
#include "core/base/fitting_unit.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/base/units.h"
#include "core/compare/sides.h"
#include "core/model/commits/forge.h"
#include "daemon/web/commits/commit_values.h"
#include "daemon/web/pages.h"

namespace benchwatch::daemon {
namespace {

constexpr std::size_t kBranchCommitsDrawn = 100;
constexpr std::size_t kBranchCommitsListed = 10;
// The main branch is drawn for this many commits on either side of the branch.
constexpr std::ptrdiff_t kMainCommitsAround = 20;
constexpr double kLeastNotablePercent = 0.5;

// The runs of one commit that count, or one such run if it names no commit.
struct MeasuredCommit {
  const RunSummary* first;
  std::vector<double> medians;
  const MeasuredCommit* base = nullptr;  // For a branch: what it is compared with on main.
  bool is_merge_base = false;            // If not, `base` is only the nearest in time.

  [[nodiscard]] double level() const { return Median(medians); }
  [[nodiscard]] std::int64_t position() const {
    return first->commit_facts ? first->commit_facts->position : 0;
  }
};
using MeasuredCommits = std::vector<MeasuredCommit>;

MeasuredCommits CommitsOf(const SeriesHistory& history, const std::string& unit) {
  const auto factor = ConversionFactor(history.series.unit, unit);
  MeasuredCommits commits;
  for (const RunSummary& run : history.runs) {
    if (!factor || run.outcome != Outcome::kOk || run.excluded ||
        run.placement == Placement::kSetAside)
      continue;
    const bool is_same = !commits.empty() && !run.commit.empty() &&
                         IsSameCommit(commits.back().first->commit, run.commit);
    if (!is_same) commits.push_back({&run});
    commits.back().medians.push_back(*factor * run.samples.median);
  }
  return commits;
}

// The base of a commit is its nearest ancestor that main has measured.
void FindBases(MeasuredCommits& branch, const MeasuredCommits& main) {
  std::map<std::string, const MeasuredCommit*> bases;
  for (const MeasuredCommit& commit : main) bases[CommitKey(commit.first->commit)] = &commit;
  bases.erase("");
  for (MeasuredCommit& commit : branch) {
    std::vector<std::string> lineage = commit.first->commit_facts.value_or(CommitFacts()).ancestors;
    lineage.insert(lineage.begin(), commit.first->commit);
    const auto known = std::ranges::find_if(
        lineage, [&bases](const std::string& hash) { return bases.contains(CommitKey(hash)); });
    commit.is_merge_base = known != lineage.end();
    if (commit.is_merge_base) {
      commit.base = bases.at(CommitKey(*known));
      bases[CommitKey(commit.first->commit)] = commit.base;
      continue;
    }
    const auto later = std::ranges::upper_bound(
        main, commit.first->place, {}, [](const MeasuredCommit& one) { return one.first->place; });
    commit.base = later == main.begin() ? &main.front() : &*(later - 1);
  }
}

struct OverlayColumn {
  const MeasuredCommit* main = nullptr;
  const MeasuredCommit* branch = nullptr;
};

// Commits with the same number of ancestors share a column. Without those numbers, all are in the
// order of time.
std::vector<OverlayColumn> OverlayColumns(const MeasuredCommits& branch,
                                          const MeasuredCommits& main) {
  const auto has_position = [](const MeasuredCommit& commit) { return commit.position() > 0; };
  const bool by_position = std::ranges::all_of(branch, has_position) && has_position(main.back());
  std::multimap<std::int64_t, OverlayColumn> placed;
  const auto add = [&](const MeasuredCommit& commit, const MeasuredCommit* OverlayColumn::*side) {
    const std::int64_t key = by_position ? commit.position() : ToMicros(commit.first->place.time);
    // A commit that was amended has the position of the one that it replaces.
    auto [column, end] = placed.equal_range(key);
    while (column != end && column->second.*side != nullptr) ++column;
    (column == end ? placed.emplace(key, OverlayColumn()) : column)->second.*side = &commit;
  };
  for (const MeasuredCommit& commit : main) add(commit, &OverlayColumn::main);
  for (const MeasuredCommit& commit : branch) add(commit, &OverlayColumn::branch);

  std::vector<OverlayColumn> columns;
  std::ptrdiff_t first = std::ssize(placed);
  std::ptrdiff_t end = 0;
  for (const auto& [key, column] : placed) {
    if (column.branch != nullptr) first = std::min(first, std::ssize(columns));
    columns.push_back(column);
    if (column.branch != nullptr) end = std::ssize(columns);
  }
  return {columns.begin() + std::max<std::ptrdiff_t>(0, first - kMainCommitsAround),
          columns.begin() + std::min(std::ssize(columns), end + kMainCommitsAround)};
}

std::string NameOfCommit(const MeasuredCommit& commit) {
  const RunSummary& run = *commit.first;
  return run.commit.empty() ? FormatSeconds(run.place.time) : Printable(ShortCommit(run.commit));
}

Json OverlayLine(const std::string& name, const std::vector<OverlayColumn>& columns,
                 const MeasuredCommit* OverlayColumn::*side, double scale) {
  const auto point_of = [side, scale](const OverlayColumn& column) {
    const MeasuredCommit* commit = column.*side;
    if (commit == nullptr) return Json();
    const RunSummary& run = *commit->first;
    return Json::Object({{"box", std::vector<double>(5, commit->level() / scale)},
                         // These are the colours that the script gives the first two lines.
                         {"group", side == &OverlayColumn::main ? 2 : 3},
                         {"note", Printable(DescribeCommit(run.commit, run.commit_facts))}});
  };
  return Json::Object({{"name", Printable(name)}, {"points", Json::Array(columns, point_of)}});
}

std::string OverlayChart(const std::vector<OverlayColumn>& columns, const Series& branch,
                         const std::string& main_name) {
  const auto label_of = [](const OverlayColumn& column) {
    const MeasuredCommit& commit = column.branch != nullptr ? *column.branch : *column.main;
    return Json::Object({{"label", NameOfCommit(commit)}, {"time", Json()}});
  };
  const auto difference_of = [](const OverlayColumn& column) {
    if (column.branch == nullptr) return Json();
    const auto percent = PercentChange(column.branch->base->level(), column.branch->level());
    return percent ? Json(std::round(100 * *percent) / 100) : Json();
  };
  const OverlayColumn& first = columns.front();
  const FittingUnit unit =
      UnitToFit((first.main != nullptr ? first.main : first.branch)->level(), branch.unit);
  Json lines = Json::Array();
  lines.Append(OverlayLine(main_name, columns, &OverlayColumn::main, unit.size));
  lines.Append(OverlayLine(branch.key.branch, columns, &OverlayColumn::branch, unit.size));
  Json panels = Json::Array();
  panels.Append(Json::Object({{"name", Printable("difference from " + main_name + ", in %")},
                              {"values", Json::Array(columns, difference_of)}}));
  return Json::Object({{"unit", Printable(unit.name)},
                       {"columns", Json::Array(columns, label_of)},
                       {"lines", lines},
                       {"medians", true},
                       {"panels", panels}})
      .Dump();
}

// A difference gets a colour if it is three times the noise of a difference between two runs.
const char* ToneOfDifference(const MeasuredCommit& commit, const SeriesHistory& main) {
  const auto noise = main.standing.noise_percent;
  const double before = commit.base->level();
  if (!noise || RatioPercent(before, commit.level()) <
                    std::max(kLeastNotablePercent, 3 * std::numbers::sqrt2 * *noise)) {
    return "";
  }
  return (commit.level() > before) == (main.series.better == Better::kLower) ? "bad" : "good";
}

Json OverlayRow(const MeasuredCommit& commit, const Series& branch, const SeriesHistory& main) {
  const RunSummary& run = *commit.first;
  const RunSummary& base = *commit.base->first;
  const bool has_two = !run.commit.empty() && !base.commit.empty() && run.commit != base.commit;
  return Json::Object({{"commit", CommitValues(run.commit, run.commit_facts)},
                       {"time", FormatSeconds(run.measured.value_or(run.place.time))},
                       {"difference", DescribeShift(branch, commit.base->level(), commit.level())},
                       {"tone", ToneOfDifference(commit, main)},
                       {"level", FormatFitted(commit.level(), branch.unit)},
                       {"base_level", FormatFitted(commit.base->level(), branch.unit)},
                       {"base", NameOfCommit(*commit.base)},
                       {"is_merge_base", commit.is_merge_base},
                       {"comparison", has_two ? ComparisonLink(base.commit, run.commit) : ""}});
}

}  // namespace

Json BranchOverlay(const HttpRequest& request, const SeriesHistory& branch,
                   const SeriesHistory& main, const std::string& main_name) {
  const MeasuredCommits on_main = CommitsOf(main, branch.series.unit);
  MeasuredCommits on_branch = CommitsOf(branch, branch.series.unit);
  if (on_main.empty() || on_branch.empty()) return {};
  FindBases(on_branch, on_main);
  on_branch.erase(on_branch.begin(),
                  on_branch.end() - std::min(on_branch.size(), kBranchCommitsDrawn));
  const PageRange range = Paginate(request, on_branch.size(), kBranchCommitsListed, "branch");
  Json rows = Json::Array();
  for (const MeasuredCommit& commit : std::views::reverse(on_branch) | std::views::take(range.end) |
                                          std::views::drop(range.first)) {
    rows.Append(OverlayRow(commit, branch.series, main));
  }
  return Json::Object(
      {{"branch", branch.series.key.branch},
       {"main", main_name},
       {"latest", OverlayRow(on_branch.back(), branch.series, main)},
       {"pager", range.pager},
       {"rows", rows},
       {"chart", OverlayChart(OverlayColumns(on_branch, on_main), branch.series, main_name)}});
}

}  // namespace benchwatch::daemon
