#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/analysis/series_watch.h"
#include "core/base/sqlite.h"
#include "core/model/views.h"

namespace benchwatch {

// How a measurement reached the daemon. The numbers are stored.
enum class Origin { kAgent = 1, kSubmitted = 2 };

// Measurements: a summary of each, and its samples. Every list is in order of place.
class RunTable {
 public:
  explicit RunTable(Database& database) : database_(database) {}

  // Stores `measurement` in `series`, to whose unit it must be convertible. Nothing if it is a
  // repeat.
  std::optional<Point> Add(const Series& series, const Measurement& measurement, Origin origin,
                           TimePoint now);

  // How many measurements have been stored.
  [[nodiscard]] std::int64_t Count() const;

  [[nodiscard]] std::vector<RunSummary> Latest(SeriesId series, int most) const;
  [[nodiscard]] RunSummary Get(SeriesId series, RunPlace place) const;

  // These two begin after `after`, or at the first run if it is absent.
  void ForEachPoint(SeriesId series, const std::optional<RunPlace>& after,
                    const std::function<void(const Point&)>& visit) const;
  // Stops when `visit` returns false.
  void ForEachMeasurement(const Series& series, const std::optional<RunPlace>& after,
                          const std::function<bool(RunPlace, Measurement)>& visit) const;

 private:
  Database& database_;
};

}  // namespace benchwatch
