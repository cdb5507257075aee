#include "core/compare/sides.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/base/text.h"
#include "core/compare/cards.h"
#include "core/compare/labels.h"
#include "core/compare/machines.h"
#include "core/model/commits/forge.h"

namespace benchwatch {
namespace {

bool IsDirtyRun(const Measurement& run) { return run.commit_facts && run.commit_facts->dirty; }

}  // namespace

std::string CommitKey(const std::string& commit) {
  constexpr std::size_t kShortestHash = 7;
  return IsHash(commit) ? commit.substr(0, kShortestHash) : commit;
}

Measurement MedianOnly(const Series& series, const RunSummary& run) {
  Measurement result{
      .id = run.id,
      .key = series.key,
      .unit = series.unit,
      .better = series.better,
      .time = run.place.time,
      .run = run.run,
      .commit = run.commit,
      .outcome = run.outcome,
      .samples = std::vector<double>(run.sample_count > 0 ? 1 : 0, run.samples.median),
      .counters = run.counters};
  result.commit_facts = run.commit_facts;
  return result;
}

Measurement WithMachineOf(const Measurement& full, Measurement summary) {
  summary.environment = full.environment;
  if (IsPooled(full)) summary.environment["host"].clear();
  return summary;
}

std::set<std::string> JudgedIds(const ComparisonInput& input) {
  std::set<std::string> judged;
  for (const Measurement& result : input.reference.results) judged.insert(result.id);
  for (const Side& side : input.candidates) {
    for (const Measurement& result : side.results) judged.insert(result.id);
  }
  return judged;
}

void KeepOneCommit(const std::string& place, const std::string& prefix,
                   std::vector<Measurement>& results) {
  // Some tools record a short hash where others record the whole one.
  std::erase_if(results, [&prefix](const Measurement& result) {
    return !result.commit.starts_with(prefix) && !IsSameCommit(result.commit, prefix);
  });
  std::set<std::string> names;
  for (const Measurement& result : results) names.insert(result.commit);
  std::vector<std::string> commits;
  for (const std::string& name : names) {
    if (!commits.empty() && IsSameCommit(commits.back(), name)) commits.pop_back();
    commits.push_back(name);
  }
  if (commits.size() < 2) return;
  if (commits.front() != prefix) {
    throw InputError(place, {"this is ambiguous, because " + Count(std::ssize(commits), "commit") +
                                 " begin with it: " + FirstFew(commits),
                             "give more of the hash"});
  }
  std::erase_if(results, [&prefix](const Measurement& result) {
    return !IsSameCommit(result.commit, prefix);
  });
}

bool RemoveDirtyRuns(std::vector<Measurement>& runs) {
  std::set<SeriesKey> clean;
  for (const Measurement& run : runs) {
    if (!IsDirtyRun(run)) clean.insert(run.key);
  }
  return std::erase_if(runs, [&clean](const Measurement& run) {
           return IsDirtyRun(run) && clean.contains(run.key);
         }) > 0;
}

void LeaveOutDirtyRuns(Side& side, std::vector<std::string>& notes) {
  if (RemoveDirtyRuns(side.results))
    notes.push_back("The runs of " + side.name + " with uncommitted changes were left out.");
  if (std::ranges::any_of(side.results, IsDirtyRun))
    notes.push_back("Some benchmarks of " + side.name + " ran only with uncommitted changes.");
}

void KeepLatestStack(Side& side, std::vector<std::string>& notes) {
  struct Latest {
    const Measurement* run = nullptr;
    bool has_changed = false;
  };
  std::map<std::pair<SeriesKey, Card>, Latest> cards;
  std::set<std::string> changes;
  std::vector<Measurement> kept;
  for (auto run = side.results.rbegin(); run != side.results.rend(); ++run) {
    Latest& latest = cards[{run->key, CardOf(*run)}];
    // A run that failed may not have got as far as reading its versions.
    if (latest.run == nullptr && run->outcome == Outcome::kOk) latest.run = &*run;
    if (latest.run != nullptr && !latest.has_changed) {
      const std::vector<std::string> found = StackChanges(*run, *latest.run);
      changes.insert(found.begin(), found.end());
      latest.has_changed = !found.empty();
    }
    if (!latest.has_changed) kept.push_back(*run);
  }
  if (changes.empty()) return;
  notes.push_back(fmt::format("The runs of {} from before this change were left out: {}.",
                              side.name, FirstFew({changes.begin(), changes.end()})));
  side.results.assign(kept.rbegin(), kept.rend());
}

}  // namespace benchwatch
