#include "daemon/web/commits/stored_sides.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <ranges>
#include <set>

#include "core/base/text.h"
#include "core/compare/sides.h"
#include "core/model/commits/commit_range.h"
#include "core/model/wording/series_names.h"
#include "daemon/store/overview/commit_queries.h"

namespace benchwatch::daemon {
namespace {

constexpr std::size_t kMostComparedSeries = 10'000;
constexpr int kRunsForSuggestions = 100;

bool KeyHasWords(const SeriesKey& key, const std::vector<std::string>& words) {
  std::string text = Join({key.benchmark, key.metric, key.host, key.device}, " ");
  for (const auto& [name, value] : key.params) text += fmt::format(" {}={}", name, value);
  text = Lower(text);
  return std::ranges::all_of(words, [&text](const std::string& word) {
    return text.find(Lower(word)) != std::string::npos;
  });
}

SeriesKey OnMainBranch(SeriesKey key) {
  key.branch.clear();
  return key;
}

}  // namespace

StoredSides::StoredSides(const PageContext& context, const std::vector<std::string>& words)
    : context_(context), main_branch_(context.queries.settings().main_branch) {
  std::set<SeriesKey> listed;
  for (Series& series : context.store.Open<CommitQueries>().SeriesOfCode()) {
    if (!KeyHasWords(series.key, words)) continue;
    listed.insert(series.key);
    series_.push_back(std::move(series));
  }
  // A branch can be compared with the main branch even if no run names a commit.
  for (const SeriesKey& key : std::set(listed)) {
    if (!listed.insert(OnMainBranch(key)).second) continue;
    if (auto main = context.store.series().Find(OnMainBranch(key))) series_.push_back(main->series);
  }
}

Side StoredSides::Read(const std::string& name, std::vector<std::string>& notes) {
  if (series_.size() > kMostComparedSeries) {
    throw InputError("only",
                     {fmt::format("{} series are too many to compare at once", series_.size()),
                      "name a benchmark or a host"});
  }
  const std::string text(Trim(context_.request.Param(name)));
  Side side{text, OfBranch(text == main_branch_ ? "" : text, notes)};
  if (!side.results.empty()) return side;
  const std::string tagged = context_.store.Open<CommitQueries>().CommitWithTag(text, series_);
  const std::string commit = tagged.empty() ? text : tagged;
  side.results = OfCommit(commit);
  KeepOneCommit(name, commit, side.results);
  if (side.results.empty()) {
    const std::string only = context_.request.Param("only");
    const std::string within = only.empty() ? "" : fmt::format(" that matches \"{}\"", only);
    throw NotFound(name, {fmt::format("nothing{} has been measured of \"{}\"", within, text),
                          "give a branch, a tag or the start of a commit's hash"});
  }
  side.name = ShortCommit(text);
  LeaveOutDirtyRuns(side, notes);
  return side;
}

std::vector<Measurement> StoredSides::OfBranch(const std::string& branch,
                                               std::vector<std::string>& notes) const {
  constexpr RunPlace kLastPlace{TimePoint::max(), std::numeric_limits<std::int64_t>::max()};
  Side side{branch.empty() ? main_branch_ : branch};
  for (const Series& series : series_) {
    if (series.key.branch != branch) continue;
    const std::vector<RunSummary> latest =
        context_.store.runs().Latest(series.id, kDefaultLastRuns, kLastPlace.time, false);
    if (latest.empty()) continue;
    for (PlacedRun& run :
         context_.store.runs().From(series, latest.front().place, kDefaultLastRuns))
      side.results.push_back(std::move(run.measurement));
  }
  KeepLatestStack(side, notes);
  return std::move(side.results);
}

std::vector<Measurement> StoredSides::OfCommit(const std::string& commit) const {
  std::vector<Measurement> results;
  for (const Series& series : series_) {
    context_.store.runs().ForEachMeasurement(series, {.commit = CommitKey(commit)}, std::nullopt,
                                             [&](PlacedRun run) {
                                               if (!run.measurement.excluded)
                                                 results.push_back(std::move(run.measurement));
                                               return true;
                                             });
  }
  return results;
}

Side StoredSides::HistoryOf(const ComparisonInput& input) const {
  const std::set<std::string> judged = JudgedIds(input);
  std::set<SeriesKey> seen;
  Side history{.name = "stored history", .is_ordered = true};
  for (const Measurement& first : input.reference.results) {
    if (!seen.insert(first.key).second) continue;
    const auto stored = context_.store.series().Find(first.key);
    if (!stored) continue;
    for (const RunSummary& run :
         context_.store.runs().Latest(stored->series.id, kHistoryRuns, *first.time, false)) {
      if (!run.confirmation && !judged.contains(run.id))
        history.results.push_back(WithMachineOf(first, MedianOnly(stored->series, run)));
    }
  }
  return history;
}

std::vector<std::string> StoredSides::Suggestions() const {
  std::set<std::string> branches;
  const Series* newest_on_main = nullptr;
  for (const Series& series : series_) {
    if (series.key.branch.empty()) newest_on_main = &series;
    if (!series.key.branch.empty()) branches.insert(series.key.branch);
  }
  std::vector<std::string> names(branches.begin(), branches.end());
  if (newest_on_main == nullptr) return names;
  names.insert(names.begin(), main_branch_);
  const std::vector<RunSummary> runs = context_.store.runs().Latest(
      newest_on_main->id, kRunsForSuggestions, TimePoint::max(), /*excluded_too=*/false);
  for (const RunSummary& run : std::views::reverse(runs)) {
    const bool has_tag = run.commit_facts && !run.commit_facts->tags.empty();
    const std::string name = has_tag ? run.commit_facts->tags.front() : ShortCommit(run.commit);
    if (!name.empty() && name != names.back()) names.push_back(name);
  }
  return names;
}

}  // namespace benchwatch::daemon
