#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/analysis/detection/point.h"
#include "core/model/measurement.h"
#include "core/model/views.h"
#include "daemon/store/tables/context_table.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// How a measurement reached the daemon. The numbers are stored: kImported for a run that is old
// history, and kSubmitted for any other that is not an agent's.
enum class Origin { kAgent = 1, kSubmitted = 2, kImported = 3 };

// The runs of one series that a call has changed.
struct ChangedRuns {
  std::int64_t count = 0;
  RunPlace first;  // The earliest place that any of them had or has.
};

// What RunTable::Add remembers of a series, so that it usually needs to read nothing. Start with an
// empty one, and reset it after a rollback or when other runs have been moved into the series.
struct SeriesMemo {
  RunContext context;
  std::optional<TimePoint> newest;  // No run has, or came with, a later time.
};

// The counters that the runs of one batch need. They are read and saved once for the batch.
struct Arrivals {
  std::int64_t last_sequence = 0;
  std::int64_t uptime = 0;
};

// Reads the columns `time` and `sequence`.
RunPlace ReadPlace(const Query& row);

// Reads kRunSummaryColumns, which are all of a summary but its id and counters.
inline constexpr std::string_view kRunSummaryColumns =
    "time, sequence, flags, detail, run, commit_id, sample_count, lower_quartile, median, "
    "upper_quartile, measured, placement, "
    "(SELECT message FROM commit_facts WHERE commit_facts.id = runs.facts) AS facts_message";
RunSummary ReadRunSummary(const Query& row);

// The measurements: a summary of each, and its samples. Every list is ordered by RunPlace.
class RunTable : public TableBase {
 public:
  using TableBase::TableBase;

  [[nodiscard]] Arrivals ReadArrivals() const;
  // Call this after a batch's last Add.
  void SaveArrivals(const Arrivals& arrivals);

  // Stores `measurement` in `series`, to whose unit it must be convertible. Returns nothing for a
  // repeat. `instead` replaces the time of the measurement, and is required if it has none.
  std::optional<Point> Add(const Series& series, const Measurement& measurement, Origin origin,
                           std::optional<TimePoint> instead, SeriesMemo& memo, Arrivals& arrivals);

  // `run` is a run's label, or the start of its id.
  ChangedRuns SetExcluded(SeriesId series, const std::string& run, bool excluded);
  void AddDecisions(SeriesId series, RunPlace place, Decisions decisions);

  // How many runs are dated after `time`, counting no further than `most`.
  [[nodiscard]] std::int64_t CountAfter(SeriesId series, TimePoint time, int most) const;
  // Gives each run that is dated after `horizon` the latest time of the runs that had arrived
  // before it. Without any, it goes just before the series' other runs, or else to `now`.
  ChangedRuns RedateAfter(SeriesId series, TimePoint horizon, TimePoint now);

  // Gives `time` to each later run of old history that came without a time of its own. Returns
  // whether there was any.
  bool RedateUndatedHistory(SeriesId series, TimePoint time);

  // How many measurements have ever been stored, and how many of those have not been deleted.
  [[nodiscard]] std::int64_t Count() const;
  [[nodiscard]] std::int64_t CountKept() const;

  // Unless `excluded_too`, this also leaves out the runs that are set aside.
  [[nodiscard]] std::vector<RunSummary> Latest(SeriesId series, int most, TimePoint until,
                                               bool excluded_too) const;
  // The job of the latest run, if an agent made that run.
  [[nodiscard]] std::string AgentJob(SeriesId series) const;

  // UpTo returns the last `most` runs that are ok, not extra and not excluded. From returns the
  // first `most` that are not excluded. Both include the run at the given place, and leave out
  // those that are set aside.
  [[nodiscard]] std::vector<PlacedRun> UpTo(const Series& series, RunPlace last, int most) const;
  [[nodiscard]] std::vector<PlacedRun> From(const Series& series, RunPlace first, int most) const;
  // SeriesStore describes this.
  [[nodiscard]] std::vector<PlacedRun> RerunsBetween(const Series& series, RunPlace first,
                                                     RunPlace last, int most) const;

  // These two begin after `after`, or at the first run if it is absent.

  void ForEachPoint(SeriesId series, const std::optional<RunPlace>& after,
                    const std::function<void(const Point&)>& visit) const;
  // Ignores the query's filter. Stops when `visit` returns false.
  void ForEachMeasurement(const Series& series, const ExportQuery& query,
                          const std::optional<RunPlace>& after,
                          const std::function<bool(PlacedRun)>& visit) const;

 private:
  [[nodiscard]] TimePoint NewestTime(SeriesId series) const;
  [[nodiscard]] bool ClaimTime(SeriesId series, const Measurement& measurement,
                               std::optional<TimePoint> instead);
  [[nodiscard]] std::optional<std::int64_t> Intern(const std::optional<CommitFacts>& facts);
};

}  // namespace benchwatch::daemon
