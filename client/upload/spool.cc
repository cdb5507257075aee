#include "client/upload/spool.h"

#include "core/convert/packing.h"
#include "core/import/series_joiner.h"

namespace benchwatch::client {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kSpoolTables = R"sql(
CREATE TABLE results (
  id INTEGER PRIMARY KEY,
  file INTEGER NOT NULL,
  time INTEGER NOT NULL,  -- the highest there is, if the result has none
  unit TEXT,              -- with the direction; null if the result has no samples
  family BLOB,            -- null unless the result has open params
  run TEXT NOT NULL,
  series BLOB NOT NULL,
  place TEXT NOT NULL,
  measurement BLOB NOT NULL
);
CREATE INDEX results_by_family ON results (family) WHERE family IS NOT NULL;
)sql";

// Only the ids are sorted, which keeps SQLite's own temporary files small.
std::string_view IdsOf(ResultSpool::Selection selection) {
  using enum ResultSpool::Selection;
  switch (selection) {
    case kByTime:
      return "SELECT id FROM results ORDER BY time, id";
    case kBySeriesAndTime:
      return "SELECT id FROM results ORDER BY series, time, id";
    case kFirstOfEachSeries:
      return "SELECT min(id) AS id FROM results GROUP BY series ORDER BY series";
    case kFirstOfEachUnit:
      return "SELECT min(id) AS id FROM results GROUP BY file, series, unit ORDER BY 1";
    case kOpenParams:
      return "SELECT id FROM results WHERE family IS NOT NULL ORDER BY family, time, run, id";
    case kAsRead:
      break;
  }
  return "SELECT id FROM results ORDER BY id";
}

void AppendSortable(std::string_view text, std::string& bytes) {
  for (const char c : text) {
    bytes += c;
    if (c == '\0') bytes += '\2';
  }
  bytes += "\0\1"sv;
}

std::optional<std::string> UnitAndDirection(const Measurement& measurement) {
  if (measurement.samples.empty()) return std::nullopt;
  return std::string(measurement.better ? ToString(*measurement.better) : "") + " " +
         measurement.unit;
}

}  // namespace

std::string SortableKey(const SeriesKey& key) {
  std::string bytes;
  AppendSortable(key.benchmark, bytes);
  for (const auto& [name, value] : key.params) {
    AppendSortable(name, bytes);
    AppendSortable(value, bytes);
  }
  bytes += "\0\0"sv;
  for (const std::string* part : {&key.metric, &key.host, &key.device, &key.branch}) {
    AppendSortable(*part, bytes);
  }
  return bytes;
}

ResultSpool::ResultSpool() : database_(SqliteDatabase::Temporary(kSpoolTables)) {}

void ResultSpool::Add(const ReadResult& result) {
  const Measurement& measurement = result.measurement;
  const std::string family =
      HasOpenParams(measurement) ? SortableKey(FamilyOf(measurement.key)) : "";
  database_.Execute("INSERT INTO results VALUES (?, ?, ?, ?, nullif(?, x''), ?, ?, ?, ?)",
                    ++last_added_, files_, measurement.time.value_or(TimePoint::max()),
                    UnitAndDirection(measurement), Blob{family}, measurement.run,
                    Blob{SortableKey(measurement.key)}, result.place, Blob{Pack(measurement)});
}

void ResultSpool::KeepFile() {
  ++files_;
  last_kept_ = last_added_;
}

void ResultSpool::DropFile() {
  database_.Execute("DELETE FROM results WHERE id > ?", last_kept_);
  last_added_ = last_kept_;
}

ResultSpool::Entry ResultSpool::Load(std::int64_t id) const {
  Query row = database_.Select("SELECT file, measurement, place FROM results WHERE id = ?", id);
  row.Next();
  return {id,
          static_cast<std::size_t>(row.Integer("file")),
          {UnpackMeasurement(row.Text("measurement")), row.Text("place")}};
}

void ResultSpool::ForEach(Selection selection, const std::function<void(Entry)>& visit) const {
  for (Query row = database_.Select(IdsOf(selection)); row.Next();) visit(Load(row.Integer("id")));
}

void ResultSpool::ForEachLatestAfter(TimePoint time,
                                     const std::function<void(Entry)>& visit) const {
  // With max(), SQLite takes the other columns from the row that has the maximum.
  for (Query row = database_.Select(
           "SELECT id, max(time) FROM results WHERE time > ? AND time < ? GROUP BY file", time,
           TimePoint::max());
       row.Next();) {
    visit(Load(row.Integer("id")));
  }
}

std::vector<Measurement> ResultSpool::SeriesOfFamily(const SeriesKey& family) const {
  std::vector<Measurement> results;
  for (const std::int64_t id :
       database_.Integers("SELECT min(id) FROM results WHERE family = ? GROUP BY series",
                          Blob{SortableKey(family)})) {
    results.push_back(Load(id).result.measurement);
  }
  return results;
}

void ResultSpool::Replace(std::int64_t id, const Measurement& measurement) {
  database_.Execute("UPDATE results SET series = ?, measurement = ? WHERE id = ?",
                    Blob{SortableKey(measurement.key)}, Blob{Pack(measurement)}, id);
}

}  // namespace benchwatch::client
