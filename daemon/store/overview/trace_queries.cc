#include "daemon/store/overview/trace_queries.h"

#include <algorithm>

#include "core/json/stored_json.h"
#include "daemon/store/readings.h"
#include "daemon/store/series_table.h"

namespace benchwatch::daemon {
namespace {

std::string SelectSummaries(const std::string& more_columns, const std::string& rest) {
  return "SELECT time, sequence, outcome, detail, run, commit_id, sample_count, lower_quartile, "
         "median, upper_quartile, confirmation, excluded" +
         more_columns +
         " FROM runs LEFT JOIN contexts USING (context) "
         "WHERE series = ? AND time BETWEEN ? AND ? " +
         rest + " ORDER BY time, sequence";
}

RunSummary ReadSummary(const Query& row) {
  return {.place = {row.Time(0), row.Integer(1)},
          .outcome = static_cast<Outcome>(row.Integer(2)),
          .detail = row.Text(3),
          .run = row.Text(4),
          .commit = row.Text(5),
          .sample_count = row.Integer(6),
          .samples = {row.Real(7), row.Real(8), row.Real(9)},
          .confirmation = row.Integer(10) != 0,
          .excluded = row.Integer(11) != 0};
}

}  // namespace

std::vector<RunPoint> TraceQueries::Points(SeriesId series, const Stretch& stretch) const {
  std::vector<RunPoint> points;
  for (Query row = database_.Select(
           "SELECT time, sequence, median, outcome, excluded, environment, commit_id FROM runs "
           "LEFT JOIN contexts USING (context) WHERE series = ? AND time BETWEEN ? AND ?",
           series, stretch.first.time, stretch.last.time);
       row.Next();) {
    const RunPlace place{row.Time(0), row.Integer(1)};
    if (!stretch.Has(place)) continue;
    points.push_back({place, row.Real(2), static_cast<Outcome>(row.Integer(3)), row.Integer(4) != 0,
                      row.Integer(5), std::hash<std::string>()(row.Text(6))});
  }
  // They nearly always are in order, and SQLite would sort them regardless.
  const auto by_place = [](const RunPoint& a, const RunPoint& b) { return a.place < b.place; };
  if (!std::is_sorted(points.begin(), points.end(), by_place)) {
    std::sort(points.begin(), points.end(), by_place);
  }
  return points;
}

std::vector<TracedRun> TraceQueries::RunsAt(SeriesId series,
                                            const std::vector<RunPlace>& places) const {
  std::vector<TracedRun> runs;
  if (places.empty()) return runs;
  const std::string sequences =
      Json::Array(places, [](RunPlace place) { return Json(place.sequence); }).Dump();
  for (Query row = database_.Select(
           SelectSummaries(", iif(typeof(id) = 'blob', lower(hex(id)), id), environment, " +
                               std::string(kReadingColumns),
                           "AND sequence IN (SELECT value FROM json_each(?))"),
           series, places.front().time, places.back().time, sequences);
       row.Next();) {
    Measurement readings;
    DecodeReadings({row.Text(14), row.Text(15), row.Text(16)}, readings);
    runs.push_back({ReadSummary(row), row.Integer(13), std::move(readings.telemetry)});
    runs.back().summary.id = row.Text(12);
  }
  return runs;
}

TextMap TraceQueries::Environment(std::int64_t id) const {
  Query row = database_.Select("SELECT text FROM texts WHERE id = ?", id);
  return row.Next() ? DecodeTextMap(row.Text(0)) : TextMap();
}

void TraceQueries::ForEachRun(SeriesId series, const Stretch& stretch,
                              const std::function<void(const RunSummary&)>& visit) const {
  for (Query row =
           database_.Select(SelectSummaries("", ""), series, stretch.first.time, stretch.last.time);
       row.Next();) {
    if (const RunSummary run = ReadSummary(row); stretch.Has(run.place)) visit(run);
  }
}

TimePoint TraceQueries::Earlier(SeriesId series, TimePoint time, int runs) const {
  return FromMicros(database_
                        .Integer("SELECT min(time) FROM (SELECT time FROM runs WHERE series = ? "
                                 "AND time < ? ORDER BY time DESC LIMIT ?)",
                                 series, time, runs)
                        .value_or(ToMicros(time)));
}

TimePoint TraceQueries::Later(SeriesId series, TimePoint time, int runs) const {
  return FromMicros(database_
                        .Integer("SELECT max(time) FROM (SELECT time FROM runs WHERE series = ? "
                                 "AND time > ? ORDER BY time LIMIT ?)",
                                 series, time, runs)
                        .value_or(ToMicros(time)));
}

std::vector<Peer> TraceQueries::PeersOf(SeriesId series, int most) const {
  std::vector<Peer> peers;
  for (Query row = database_.Select(
           "SELECT series, baseline FROM peers WHERE series != ?1 AND peer_group = "
           "(SELECT peer_group FROM peers WHERE series = ?1) ORDER BY rank LIMIT ?2",
           series, most);
       row.Next();) {
    peers.push_back({SeriesTable(database_).Get(row.Integer(0)), row.Real(1)});
  }
  return peers;
}

std::optional<double> TraceQueries::LastMedian(SeriesId series, TimePoint after,
                                               TimePoint until) const {
  Query row = database_.Select(
      "SELECT median FROM runs WHERE series = ? AND time > ? AND time <= ? AND outcome = 1 "
      "AND NOT excluded ORDER BY time DESC LIMIT 1",
      series, after, until);
  return row.Next() ? row.OptionalReal(0) : std::nullopt;
}

}  // namespace benchwatch::daemon
