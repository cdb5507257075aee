#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/analysis/detection/series_state.h"
#include "core/model/series.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

struct StoredSeries {
  Series series;
  bool has_samples = false;  // Until a run has samples, the unit and direction may change.
  // The first release took lower as better for this series, perhaps only as a default.
  bool direction_in_doubt = false;
};

// Reads the columns id, benchmark, params, metric, host, device, branch, unit and better.
Series ReadSeries(const Query& row);

class SeriesTable : public TableBase {
 public:
  using TableBase::TableBase;

  [[nodiscard]] std::optional<StoredSeries> Find(const SeriesKey& key) const;
  // The same for several keys, in one round trip.
  [[nodiscard]] std::vector<std::optional<StoredSeries>> FindEach(
      std::span<const SeriesKey> keys) const;
  [[nodiscard]] Series Get(SeriesId id) const;

  // Adds the series if its id is 0, and otherwise updates its unit and direction.
  SeriesId Save(const StoredSeries& stored);

  void SetRetired(SeriesId id, bool retired);
  // Hides the series from every call but Get, and lets a new series have its key.
  void MarkDeleted(SeriesId id);

  // Counts retired series too.
  [[nodiscard]] std::int64_t Count() const;
  [[nodiscard]] std::int64_t CountInService(const std::string& host) const;

  // The first `most` that match, ordered by host, device and benchmark.
  [[nodiscard]] std::vector<Series> List(const SeriesFilter& filter, int most,
                                         bool retired_too) const;
  [[nodiscard]] std::int64_t CountMatching(const SeriesFilter& filter, bool retired_too) const;

  // The series in service that match, in ascending order.
  [[nodiscard]] std::vector<SeriesId> Ids(const SeriesFilter& filter) const;

  // The match with the lowest id that is not below `from`.
  [[nodiscard]] std::optional<Series> NextMatching(const SeriesFilter& filter, SeriesId from) const;

  // A series of the same benchmark from each of the first `most` other hosts, by name.
  [[nodiscard]] std::vector<Series> OnOtherHosts(const Series& series, int most) const;

  // The first `most` series in service of the same job as `key`, on any device of the main branch.
  [[nodiscard]] std::vector<Series> OfSameJob(const SeriesKey& key, int most) const;

  // The noise is slow to compute, so the stored figure is kept unless `renew_noise` is set.
  void SaveStanding(SeriesId id, const SeriesState& state, bool renew_noise);
};

}  // namespace benchwatch::daemon
