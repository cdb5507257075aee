#include "core/compare/baseline_scope.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/compare/cards.h"
#include "core/compare/labels.h"
#include "core/model/wording.h"

namespace benchwatch {
namespace {

// A series has ended once another on its host has had this many runs without it.
constexpr int kRunsWithoutIt = 3;

SeriesKey WithoutBranch(SeriesKey key) {
  key.branch.clear();
  return key;
}

// How far the main branch has come on one host.
struct Progress {
  const Measurement* newest = nullptr;
  TimePoint recent = TimePoint::min();  // Some series has had kRunsWithoutIt runs from then on.

  // `runs` are those of one series, oldest first. All of them have a time.
  void Add(const Runs& runs) {
    if (newest == nullptr || newest->time < runs.back()->time) newest = runs.back();
    int count = 0;
    for (std::size_t i = runs.size(); i-- > 0 && count < kRunsWithoutIt;) {
      if (i + 1 < runs.size() && RanTogether(*runs[i], *runs[i + 1])) continue;
      if (++count == kRunsWithoutIt) recent = std::max(recent, *runs[i]->time);
    }
  }
};

Duration UsualInterval(const Runs& runs) {
  std::vector<Duration> intervals;
  for (std::size_t i = 1; i < runs.size(); ++i) {
    if (!RanTogether(*runs[i - 1], *runs[i]))
      intervals.push_back(*runs[i]->time - *runs[i - 1]->time);
  }
  std::ranges::sort(intervals);
  return intervals.empty() ? Duration() : intervals[intervals.size() / 2];
}

// A nightly benchmark has not ended merely because an hourly one has run since.
bool HasEnded(const Runs& runs, const Progress& host) {
  const Measurement& last = *runs.back();
  const bool is_at_newest_commit = !last.commit.empty() && last.commit == host.newest->commit;
  return !is_at_newest_commit &&
         *last.time<host.recent&& * host.newest->time - *last.time> 2 * UsualInterval(runs);
}

std::set<SeriesKey> EndedSeries(const Side& reference) {
  std::map<SeriesKey, Runs> series;
  for (const Measurement& run : reference.results) {
    if (run.time && run.outcome == Outcome::kOk) series[WithoutBranch(run.key)].push_back(&run);
  }
  std::map<std::string, Progress> hosts;
  for (auto& [key, runs] : series) {
    std::ranges::stable_sort(runs, {}, &Measurement::time);
    hosts[key.host].Add(runs);
  }
  std::set<SeriesKey> ended;
  for (const auto& [key, runs] : series) {
    if (HasEnded(runs, hosts.at(key.host))) ended.insert(key);
  }
  return ended;
}

}  // namespace

void NarrowBaseline(ComparisonInput& input) {
  std::set<std::string> hosts;
  std::set<SeriesKey> measured;
  for (const Side& side : input.candidates) {
    for (const Measurement& run : side.results) {
      hosts.insert(run.key.host);
      measured.insert(WithoutBranch(run.key));
    }
  }
  const std::set<SeriesKey> ended = EndedSeries(input.reference);
  std::set<std::string> other_places;
  std::set<std::string> ended_names;
  std::erase_if(input.reference.results, [&](const Measurement& run) {
    const SeriesKey key = WithoutBranch(run.key);
    if (measured.contains(key)) return false;
    if (!hosts.contains(key.host)) {
      other_places.insert(key.host.empty() ? "an unnamed host"
                                           : (IsPooled(run) ? "pool " : "") + key.host);
      return true;
    }
    if (!ended.contains(key)) return run.outcome != Outcome::kOk;
    ended_names.insert(Label(key) + (key.device.empty() ? "" : " on " + ShortDevice(key.device)));
    return true;
  });
  if (!other_places.empty()) {
    input.notes.push_back("The main branch's results from elsewhere were not used: " +
                          FirstFew({other_places.begin(), other_places.end()}) + ".");
  }
  if (!ended_names.empty()) {
    input.notes.push_back("The main branch no longer measures these, so they are not expected: " +
                          FirstFew({ended_names.begin(), ended_names.end()}) + ".");
  }
}

}  // namespace benchwatch
