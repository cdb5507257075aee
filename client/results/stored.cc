#include "client/results/stored.h"

#include <algorithm>

#include "core/base/text.h"

namespace benchwatch {
namespace {

// The most that the daemon puts in one answer.
constexpr int kMostRuns = 200'000;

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

const std::vector<const SeriesHistory*>& StoredResults::Family(const SeriesKey& key) {
  if (!host_is_listed_.contains(key.host)) host_is_listed_[key.host] = List({.host = key.host});
  if (!host_is_listed_[key.host] && listed_benchmarks_.emplace(key.host, key.benchmark).second &&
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

std::vector<Measurement> StoredResults::Latest(const Series& series, int count) const {
  const std::vector<RunSummary> runs = Runs(series, count);
  std::vector<Measurement> latest;
  if (runs.empty()) return latest;
  Export({.filter = {.id = series.id}, .since = runs.front().place.time},
         [&](std::vector<Measurement> page) {
           for (Measurement& measurement : page) {
             measurement.key = series.key;
             latest.push_back(std::move(measurement));
           }
         });
  if (std::ssize(latest) > count) latest.erase(latest.begin(), latest.end() - count);
  return latest;
}

std::vector<Measurement> StoredResults::Summaries(const Series& series, int count,
                                                  std::optional<TimePoint> until) const {
  std::vector<Measurement> summaries;
  for (const RunSummary& run : Runs(series, count, until)) {
    if (run.outcome != Outcome::kOk || run.excluded || run.confirmation) continue;
    summaries.push_back({.id = run.id,
                         .key = series.key,
                         .unit = series.unit,
                         .better = series.better,
                         .time = run.place.time,
                         .run = run.run,
                         .commit = run.commit,
                         .samples = {run.samples.median},
                         .counters = run.counters});
  }
  return summaries;
}

void StoredResults::Introduce(const std::vector<Measurement*>& results, SeriesJoiner& joiner) {
  std::map<SeriesKey, std::vector<const Measurement*>> by_family;
  for (const Measurement* result : results) {
    if (HasOpenParams(*result)) by_family[FamilyOf(result->key)].push_back(result);
  }
  for (const auto& [family, members] : by_family) {
    if (std::all_of(members.begin(), members.end(),
                    [this](auto* result) { return Find(result->key) != nullptr; }) &&
        Family(family).size() == 1) {
      continue;
    }
    for (const SeriesHistory* history : Family(family)) {
      for (Measurement& latest : Latest(history->series, 1)) {
        latest.key.branch = family.branch;
        joiner.Know(latest);
      }
      const auto params = std::make_shared<const TextMap>(history->series.key.params);
      for (const RunSummary& run : Runs(history->series, kMostRuns)) joiner.Pin(run.id, params);
    }
  }
}

}  // namespace benchwatch
