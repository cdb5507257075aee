#include "daemon/store/fabric/paired_history_table.h"

#include <limits>

#include "core/model/fabric/paired_series.h"
#include "daemon/store/tables/series_table.h"

namespace benchwatch::daemon {

void PairedHistoryTable::Save(const PairedHistory& history) {
  static const std::string sql = UpsertSql("paired_histories", "series", "message");
  database_.Execute(sql, history.series.id, Blob{history.Encode()});
  if (history.recent.empty() || history.recent.back().outcome != Outcome::kOk) return;
  // The detector takes no figure from such a series, but the metrics show its latest.
  database_.Execute("UPDATE standings SET median = ? WHERE series = ?",
                    history.recent.back().median, history.series.id);
}

std::optional<PairedHistory> PairedHistoryTable::Find(const Series& series) const {
  Query row = database_.Select("SELECT message FROM paired_histories WHERE series = ?", series.id);
  return row.Next() ? PairedHistory::Decode(series, row.Bytes("message")) : std::nullopt;
}

std::vector<PairedHistory> PairedHistoryTable::All() const {
  constexpr std::string_view kSql =
      "SELECT id, benchmark, params, metric, host, device, branch, unit, better, message "
      "FROM paired_histories CROSS JOIN series "
      "WHERE paired_histories.series = id AND NOT retired AND NOT deleted ORDER BY "
      "paired_histories.series";
  return database_.Select(kSql).All([](const Query& row) {
    const Series series = ReadSeries(row);
    return PairedHistory::Decode(series, row.Bytes("message"))
        .value_or(PairedHistory{.series = series});
  });
}

bool PairedHistoryTable::HasAnyOf(const std::string& host) const {
  constexpr std::string_view kSql =
      "SELECT 1 FROM series JOIN paired_histories ON paired_histories.series = id "
      "WHERE host = ? AND NOT retired LIMIT 1";
  return database_.Integer(kSql, host).has_value();
}

std::vector<Series> PairedHistoryTable::SeriesOf(const SeriesKey& nic) const {
  std::vector<Series> found = SeriesTable(database_).List(
      {.host = nic.host}, std::numeric_limits<int>::max(), /*retired_too=*/false);
  std::erase_if(found, [&nic](const Series& series) {
    return series.key.device != nic.device || !IsPairedSeries(series.key);
  });
  return found;
}

}  // namespace benchwatch::daemon
