#include "daemon/store/tables/suspicion_table.h"

namespace benchwatch::daemon {

std::optional<StoredSuspicion> SuspicionTable::Find(SeriesId series) const {
  Query row = database_.Select(
      "SELECT time, sequence, job, asked, overdue FROM suspicions WHERE series = ?", series);
  if (!row.Next()) return std::nullopt;
  return {{{row.Time("time"), row.Integer("sequence")},
           row.Text("job"),
           row.Time("asked"),
           row.Bool("overdue")}};
}

void SuspicionTable::Save(const Series& series, const StoredSuspicion& suspicion) {
  static const std::string sql =
      UpsertSql("suspicions", "series", "host, device, job, time, sequence, asked, overdue");
  database_.Execute(sql, series.id, series.key.host, series.key.device, suspicion.job,
                    suspicion.suspect.time, suspicion.suspect.sequence, suspicion.asked,
                    suspicion.overdue);
}

bool SuspicionTable::Remove(SeriesId series) {
  return database_.CountChanged("DELETE FROM suspicions WHERE series = ?", series) > 0;
}

std::vector<SeriesId> SuspicionTable::AskedBefore(TimePoint time) const {
  return database_.Integers(
      "SELECT series FROM suspicions WHERE NOT overdue AND asked <= ? ORDER BY series", time);
}

std::vector<ExtraRunOrder> SuspicionTable::OrdersFor(const std::string& host,
                                                     Duration spacing) const {
  constexpr std::string_view kSql =
      "SELECT DISTINCT job, device FROM suspicions WHERE host = ? AND NOT overdue ORDER BY 1, 2";
  return database_.Select(kSql, host).All([spacing](const Query& row) {
    return ExtraRunOrder{row.Text("job"), row.Text("device"), spacing};
  });
}

}  // namespace benchwatch::daemon
