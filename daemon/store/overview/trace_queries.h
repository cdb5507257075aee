#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "core/model/views.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// A range of runs in a series, including both ends.
struct RunRange {
  RunPlace first{TimePoint::min(), 0};
  RunPlace last{TimePoint::max(), std::numeric_limits<std::int64_t>::max()};

  [[nodiscard]] bool Has(RunPlace place) const { return first <= place && place <= last; }
};

// The fields of a run that decide whether a chart draws it.
struct RunPoint {
  RunPlace place;
  double median = 0;
  Outcome outcome = Outcome::kOk;
  bool excluded = false;
  std::int64_t environment = 0;  // Equal for equal environments.
  std::size_t commit = 0;        // A hash.

  [[nodiscard]] bool counts() const { return outcome == Outcome::kOk && !excluded; }
};

struct TracedRun {
  RunSummary summary;
  std::int64_t environment = 0;
  NumberMap telemetry;
};

struct Peer {
  Series series;
  double baseline = 0;
};

// The history of one series, however long. Runs are ordered by RunPlace.
class TraceQueries : public TableBase {
 public:
  using TableBase::TableBase;

  [[nodiscard]] std::vector<RunPoint> Points(SeriesId series, const RunRange& stretch) const;
  // `places` must be in order.
  [[nodiscard]] std::vector<TracedRun> RunsAt(SeriesId series,
                                              const std::vector<RunPlace>& places) const;
  [[nodiscard]] TextMap Environment(std::int64_t id) const;
  // The summaries have no ids and no counters.
  void ForEachRun(SeriesId series, const RunRange& stretch,
                  const std::function<void(const RunSummary&)>& visit) const;

  // The time of the run `runs` before or after `time`, or of the furthest if there are fewer.
  [[nodiscard]] TimePoint Earlier(SeriesId series, TimePoint time, int runs) const;
  [[nodiscard]] TimePoint Later(SeriesId series, TimePoint time, int runs) const;

  // Other series of the same peer group, from all over the fleet.
  [[nodiscard]] std::vector<Peer> PeersOf(SeriesId series, int most) const;
  // The median of the last run that counts, after `after` and up to `until`.
  [[nodiscard]] std::optional<double> LastMedian(SeriesId series, TimePoint after,
                                                 TimePoint until) const;
};

}  // namespace benchwatch::daemon
