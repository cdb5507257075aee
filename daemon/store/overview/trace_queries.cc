#include "daemon/store/overview/trace_queries.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/json/json.h"
#include "daemon/store/encoding/readings.h"
#include "daemon/store/tables/run_table.h"
#include "daemon/store/tables/series_table.h"
#include "daemon/store/tables/text_table.h"

namespace benchwatch::daemon {
namespace {

std::string SelectSummaries(std::string_view more_columns, std::string_view condition) {
  return fmt::format(
      "SELECT {}{} FROM runs LEFT JOIN contexts USING (context) "
      "WHERE series = ? AND time BETWEEN ? AND ? {} ORDER BY time, sequence",
      kRunSummaryColumns, more_columns, condition);
}

}  // namespace

std::vector<RunPoint> TraceQueries::Points(SeriesId series, const RunRange& stretch) const {
  std::vector<RunPoint> points;
  for (Query row = database_.Scan(
           "SELECT time, sequence, median, outcome, (excluded OR set_aside) AS excluded, "
           "environment, commit_id FROM runs LEFT JOIN contexts USING (context) WHERE series = ? "
           "AND time BETWEEN ? AND ?",
           series, stretch.first.time, stretch.last.time);
       row.Next();) {
    const RunPlace place = ReadPlace(row);
    if (!stretch.Has(place)) continue;
    points.push_back({place, row.Real("median"), row.As<Outcome>("outcome"), row.Bool("excluded"),
                      row.Integer("environment"),
                      std::hash<std::string_view>()(row.Bytes("commit_id"))});
  }
  // The rows nearly always come in order, but with ORDER BY SQLite would sort them anyway.
  if (!std::ranges::is_sorted(points, {}, &RunPoint::place)) {
    std::ranges::sort(points, {}, &RunPoint::place);
  }
  return points;
}

std::vector<TracedRun> TraceQueries::RunsAt(SeriesId series,
                                            const std::vector<RunPlace>& places) const {
  if (places.empty()) return {};
  const std::string sequences =
      Json::Array(places, [](RunPlace place) { return Json(place.sequence); }).Dump();
  const std::string sql =
      SelectSummaries(fmt::format(", id_text, environment, {}", kReadingColumns),
                      fmt::format("AND sequence IN ({})", database_.dialect().select_integers));
  Query query = database_.Select(sql, series, places.front().time, places.back().time, sequences);
  return query.All([](const Query& row) {
    Measurement readings;
    ReadReadings(row, readings);
    TracedRun run{ReadRunSummary(row), row.Integer("environment"), std::move(readings.telemetry)};
    run.summary.id = row.Text("id_text");
    run.summary.counters = std::move(readings.counters);
    return run;
  });
}

TextMap TraceQueries::Environment(std::int64_t id) const {
  return DecodeTextMap(database_.Text("SELECT text FROM texts WHERE id = ?", id));
}

void TraceQueries::ForEachRun(SeriesId series, const RunRange& stretch,
                              const std::function<void(const RunSummary&)>& visit) const {
  for (Query row =
           database_.Scan(SelectSummaries("", ""), series, stretch.first.time, stretch.last.time);
       row.Next();) {
    if (const RunSummary run = ReadRunSummary(row); stretch.Has(run.place)) visit(run);
  }
}

TimePoint TraceQueries::Earlier(SeriesId series, TimePoint time, int runs) const {
  constexpr std::string_view kSql =
      "SELECT coalesce(min(time), ?2) FROM (SELECT time FROM runs "
      "WHERE series = ?1 AND time < ?2 ORDER BY time DESC LIMIT ?3) AS t";
  return FromMicros(database_.Integer(kSql, series, time, runs).value());
}

TimePoint TraceQueries::Later(SeriesId series, TimePoint time, int runs) const {
  constexpr std::string_view kSql =
      "SELECT coalesce(max(time), ?2) FROM (SELECT time FROM runs "
      "WHERE series = ?1 AND time > ?2 ORDER BY time LIMIT ?3) AS t";
  return FromMicros(database_.Integer(kSql, series, time, runs).value());
}

std::vector<Peer> TraceQueries::PeersOf(SeriesId series, int most) const {
  constexpr std::string_view kSql =
      "SELECT series, baseline FROM peers WHERE series != ?1 AND peer_group = "
      "(SELECT peer_group FROM peers WHERE series = ?1) ORDER BY rank LIMIT ?2";
  return database_.Select(kSql, series, most).All([this](const Query& row) {
    return Peer{SeriesTable(database_).Get(row.Integer("series")), row.Real("baseline")};
  });
}

std::optional<double> TraceQueries::LastMedian(SeriesId series, TimePoint after,
                                               TimePoint until) const {
  Query row = database_.Select(
      "SELECT median FROM runs WHERE series = ? AND time > ? AND time <= ? AND outcome = 1 "
      "AND NOT (excluded OR set_aside) ORDER BY time DESC LIMIT 1",
      series, after, until);
  return row.Next() ? row.OptionalReal("median") : std::nullopt;
}

}  // namespace benchwatch::daemon
