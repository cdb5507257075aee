#include "daemon/store/tables/change_table.h"

#include "daemon/store/encoding/messages.h"

namespace benchwatch::daemon {
namespace {

Change ReadChange(const Query& row) { return DecodeChange(row.Bytes("message")); }

}  // namespace

void ChangeTable::Record(SeriesId series, const Change& change) {
  static const std::string sql =
      UpsertSql("changes", "series, time, sequence", "withdrawn, detected_at, message");
  database_.Execute(sql, series, change.first_after.time, change.first_after.sequence, false,
                    change.detected_at, Blob{Encode(change)});
}

void ChangeTable::Withdraw(SeriesId series, RunPlace first_after) {
  database_.Execute(
      "UPDATE changes SET withdrawn = TRUE WHERE series = ? AND time = ? AND sequence = ?", series,
      first_after.time, first_after.sequence);
}

void ChangeTable::WithdrawFrom(SeriesId series, std::int64_t index) {
  database_.Execute(
      "UPDATE changes SET withdrawn = TRUE WHERE series = ? AND NOT withdrawn AND detected_at >= ?",
      series, index);
}

std::vector<Change> ChangeTable::Latest(SeriesId series, int most) const {
  constexpr std::string_view kSql =
      "SELECT message FROM changes WHERE series = ? AND NOT withdrawn "
      "ORDER BY time DESC, sequence DESC LIMIT ?";
  return database_.Select(kSql, series, most).All(ReadChange);
}

std::vector<Change> ChangeTable::Between(SeriesId series, TimePoint from, TimePoint to) const {
  constexpr std::string_view kSql =
      "SELECT message FROM changes WHERE series = ? AND time BETWEEN ? AND ? AND NOT withdrawn "
      "ORDER BY time, sequence";
  return database_.Select(kSql, series, from, to).All(ReadChange);
}

}  // namespace benchwatch::daemon
