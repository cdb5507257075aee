#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "core/analysis/detection/point.h"
#include "core/analysis/detection/settings.h"
#include "core/analysis/incidents/peers.h"

namespace benchwatch {

// Whether extra runs of a series are available.
enum class ExtraRuns {
  kUnwanted,  // The daemon is set not to confirm.
  kNoAgent,
  kComing,
  kOverdue,
};

// What judging reads and writes, apart from incidents: the daemon's store, or memory for
// `benchwatch detect`.
class SeriesStore {
 public:
  virtual ~SeriesStore() = default;

  virtual std::int64_t SeriesCount() = 0;
  virtual Series GetSeries(SeriesId id) = 0;
  virtual DetectorSettings SettingsOf(const Series& series) = 0;
  // A series of the same benchmark from each of the first `most` other hosts, by name.
  virtual std::vector<Series> OnOtherHosts(const Series& series, int most) = 0;
  // The number that the series' GPU has on its host, if that is known.
  virtual std::optional<int> GpuIndex(const SeriesKey& key) = 0;

  // Returns the runs that a Lookback returns.
  virtual std::vector<PlacedRun> RunsUpTo(const Series& series, RunPlace last, int most) = 0;
  // The first `most` from `first` on that are not excluded or set aside, even extra or failed ones.
  virtual std::vector<PlacedRun> RunsFrom(const Series& series, RunPlace first, int most) = 0;
  // The last `most` ok runs between two places that are set aside and not excluded.
  virtual std::vector<PlacedRun> RerunsBetween(const Series& series, RunPlace first, RunPlace last,
                                               int most) = 0;

  // A change at the same run of the series is replaced, and stands again if it was withdrawn.
  virtual void SaveChange(const Series& series, const Change& change) = 0;
  virtual void WithdrawChange(const Series& series, RunPlace first_after) = 0;

  // Whether extra runs would be available. This call requests none.
  virtual ExtraRuns ExtraRunsOf(const Series& series) = 0;
  // Requests extra runs to test `suspect`. Without a suspect, it withdraws the request.
  virtual ExtraRuns Confirm(const Series& series, std::optional<RunPlace> suspect) = 0;

  virtual std::optional<PeerLevel> LevelOf(SeriesId series) = 0;
  // The series' peer group, or "" if it is in none.
  virtual std::string GroupOf(SeriesId series) = 0;
  virtual void SaveLevel(const std::string& group, const Series& series,
                         const PeerLevel& level) = 0;
  virtual void RemoveLevel(const Series& series) = 0;
  // The group's sample: the first kMostPeers by PeerOrder.
  virtual std::vector<PeerLevel> Peers(const std::string& group) = 0;
  // All of the group that were found slow, or whose `best` is worse than `bound`.
  virtual std::vector<PeerLevel> SlowPeers(const std::string& group, double bound,
                                           Better better) = 0;
};

inline constexpr RunPlace kEarliestPlace{TimePoint::min(), 0};
inline constexpr RunPlace kLatestPlace{TimePoint::max(), 0};

// No run of a series lies between `place` and these.
constexpr RunPlace JustBefore(RunPlace place) { return {place.time, place.sequence - 1}; }
constexpr RunPlace JustAfter(RunPlace place) { return {place.time, place.sequence + 1}; }

// This place is after every run of that time.
constexpr RunPlace LastPlaceAt(TimePoint time) {
  return {time, std::numeric_limits<std::int64_t>::max()};
}

}  // namespace benchwatch
