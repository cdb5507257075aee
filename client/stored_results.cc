#include "client/stored_results.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/base/unit_spellings.h"
#include "core/compare/cards.h"
#include "core/compare/sides.h"
#include "core/model/commits/forge.h"

namespace benchwatch::client {
namespace {

// The most that the daemon puts in one answer.
constexpr int kMostRuns = 200'000;

// The most cards of one machine that a run in a pool is expected to measure.
constexpr int kMostCards = 16;

}  // namespace

const std::string& StoredResults::MainBranch() {
  if (main_branch_.empty()) main_branch_ = daemon_.GetStatus({}, 1).main_branch;
  return main_branch_;
}

bool StoredResults::List(const SeriesFilter& filter) {
  Histories found = daemon_.GetStatus(filter, kMostListedSeries).latest;
  for (SeriesHistory& history : found.series) {
    const auto [kept, is_new] = series_.try_emplace(history.series.key, history);
    if (is_new) families_[FamilyOf(kept->first)].push_back(&kept->second);
  }
  return found.matching <= kMostListedSeries;
}

bool StoredResults::ListHost(const std::string& host) {
  if (!host_is_listed_.contains(host)) host_is_listed_[host] = List({.host = host});
  return host_is_listed_[host];
}

const std::vector<const SeriesHistory*>& StoredResults::Family(const SeriesKey& key) {
  if (!ListHost(key.host) && listed_benchmarks_.emplace(key.host, key.benchmark).second &&
      !List({.words = Split(key.benchmark, " "), .host = key.host})) {
    throw Error({"the daemon has over " + std::to_string(kMostListedSeries) + " series of " +
                     key.benchmark + " on one host",
                 "give its variants names of their own"});
  }
  SeriesKey family = FamilyOf(key);
  if (family.branch == MainBranch()) family.branch.clear();
  return families_[family];
}

const SeriesHistory* StoredResults::Find(const SeriesKey& key) {
  Family(key);
  SeriesKey stored = key;
  if (stored.branch == MainBranch()) stored.branch.clear();
  const auto found = series_.find(stored);
  return found == series_.end() ? nullptr : &found->second;
}

void StoredResults::Export(const ExportQuery& query,
                           const std::function<void(std::vector<Measurement>)>& take) const {
  ExportPage page;
  do {
    page = daemon_.Export(query, page.next);
    take(std::move(page.measurements));
  } while (!page.next.empty());
}

std::vector<RunSummary> StoredResults::Runs(const Series& series, int count,
                                            std::optional<TimePoint> until) const {
  Histories found = daemon_.GetHistory(
      {.filter = {.id = series.id}, .most_series = 1, .most_runs = count, .until = until});
  return found.series.empty() ? std::vector<RunSummary>() : std::move(found.series.front().runs);
}

std::vector<RunSummary> StoredResults::CountedRuns(const Series& series, int count,
                                                   std::optional<TimePoint> until,
                                                   const std::string& wanted_commit) const {
  const auto is_left_out = [&wanted_commit](const RunSummary& run) {
    const bool is_wanted = !wanted_commit.empty() && IsSameCommit(run.commit, wanted_commit);
    return run.excluded || (run.placement == Placement::kSetAside && !is_wanted);
  };
  for (int asked = count;; asked = std::min(kMostRuns, 2 * asked)) {
    std::vector<RunSummary> runs = Runs(series, asked, until);
    const bool has_more = std::ssize(runs) == asked && asked < kMostRuns;
    std::erase_if(runs, is_left_out);
    if (std::ssize(runs) < count && has_more) continue;
    if (std::ssize(runs) > count) runs.erase(runs.begin(), runs.end() - count);
    return runs;
  }
}

std::vector<Measurement> StoredResults::InFull(const Series& series,
                                               const std::vector<RunSummary>& runs) const {
  std::vector<Measurement> measurements;
  if (runs.empty()) return measurements;
  std::set<std::string> ids;
  for (const RunSummary& run : runs) ids.insert(run.id);
  const TimePoint since = std::ranges::min_element(runs, {}, &RunSummary::place)->place.time;
  Export({.filter = {.id = series.id}, .since = since}, [&](std::vector<Measurement> page) {
    for (Measurement& measurement : page) {
      measurement.key = series.key;
      if (ids.contains(measurement.id)) measurements.push_back(std::move(measurement));
    }
  });
  return measurements;
}

std::vector<Measurement> StoredResults::Latest(const Series& series, int count) const {
  return InFull(series, Runs(series, count));
}

std::vector<Measurement> StoredResults::LatestCounted(const Series& series, int count) const {
  std::vector<Measurement> latest = InFull(series, CountedRuns(series, count));
  if (latest.empty() || !latest.back().environment.contains("device")) return latest;
  latest = InFull(series, CountedRuns(series, count * kMostCards));
  auto first = latest.end();
  for (int runs = 0; runs < count && first != latest.begin(); ++runs) {
    const Measurement& last = *--first;
    std::set<Card> cards{CardOf(last)};
    while (first != latest.begin() && RanTogether(*(first - 1), last) &&
           cards.insert(CardOf(*(first - 1))).second) {
      --first;
    }
  }
  latest.erase(latest.begin(), first);
  return latest;
}

std::optional<Better> StoredResults::DirectionOf(const Series& series) const {
  if (series.better == Better::kHigher || !WasRateMisreadByFirstRelease(series.unit))
    return series.better;
  const std::vector<Measurement> latest = Latest(series, 1);
  return latest.empty() ? series.better : latest.back().better;
}

std::vector<Measurement> StoredResults::Summaries(const Series& series, int count,
                                                  std::optional<TimePoint> until,
                                                  const std::string& wanted_commit) const {
  std::vector<Measurement> summaries;
  const std::optional<Better> better = DirectionOf(series);
  for (const RunSummary& run : CountedRuns(series, count, until, wanted_commit)) {
    if (run.confirmation) continue;
    summaries.emplace_back(MedianOnly(series, run)).better = better;
    if (run.placement == Placement::kSetAside)
      summaries.back().time = run.measured.value_or(run.place.time);
  }
  return summaries;
}

void StoredResults::FillJoiner(const std::vector<Measurement*>& results, SeriesJoiner& joiner) {
  std::map<SeriesKey, std::vector<const Measurement*>> by_family;
  for (const Measurement* result : results) {
    if (HasOpenParams(*result)) by_family[FamilyOf(result->key)].push_back(result);
  }
  for (const auto& [family, members] : by_family) {
    if (std::ranges::all_of(members,
                            [this](auto* result) { return Find(result->key) != nullptr; }) &&
        Family(family).size() == 1) {
      continue;
    }
    for (const SeriesHistory* history : Family(family)) {
      for (Measurement& latest : Latest(history->series, 1)) {
        latest.key.branch = family.branch;
        joiner.AddExisting(latest);
      }
      const auto params = std::make_shared<const TextMap>(history->series.key.params);
      for (const RunSummary& run : Runs(history->series, kMostRuns)) joiner.Pin(run.id, params);
    }
  }
}

}  // namespace benchwatch::client
