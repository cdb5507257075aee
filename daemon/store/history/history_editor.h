#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/model/series.h"
#include "daemon/store/tables/run_table.h"

namespace benchwatch::daemon {

// Deletes and moves stored runs. The caller must judge the series again afterwards.
class HistoryEditor : public TableBase {
 public:
  using TableBase::TableBase;

  [[nodiscard]] std::int64_t CountRuns(SeriesId series) const;
  [[nodiscard]] std::int64_t CountImportedRuns(SeriesId series, std::int64_t import_id) const;

  // Also deletes the hardware events that those runs showed.
  ChangedRuns DeleteImportedRuns(SeriesId series, std::int64_t import_id);

  // Deletes the runs, changes and saved states of a series, and frees its key. Its findings stay,
  // and must be closed first.
  void DeleteSeries(SeriesId series);

  // No series may have the resulting key.
  void Rename(SeriesId series, const std::string& benchmark);

  // Gives the runs and findings of `from` to `to`, whose unit they must be convertible to. Each run
  // of both is then at the time of its measuring. What stays behind are the runs that `to` has too,
  // comparisons with peers, and the findings of incidents that both are part of.
  void MoveHistory(const Series& from, const Series& to);

 private:
  // `runs` is a condition in which ?1 is `series` and ?2 is `import_id`.
  std::int64_t DeleteRuns(std::string_view runs, SeriesId series, std::int64_t import_id);
  void ConvertUnit(const Series& series, const std::string& unit);
};

}  // namespace benchwatch::daemon
