#include "daemon/store/run_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/base/digest.h"
#include "core/base/units.h"
#include "core/json/stored_json.h"
#include "daemon/store/readings.h"
#include "daemon/store/sample_table.h"

namespace benchwatch::daemon {
namespace {

constexpr RunPlace kBeforeAll{TimePoint::min(), 0};

// Where these begin in `flags`, as the schema unpacks them. The outcome comes first.
constexpr int kOriginBit = 4;
constexpr int kConfirmationBit = 6;
constexpr int kExcludedBit = 7;
constexpr int kDecisionsBit = 8;

constexpr std::string_view kSummaryColumns =
    "id, time, sequence, outcome, detail, run, commit_id, sample_count, lower_quartile, median, "
    "upper_quartile, confirmation, excluded";

// Selects whole runs of series ?1.
std::string SelectRuns(std::string_view rest) {
  return fmt::format(R"sql(
      SELECT {}, {}, (SELECT text FROM texts WHERE texts.id = environment),
             (SELECT text FROM texts WHERE texts.id = job),
             (SELECT text FROM texts WHERE texts.id = command),
             (SELECT data FROM samples WHERE samples.sequence = runs.sequence), flags
      FROM runs LEFT JOIN contexts USING (context) WHERE series = ?1 AND {})sql",
                     kSummaryColumns, kReadingColumns, rest);
}

// Hexadecimal text takes half the room as bytes.
std::variant<std::string_view, Blob> Packed(const std::string& text, std::string& bytes) {
  bytes = FromHex(text).value_or("");
  if (bytes.empty()) return text;
  return Blob{bytes};
}

std::variant<std::string_view, Blob> StoredId(const std::string& id, std::string& bytes) {
  constexpr std::size_t kOwnIdLength = 32;
  return id.size() == kOwnIdLength ? Packed(id, bytes) : id;
}

std::string ReadId(const Query& row, int column) {
  return row.IsBlob(column) ? ToHex(row.Text(column)) : row.Text(column);
}

bool IsHistory(std::int64_t flags) {
  return ((flags >> kOriginBit) & 3) == static_cast<int>(Origin::kImported);
}

Decisions DecisionsIn(std::int64_t flags) {
  return {static_cast<unsigned>(flags >> kDecisionsBit) & Decisions::kAllBits};
}

int FlagsOf(const Point& point, Origin origin) {
  if (origin != Origin::kAgent) origin = point.history ? Origin::kImported : Origin::kSubmitted;
  return static_cast<int>(point.outcome) | (static_cast<int>(origin) << kOriginBit) |
         (static_cast<int>(point.confirmation) << kConfirmationBit) |
         (static_cast<int>(point.excluded) << kExcludedBit) |
         (static_cast<int>(point.decisions.bits) << kDecisionsBit);
}

RunSummary ReadSummary(const Query& row) {
  return {.id = ReadId(row, 0),
          .place = {row.Time(1), row.Integer(2)},
          .outcome = static_cast<Outcome>(row.Integer(3)),
          .detail = row.Text(4),
          .run = row.Text(5),
          .commit = row.Text(6),
          .sample_count = row.Integer(7),
          .samples = {row.Real(8), row.Real(9), row.Real(10)},
          .confirmation = row.Integer(11) != 0,
          .excluded = row.Integer(12) != 0};
}

PlacedRun ReadRun(const Series& series, const Query& row) {
  const RunSummary summary = ReadSummary(row);
  Measurement measurement{.id = summary.id,
                          .key = series.key,
                          .unit = series.unit,
                          .better = series.better,
                          .time = summary.place.time,
                          .run = summary.run,
                          .commit = summary.commit,
                          .job = row.Text(17),
                          .confirmation = summary.confirmation,
                          .outcome = summary.outcome,
                          .detail = summary.detail,
                          .samples = DecodeSamples(row.Text(19)),
                          .environment = DecodeTextMap(row.Text(16)),
                          .excluded = summary.excluded,
                          .history = IsHistory(row.Integer(20)),
                          .decisions = DecisionsIn(row.Integer(20))};
  if (summary.sample_count > 0 && measurement.samples.empty()) {
    measurement.samples = {summary.samples.median};
    measurement.trimmed = {summary.sample_count, summary.samples.lower, summary.samples.upper};
    if (measurement.detail.empty())
      measurement.detail =
          fmt::format("the median of {} samples, which have been trimmed", summary.sample_count);
  }
  if (!row.IsNull(18)) measurement.command = Json::Parse(row.Text(18), "stored data").AsTexts();
  DecodeReadings({row.Text(13), row.Text(14), row.Text(15)}, measurement);
  return {summary.place, summary.samples.median, std::move(measurement)};
}

std::vector<PlacedRun> ReadRuns(const Series& series, Query&& row) {
  std::vector<PlacedRun> runs;
  while (row.Next()) runs.push_back(ReadRun(series, row));
  return runs;
}

}  // namespace

// False for a repeat that the key of `runs` would not catch, because one of the two was redated.
bool RunTable::ClaimTime(SeriesId series, const Measurement& measurement,
                         std::optional<TimePoint> instead) {
  std::string id_bytes;
  const auto id = StoredId(measurement.id, id_bytes);
  const auto stored_at = [&](std::optional<TimePoint> time) {
    return database_.Integer("SELECT 1 FROM runs WHERE series = ? AND time = ? AND id = ?", series,
                             time, id);
  };
  if (instead) {
    return !stored_at(measurement.time) &&
           database_.Execute("INSERT OR IGNORE INTO assigned_times VALUES (?, ?, ?, ?)", series, id,
                             *instead, measurement.time) > 0;
  }
  return !database_.Integer(
      "SELECT 1 FROM assigned_times WHERE series = ? AND id = ? AND claimed = ?", series, id,
      measurement.time);
}

std::optional<Point> RunTable::Add(const Series& series, const Measurement& measurement,
                                   Origin origin, std::optional<TimePoint> instead,
                                   RunContext& context) {
  if (!ClaimTime(series.id, measurement, instead)) return std::nullopt;
  std::string id_bytes;
  const auto id = StoredId(measurement.id, id_bytes);
  const RunPlace place{instead ? *instead : measurement.time.value(), Count() + 1};

  const std::vector<double> samples = SamplesIn(series.unit, measurement);
  Point point = PointOf(measurement, samples, place);
  if (origin == Origin::kAgent) {
    // An agent only measures, even if its job prints lines that were exported.
    point.excluded = point.history = false;
    point.decisions = {};
  } else {
    point.history = measurement.history.value_or(origin == Origin::kImported);
  }
  const Quartiles& quartiles = point.samples;
  const auto figure = [&samples](double value) {
    return samples.empty() ? std::nullopt : std::optional(value);
  };
  std::string run_bytes;
  ContextTable(database_).Renew(context, measurement);
  const std::int64_t added = database_.Execute(
      "INSERT INTO runs (series, time, id, sequence, flags, median, lower_quartile, "
      "upper_quartile, sample_count, context, unusual_readings, packed_run, commit_id, detail) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
      series.id, place.time, id, place.sequence, FlagsOf(point, origin), figure(quartiles.median),
      figure(quartiles.lower), figure(quartiles.upper), point.sample_count, context.id,
      Blob{EncodeUnusualReadings(measurement, context.usual_readings)},
      Packed(measurement.run, run_bytes), measurement.commit, measurement.detail);
  if (added == 0) return std::nullopt;

  if (!measurement.trimmed) SampleTable(database_).Add(place.sequence, samples);
  database_.Execute("INSERT OR REPLACE INTO counters VALUES ('measurements', ?)", place.sequence);
  return point;
}

ChangedRuns RunTable::SetExcluded(SeriesId series, const std::string& run, bool excluded) {
  constexpr std::size_t kShortestId = 8;
  ChangedRuns changed;
  for (Query row = database_.Select(
           "UPDATE runs SET flags = iif(?3, flags | ?5, flags & ~?5) "
           "WHERE series = ?1 AND excluded != ?3 AND (run = ?2 OR id = ?2 OR (?4 AND "
           "instr(iif(typeof(id) = 'blob', lower(hex(id)), id), ?2) = 1)) RETURNING time, sequence",
           series, run, excluded, run.size() >= kShortestId, 1 << kExcludedBit);
       row.Next();) {
    const RunPlace place{row.Time(0), row.Integer(1)};
    if (changed.count++ == 0 || place < changed.first) changed.first = place;
  }
  return changed;
}

void RunTable::AddDecisions(SeriesId series, RunPlace place, Decisions decisions) {
  database_.Execute(
      "UPDATE runs SET flags = flags | ? WHERE series = ? AND time = ? AND sequence = ?",
      static_cast<int>(decisions.bits) << kDecisionsBit, series, place.time, place.sequence);
}

std::int64_t RunTable::CountAfter(SeriesId series, TimePoint time, int most) const {
  return database_
      .Integer("SELECT count(*) FROM (SELECT 1 FROM runs WHERE series = ? AND time > ? LIMIT ?)",
               series, time, most)
      .value_or(0);
}

ChangedRuns RunTable::RedateAfter(SeriesId series, TimePoint horizon, TimePoint now) {
  if (CountAfter(series, horizon, 1) == 0) return {};
  std::map<std::int64_t, TimePoint> by_arrival;
  TimePoint earliest = now;
  for (Query row = database_.Select("SELECT sequence, time FROM runs WHERE series = ?", series);
       row.Next();) {
    by_arrival[row.Integer(0)] = row.Time(1);
    earliest = std::min(earliest, row.Time(1));
  }
  ChangedRuns changed;
  TimePoint latest = earliest;
  for (const auto& [sequence, time] : by_arrival) {
    if (time <= horizon) {
      latest = std::max(latest, time);
      continue;
    }
    // The time that it came with is kept, so that a repeat is still recognised.
    database_.Execute(
        "INSERT INTO assigned_times SELECT series, id, ?4, time FROM runs WHERE series = ?1 AND "
        "time = ?2 AND sequence = ?3 ON CONFLICT DO UPDATE SET time = ?4",
        series, time, sequence, latest);
    database_.Execute(
        "UPDATE OR IGNORE runs SET time = ?4 WHERE series = ?1 AND time = ?2 AND sequence = ?3",
        series, time, sequence, latest);
    if (changed.count++ == 0) changed.first = {latest, sequence};
  }
  return changed;
}

bool RunTable::RedateUndatedHistory(SeriesId series, TimePoint time) {
  return database_.Execute(
             "UPDATE runs SET time = ?2 WHERE series = ?1 AND time > ?2 AND origin = ?3 AND id IN "
             "(SELECT id FROM assigned_times WHERE series = ?1 AND claimed IS NULL)",
             series, time, static_cast<int>(Origin::kImported)) > 0;
}

std::int64_t RunTable::Count() const {
  return database_.Integer("SELECT value FROM counters WHERE name = 'measurements'").value_or(0);
}

std::vector<RunSummary> RunTable::Latest(SeriesId series, int most, TimePoint until,
                                         bool excluded_too) const {
  std::vector<RunSummary> runs;
  for (Query row = database_.Select(
           fmt::format("SELECT {}, {} FROM runs LEFT JOIN contexts USING (context) "
                       "WHERE series = ? AND time <= ? AND (? OR NOT excluded) "
                       "ORDER BY time DESC, sequence DESC LIMIT ?",
                       kSummaryColumns, kReadingColumns),
           series, until, excluded_too, most);
       row.Next();) {
    runs.push_back(ReadSummary(row));
    runs.back().counters = DecodeCounters({row.Text(13), row.Text(14), row.Text(15)});
  }
  std::ranges::reverse(runs);
  return runs;
}

std::string RunTable::AgentJob(SeriesId series) const {
  Query row = database_.Select(
      "SELECT origin, (SELECT text FROM texts WHERE texts.id = job) "
      "FROM runs LEFT JOIN contexts USING (context) WHERE series = ? AND NOT excluded "
      "ORDER BY time DESC LIMIT 1",
      series);
  return row.Next() && row.Integer(0) == static_cast<int>(Origin::kAgent) ? row.Text(1) : "";
}

std::vector<PlacedRun> RunTable::UpTo(const Series& series, RunPlace last, int most) const {
  std::vector<PlacedRun> runs = ReadRuns(
      series,
      database_.Select(SelectRuns("time <= ?2 AND (time < ?2 OR sequence <= ?3) AND outcome = "
                                  "1 AND NOT confirmation AND NOT excluded "
                                  "ORDER BY time DESC, sequence DESC LIMIT ?4"),
                       series.id, last.time, last.sequence, most));
  std::ranges::reverse(runs);
  return runs;
}

std::vector<PlacedRun> RunTable::From(const Series& series, RunPlace first, int most) const {
  return ReadRuns(
      series, database_.Select(SelectRuns("time >= ?2 AND (time > ?2 OR sequence >= ?3) AND NOT "
                                          "excluded ORDER BY time, sequence LIMIT ?4"),
                               series.id, first.time, first.sequence, most));
}

void RunTable::ForEachPoint(SeriesId series, const std::optional<RunPlace>& after,
                            const std::function<void(const Point&)>& visit) const {
  const RunPlace start = after.value_or(kBeforeAll);
  for (Query row = database_.Select(
           "SELECT time, sequence, outcome, lower_quartile, median, upper_quartile, sample_count, "
           "confirmation, excluded, flags FROM runs WHERE series = ?1 AND time >= ?2 "
           "AND (time > ?2 OR sequence > ?3) ORDER BY time, sequence",
           series, start.time, start.sequence);
       row.Next();) {
    visit({.place = {row.Time(0), row.Integer(1)},
           .outcome = static_cast<Outcome>(row.Integer(2)),
           .samples = {row.Real(3), row.Real(4), row.Real(5)},
           .sample_count = row.Integer(6),
           .confirmation = row.Integer(7) != 0,
           .excluded = row.Integer(8) != 0,
           .history = IsHistory(row.Integer(9)),
           .decisions = DecisionsIn(row.Integer(9))});
  }
}

void RunTable::ForEachMeasurement(const Series& series, const ExportQuery& query,
                                  const std::optional<RunPlace>& after,
                                  const std::function<bool(PlacedRun)>& visit) const {
  const RunPlace start =
      std::max(after.value_or(kBeforeAll), RunPlace{query.since.value_or(kBeforeAll.time), 0});
  for (Query row = database_.Select(
           SelectRuns(
               "time >= ?2 AND (time > ?2 OR sequence > ?3) AND time < ?4 AND (?5 = '' OR "
               "instr(commit_id, ?5) = 1) AND (?6 = '' OR run = ?6) ORDER BY time, sequence"),
           series.id, start.time, start.sequence, query.until.value_or(TimePoint::max()),
           query.commit, query.run);
       row.Next();) {
    if (!visit(ReadRun(series, row))) return;
  }
}

}  // namespace benchwatch::daemon
