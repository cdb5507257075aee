#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/analysis/detection/series_state.h"
#include "core/model/series.h"
#include "core/sql/sqlite.h"

namespace benchwatch::daemon {

struct StoredSeries {
  Series series;
  bool has_samples = false;  // Until it has, its unit and direction may still change.
  bool retired = false;
  // The first release stored it with lower as better, which none of its runs may have asked for.
  bool direction_in_doubt = false;
};

class SeriesTable {
 public:
  explicit SeriesTable(Database& database) : database_(database) {}

  [[nodiscard]] std::optional<StoredSeries> Find(const SeriesKey& key) const;
  [[nodiscard]] Series Get(SeriesId id) const;

  // Adds the series if its id is 0, and otherwise updates its unit and direction.
  SeriesId Save(const StoredSeries& stored);

  void SetRetired(SeriesId id, bool retired);

  // How many there have ever been.
  [[nodiscard]] std::int64_t Count() const;
  [[nodiscard]] std::int64_t CountInService(const std::string& host) const;

  // The first `most` that match, ordered by host, device and benchmark.
  [[nodiscard]] std::vector<Series> List(const SeriesFilter& filter, int most,
                                         bool retired_too) const;
  [[nodiscard]] std::int64_t CountMatching(const SeriesFilter& filter, bool retired_too) const;

  // The match with the lowest id that is not below `from`.
  [[nodiscard]] std::optional<Series> NextMatching(const SeriesFilter& filter, SeriesId from) const;

  // A series of the same benchmark from each of the first `most` other hosts, by name.
  [[nodiscard]] std::vector<Series> OnOtherHosts(const Series& series, int most) const;

  // The noise takes time to work out, and seldom needs renewing.
  void SaveStanding(SeriesId id, const SeriesState& watch, bool renew_noise);

 private:
  Database& database_;
};

}  // namespace benchwatch::daemon
