#include "daemon/store/suspicion_table.h"

namespace benchwatch::daemon {

std::optional<StoredSuspicion> SuspicionTable::Find(SeriesId series) const {
  Query row = database_.Select(
      "SELECT time, sequence, job, asked, overdue FROM suspicions WHERE series = ?", series);
  if (!row.Next()) return std::nullopt;
  return {{{row.Time(0), row.Integer(1)}, row.Text(2), row.Time(3), row.Integer(4) != 0}};
}

void SuspicionTable::Save(const Series& series, const StoredSuspicion& suspicion) {
  database_.Execute("INSERT OR REPLACE INTO suspicions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", series.id,
                    series.key.host, series.key.device, suspicion.job, suspicion.suspect.time,
                    suspicion.suspect.sequence, suspicion.asked, suspicion.overdue);
}

bool SuspicionTable::Remove(SeriesId series) {
  return database_.Execute("DELETE FROM suspicions WHERE series = ?", series) > 0;
}

std::vector<SeriesId> SuspicionTable::AskedBefore(TimePoint time) const {
  return database_.Integers("SELECT series FROM suspicions WHERE NOT overdue AND asked <= ?", time);
}

std::vector<ExtraRunOrder> SuspicionTable::OrdersFor(const std::string& host,
                                                     Duration spacing) const {
  std::vector<ExtraRunOrder> orders;
  for (Query row = database_.Select("SELECT DISTINCT job, device FROM suspicions WHERE host = ? "
                                    "AND NOT overdue ORDER BY 1, 2",
                                    host);
       row.Next();) {
    orders.push_back({row.Text(0), row.Text(1), spacing});
  }
  return orders;
}

}  // namespace benchwatch::daemon
