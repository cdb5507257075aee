#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/analysis/point.h"
#include "core/base/sqlite.h"
#include "core/model/measurement.h"
#include "core/model/views.h"
#include "daemon/store/context_table.h"

namespace benchwatch {

// How a measurement reached the daemon. The numbers are stored.
enum class Origin { kAgent = 1, kSubmitted = 2, kImported = 3 };

// What people have accepted as of a run. The numbers are stored, as bits.
enum class Acceptance { kLevel = 1, kOutcomes = 2 };

// Measurements: a summary of each, and its samples. Every list is in order of place.
class RunTable {
 public:
  explicit RunTable(Database& database) : database_(database) {}

  // Stores `measurement` in `series`, to whose unit it must be convertible. Nothing if it is a
  // repeat. It is dated `instead` if that is given, as it must be if it has no time of its own.
  std::optional<Point> Add(const Series& series, const Measurement& measurement, Origin origin,
                           std::optional<TimePoint> instead, RunContext& context);

  // `run` is a label, or the start of an id. Returns how many runs that changed.
  std::int64_t SetExcluded(SeriesId series, const std::string& run, bool excluded);
  void Accept(SeriesId series, RunPlace place, Acceptance what);

  // How many measurements have been stored.
  [[nodiscard]] std::int64_t Count() const;

  [[nodiscard]] std::vector<RunSummary> Latest(SeriesId series, int most, TimePoint until) const;
  // The job of the latest run, if an agent made that.
  [[nodiscard]] std::string AgentJob(SeriesId series) const;

  // As in Records.
  [[nodiscard]] std::vector<PlacedRun> UpTo(const Series& series, RunPlace last, int most) const;
  [[nodiscard]] std::vector<PlacedRun> From(const Series& series, RunPlace first, int most) const;

  // These two begin after `after`, or at the first run if it is absent.

  // An excluded run is given as a skipped one.
  void ForEachPoint(SeriesId series, const std::optional<RunPlace>& after,
                    const std::function<void(const Point&)>& visit) const;
  // Ignores the query's filter. Stops when `visit` returns false.
  void ForEachMeasurement(const Series& series, const ExportQuery& query,
                          const std::optional<RunPlace>& after,
                          const std::function<bool(PlacedRun)>& visit) const;

 private:
  [[nodiscard]] bool ClaimTime(SeriesId series, const Measurement& measurement,
                               std::optional<TimePoint> instead);

  Database& database_;
};

}  // namespace benchwatch
