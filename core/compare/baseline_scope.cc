#include "core/compare/baseline_scope.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/compare/cards.h"
#include "core/compare/labels.h"
#include "core/model/wording/series_names.h"

namespace benchwatch {
namespace {

// A series has not ended before another on its host has had this many runs without it.
constexpr std::ptrdiff_t kRunsWithoutIt = 3;
// One pass through a suite, whose benchmarks run one after another, takes no longer than this.
constexpr Duration kLongestSuite = std::chrono::days(1);

SeriesKey WithoutBranch(SeriesKey key) {
  key.branch.clear();
  return key;
}

// When the main branch ran one series, whatever the outcome.
struct Timeline {
  std::vector<TimePoint> times;  // Oldest first. Cards that ran together count once.
  std::string last_commit;

  [[nodiscard]] std::ptrdiff_t RunsAfter(TimePoint time) const {
    return times.end() - std::ranges::upper_bound(times, time);
  }
};
using Timelines = std::map<SeriesKey, Timeline>;

std::map<std::string, Timelines> TimelinesByHost(const Side& reference) {
  std::map<SeriesKey, Runs> series;
  for (const Measurement& run : reference.results) {
    if (run.time && run.outcome != Outcome::kSkipped)
      series[WithoutBranch(run.key)].push_back(&run);
  }
  std::map<std::string, Timelines> hosts;
  for (auto& [key, runs] : series) {
    std::ranges::stable_sort(runs, {}, &Measurement::time);
    Timeline& timeline = hosts[key.host][key];
    timeline.last_commit = runs.back()->commit;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (i + 1 == runs.size() || !RanTogether(*runs[i], *runs[i + 1]))
        timeline.times.push_back(*runs[i]->time);
    }
  }
  return hosts;
}

// Whether the present pause of `series` is more than twice as long as each of its earlier pauses.
// Pauses are counted in runs of `witness` where that was running, so that a holiday has no length.
bool IsUnusualPause(const Timeline& series, const Timeline& other, Duration pause) {
  const std::vector<TimePoint>& times = series.times;
  if (other.times.front() > times.back() && pause <= 2 * kLongestSuite) return false;
  std::vector<Duration> gaps;
  for (std::size_t i = 1; i < times.size(); ++i) {
    gaps.push_back(times[i] - times[i - 1]);
    const std::ptrdiff_t runs = other.RunsAfter(times[i - 1]) - other.RunsAfter(times[i]);
    const bool is_longer = times[i - 1] < other.times.front()
                               ? pause > 2 * gaps.back()
                               : other.RunsAfter(times.back()) > 2 * runs;
    if (!is_longer) return false;
  }
  std::ranges::sort(gaps);
  return gaps.empty() || pause > 2 * gaps[gaps.size() / 2];
}

bool HasEnded(const Timeline& series, const Timelines& host) {
  const TimePoint last = series.times.back();
  const Timeline* newest = &series;
  const Timeline* busiest = &series;
  for (const auto& [key, other] : host) {
    if (other.times.back() > newest->times.back()) newest = &other;
    if (other.RunsAfter(last) > busiest->RunsAfter(last)) busiest = &other;
  }
  const bool is_at_newest_commit =
      !series.last_commit.empty() && series.last_commit == newest->last_commit;
  return !is_at_newest_commit && busiest->RunsAfter(last) >= kRunsWithoutIt &&
         IsUnusualPause(series, *busiest, newest->times.back() - last);
}

// The series that the main branch no longer runs, other than those in `measured`.
std::set<SeriesKey> EndedSeries(const Side& reference, const std::set<std::string>& hosts,
                                const std::set<SeriesKey>& measured) {
  std::set<SeriesKey> ended;
  for (const auto& [host, timelines] : TimelinesByHost(reference)) {
    if (!hosts.contains(host)) continue;
    for (const auto& [key, timeline] : timelines) {
      if (!measured.contains(key) && HasEnded(timeline, timelines)) ended.insert(key);
    }
  }
  return ended;
}

std::string NameOf(const SeriesKey& key) {
  return Label(key) + (key.device.empty() ? "" : " on " + ShortDevice(key.device));
}

std::string DescribeHost(const Measurement& run) {
  if (run.key.host.empty()) return "an unnamed host";
  return (IsPooled(run) ? "pool " : "") + run.key.host;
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
  const std::set<SeriesKey> ended = EndedSeries(input.reference, hosts, measured);
  // Readers record a crash under a name of its own, which a healthy run never has.
  std::set<SeriesKey> ever_ok;
  for (const Measurement& run : input.reference.results) {
    if (run.outcome == Outcome::kOk) ever_ok.insert(WithoutBranch(run.key));
  }
  std::set<std::string> other_places;
  std::set<std::string> ended_names;
  std::set<std::string> never_ok_names;
  std::erase_if(input.reference.results, [&](const Measurement& run) {
    const SeriesKey key = WithoutBranch(run.key);
    if (measured.contains(key)) return false;
    if (!hosts.contains(key.host)) {
      other_places.insert(DescribeHost(run));
      return true;
    }
    if (ever_ok.contains(key) && !ended.contains(key)) return false;
    if (ever_ok.contains(key)) {
      ended_names.insert(NameOf(key));
    } else if (!ended.contains(key) && run.outcome != Outcome::kSkipped) {
      never_ok_names.insert(NameOf(key));
    }
    return true;
  });
  const auto note = [&input](const std::string& text, const std::set<std::string>& names) {
    if (!names.empty()) input.notes.push_back(text + FirstFew({names.begin(), names.end()}) + ".");
  };
  note("The main branch's results from elsewhere were not used: ", other_places);
  note("The main branch no longer measures these, so they are not expected: ", ended_names);
  note("The main branch has only failures of these, so they are not expected: ", never_ok_names);
}

}  // namespace benchwatch
