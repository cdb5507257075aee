#include "daemon/store/tables/run_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/analysis/incidents/series_store.h"
#include "core/analysis/order/commit_run.h"
#include "core/convert/packing.h"
#include "core/json/json.h"
#include "core/model/commits/forge.h"
#include "daemon/store/encoding/readings.h"
#include "daemon/store/stored_id.h"
#include "daemon/store/tables/counter_table.h"
#include "daemon/store/tables/sample_table.h"
#include "daemon/store/tables/text_table.h"

namespace benchwatch::daemon {
namespace {

// The first bit of each part of the column `flags`, which begins with the outcome.
constexpr int kOutcomeMask = 15;
constexpr int kOriginBit = 4;
constexpr int kConfirmationBit = 6;
constexpr int kExcludedBit = 7;
constexpr int kDecisionsBit = 8;
constexpr int kPartnerBit = 15;
constexpr int kCoverageBit = 16;

// Selects whole runs of series ?1.
std::string SelectRuns(std::string_view condition) {
  return fmt::format(R"sql(
      SELECT {}, {}, id_text, (SELECT text FROM texts WHERE texts.id = environment) AS environment,
             (SELECT text FROM texts WHERE texts.id = job) AS job,
             (SELECT text FROM texts WHERE texts.id = command) AS command,
             (SELECT data FROM samples WHERE samples.sequence = runs.sequence LIMIT 1) AS samples,
             (SELECT message FROM run_extras WHERE run_extras.sequence = runs.sequence) AS extras
      FROM runs LEFT JOIN contexts USING (context) WHERE series = ?1 AND {})sql",
                     kRunSummaryColumns, kReadingColumns, condition);
}

bool HasBit(std::int64_t flags, int bit) { return ((flags >> bit) & 1) != 0; }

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
         (static_cast<int>(point.decisions.bits) << kDecisionsBit) |
         (static_cast<int>(point.has_partner) << kPartnerBit) | (point.coverage << kCoverageBit);
}

Quartiles ReadQuartiles(const Query& row) {
  return {row.Real("lower_quartile"), row.Real("median"), row.Real("upper_quartile")};
}

PlacedRun ReadRun(const Series& series, const Query& row) {
  const RunSummary summary = ReadRunSummary(row);
  Measurement measurement{.id = row.Text("id_text"),
                          .key = series.key,
                          .unit = series.unit,
                          .better = series.better,
                          .time = summary.measured.value_or(summary.place.time),
                          .run = summary.run,
                          .commit = summary.commit,
                          .job = row.Text("job"),
                          .confirmation = summary.confirmation,
                          .outcome = summary.outcome,
                          .detail = summary.detail,
                          .samples = DecodeSamples(row.Bytes("samples")),
                          .environment = DecodeTextMap(row.Bytes("environment")),
                          .commit_facts = summary.commit_facts,
                          .excluded = summary.excluded,
                          .history = IsHistory(row.Integer("flags")),
                          .decisions = DecisionsIn(row.Integer("flags"))};
  if (summary.sample_count > 0 && measurement.samples.empty()) {
    measurement.samples = {summary.samples.median};
    measurement.trimmed = {summary.sample_count, summary.samples.lower, summary.samples.upper};
    if (measurement.detail.empty())
      measurement.detail =
          fmt::format("the median of {} samples, which have been trimmed", summary.sample_count);
  }
  if (!row.IsNull("command")) measurement.command = Json::ParseOwn(row.Bytes("command")).AsTexts();
  if (!row.IsNull("extras")) UnpackExtraFields(row.Text("extras"), measurement);
  ReadReadings(row, measurement);
  return {summary.place, summary.samples.median, std::move(measurement), summary.placement};
}

std::vector<PlacedRun> ReadRuns(const Series& series, Query&& query) {
  return query.All([&series](const Query& row) { return ReadRun(series, row); });
}

}  // namespace

RunPlace ReadPlace(const Query& row) { return {row.Time("time"), row.Integer("sequence")}; }

RunSummary ReadRunSummary(const Query& row) {
  const std::int64_t flags = row.Integer("flags");
  return {.place = ReadPlace(row),
          .outcome = static_cast<Outcome>(flags & kOutcomeMask),
          .detail = row.Text("detail"),
          .run = row.Text("run"),
          .commit = row.Text("commit_id"),
          .sample_count = row.Integer("sample_count"),
          .samples = ReadQuartiles(row),
          .confirmation = HasBit(flags, kConfirmationBit),
          .excluded = HasBit(flags, kExcludedBit),
          .commit_facts = row.IsNull("facts_message")
                              ? std::nullopt
                              : std::optional(UnpackCommitFacts(row.Bytes("facts_message"))),
          .measured = row.OptionalTime("measured"),
          .placement = row.As<Placement>("placement")};
}

Arrivals RunTable::ReadArrivals() const { return {Count(), CounterTable(database_).Get("uptime")}; }

void RunTable::SaveArrivals(const Arrivals& arrivals) {
  CounterTable(database_).Set("measurements", arrivals.last_sequence);
}

TimePoint RunTable::NewestTime(SeriesId series) const {
  const auto newest = database_.Integer(R"sql(
      SELECT max(time) FROM (
        SELECT max(time) AS time FROM runs WHERE series = ?1 UNION ALL
        SELECT max(measured) FROM runs /*sqlite INDEXED BY moved_runs*/
          WHERE series = ?1 AND measured IS NOT NULL UNION ALL
        SELECT max(claimed) FROM assigned_times WHERE series = ?1) AS times)sql",
                                        series);
  return newest ? FromMicros(*newest) : TimePoint::min();
}

// Returns false for a repeat that the key of `runs` would miss, because one copy was redated or
// moved.
bool RunTable::ClaimTime(SeriesId series, const Measurement& measurement,
                         std::optional<TimePoint> instead) {
  const SqlValue id = StoredId(measurement.id);
  if (instead) {
    return !database_.Integer(
               "SELECT 1 FROM runs WHERE series = ?1 AND time = ?2 AND id = ?3 UNION ALL "
               "SELECT 1 FROM runs /*sqlite INDEXED BY moved_runs*/ "
               "WHERE series = ?1 AND measured = ?2 AND id = ?3",
               series, measurement.time, id) &&
           database_.CountChanged(
               "INSERT INTO assigned_times (series, id, time, claimed) "
               "VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
               series, id, *instead, measurement.time) > 0;
  }
  return !database_.Integer(
      "SELECT 1 FROM assigned_times WHERE series = ?1 AND id = ?2 AND claimed = ?3 UNION ALL "
      "SELECT 1 FROM runs /*sqlite INDEXED BY moved_runs*/ "
      "WHERE series = ?1 AND measured = ?3 AND id = ?2",
      series, id, measurement.time);
}

std::optional<std::int64_t> RunTable::Intern(const std::optional<CommitFacts>& facts) {
  if (!facts) return std::nullopt;
  CommitFacts kept = *facts;
  kept.repository = WebAddressOf(kept.repository);  // Another program may have sent a password.
  const std::string bytes = Pack(kept);
  const auto id = database_.Integer("SELECT id FROM commit_facts WHERE message = ?", Blob{bytes});
  return id ? *id
            : database_.Insert("INSERT INTO commit_facts (message) VALUES (?) RETURNING id",
                               Blob{bytes});
}

std::optional<Point> RunTable::Add(const Series& series, const Measurement& measurement,
                                   Origin origin, std::optional<TimePoint> instead,
                                   SeriesMemo& memo, Arrivals& arrivals) {
  if (!memo.newest) memo.newest = NewestTime(series.id);
  const bool may_be_repeat = instead || measurement.time <= memo.newest;
  if (may_be_repeat && !ClaimTime(series.id, measurement, instead)) return std::nullopt;
  const RunPlace place{instead ? *instead : measurement.time.value(), arrivals.last_sequence + 1};
  memo.newest = std::max({memo.newest, measurement.time, instead});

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
  ContextTable(database_).Renew(memo.context, measurement);
  const auto insert = [&](const auto&... values) {
    static const std::string sql =
        "INSERT INTO runs (series, time, id, sequence, flags, median, lower_quartile, "
        "upper_quartile, sample_count, context, unusual_readings, packed_run, commit_id, detail, "
        "facts) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    if (may_be_repeat)
      return database_.CountChanged(sql + " ON CONFLICT DO NOTHING", values...) > 0;
    database_.Execute(sql, values...);
    return true;
  };
  if (!insert(series.id, place.time, StoredId(measurement.id), place.sequence,
              FlagsOf(point, origin), figure(quartiles.median), figure(quartiles.lower),
              figure(quartiles.upper), point.sample_count, memo.context.id,
              Blob{EncodeUnusualReadings(measurement, memo.context.usual_readings)},
              CompactText{measurement.run}, measurement.commit, measurement.detail,
              Intern(measurement.commit_facts))) {
    return std::nullopt;
  }

  if (!measurement.trimmed) SampleTable(database_).Add(place.sequence, arrivals.uptime, samples);
  if (const std::string extras = PackExtraFields(measurement); !extras.empty()) {
    database_.Execute("INSERT INTO run_extras (sequence, message) VALUES (?, ?)", place.sequence,
                      Blob{extras});
  }
  arrivals.last_sequence = place.sequence;
  return point;
}

ChangedRuns RunTable::SetExcluded(SeriesId series, const std::string& run, bool excluded) {
  constexpr std::size_t kShortestId = 8;
  ChangedRuns changed;
  for (Query row = database_.Select(
           "UPDATE runs SET flags = CASE WHEN ?3 THEN flags | ?5 ELSE flags & ~?5 END "
           "WHERE series = ?1 AND excluded != ?3 AND (run = ?2 OR id_text = ?2 OR "
           "(?4 AND substr(id_text, 1, length(?2)) = ?2 AND NOT EXISTS ("
           "SELECT 1 FROM runs AS named WHERE named.series = ?1 AND named.id_text = ?2))) "
           "RETURNING time, sequence",
           series, run, excluded, run.size() >= kShortestId, 1 << kExcludedBit);
       row.Next();) {
    const RunPlace place = ReadPlace(row);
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
  constexpr std::string_view kSql =
      "SELECT count(*) FROM (SELECT 1 FROM runs WHERE series = ?1 AND time > ?2 UNION ALL "
      "SELECT 1 FROM runs /*sqlite INDEXED BY moved_runs*/ "
      "WHERE series = ?1 AND measured > ?2 AND time <= ?2 LIMIT ?3) AS t";
  return database_.Integer(kSql, series, time, most).value();
}

ChangedRuns RunTable::RedateAfter(SeriesId series, TimePoint horizon, TimePoint now) {
  if (CountAfter(series, horizon, 1) == 0) return {};
  // The time of each run's place, which is earlier if the run was moved, and that of its measuring.
  std::map<std::int64_t, std::pair<TimePoint, TimePoint>> by_arrival;
  TimePoint earliest = now;
  for (Query row =
           database_.Select("SELECT sequence, time, measured FROM runs WHERE series = ?", series);
       row.Next();) {
    const TimePoint time = row.Time("time");
    by_arrival[row.Integer("sequence")] = {time, row.OptionalTime("measured").value_or(time)};
    earliest = std::min(earliest, time);
  }
  ChangedRuns changed;
  TimePoint latest = earliest;
  for (const auto& [sequence, times] : by_arrival) {
    const auto [time, measured] = times;
    if (measured <= horizon) {
      latest = std::max(latest, measured);
      continue;
    }
    // The time that it came with is kept, so that a repeat is still recognised.
    database_.Execute(
        "INSERT INTO assigned_times (series, id, time, claimed) "
        "SELECT series, id, ?4, coalesce(measured, time) FROM runs WHERE series = ?1 AND time = ?2 "
        "AND sequence = ?3 "
        "ON CONFLICT (series, id) DO UPDATE SET time = ?4",
        series, time, sequence, latest);
    database_.Execute(
        "UPDATE runs SET time = ?4, measured = NULL "
        "WHERE series = ?1 AND time = ?2 AND sequence = ?3 AND NOT "
        "EXISTS (SELECT 1 FROM runs AS twin WHERE series = ?1 AND time = ?4 AND twin.id = runs.id)",
        series, time, sequence, latest);
    const RunPlace place{std::min(time, latest), sequence};
    if (changed.count++ == 0 || place < changed.first) changed.first = place;
  }
  return changed;
}

bool RunTable::RedateUndatedHistory(SeriesId series, TimePoint time) {
  return database_.CountChanged(
             "UPDATE runs SET time = ?2, measured = NULL "
             "WHERE series = ?1 AND time > ?2 AND origin = ?3 AND id IN "
             "(SELECT id FROM assigned_times WHERE series = ?1 AND claimed IS NULL)",
             series, time, Origin::kImported) > 0;
}

std::int64_t RunTable::Count() const { return CounterTable(database_).Get("measurements"); }

std::int64_t RunTable::CountKept() const {
  return Count() - CounterTable(database_).Get("deleted_measurements");
}

std::vector<RunSummary> RunTable::Latest(SeriesId series, int most, TimePoint until,
                                         bool excluded_too) const {
  std::vector<RunSummary> runs;
  for (Query row = database_.Select(
           fmt::format("SELECT {}, {}, id_text FROM runs LEFT JOIN contexts USING (context) "
                       "WHERE series = ? AND time <= ? AND (? OR NOT (excluded OR set_aside)) "
                       "ORDER BY time DESC, sequence DESC LIMIT ?",
                       kRunSummaryColumns, kReadingColumns),
           series, until, excluded_too, most);
       row.Next();) {
    RunSummary& run = runs.emplace_back(ReadRunSummary(row));
    run.id = row.Text("id_text");
    run.counters = ReadCounters(row);
  }
  std::ranges::reverse(runs);
  return runs;
}

std::string RunTable::AgentJob(SeriesId series) const {
  Query row = database_.Select(
      "SELECT origin, (SELECT text FROM texts WHERE texts.id = job) AS job "
      "FROM runs LEFT JOIN contexts USING (context) WHERE series = ? AND NOT excluded "
      "AND NOT set_aside ORDER BY time DESC LIMIT 1",
      series);
  return row.Next() && row.As<Origin>("origin") == Origin::kAgent ? row.Text("job") : "";
}

std::vector<PlacedRun> RunTable::UpTo(const Series& series, RunPlace last, int most) const {
  std::vector<PlacedRun> runs = ReadRuns(
      series,
      database_.Select(SelectRuns("time <= ?2 AND (time < ?2 OR sequence <= ?3) AND "
                                  "outcome = 1 AND NOT confirmation AND NOT excluded "
                                  "AND NOT set_aside ORDER BY time DESC, sequence DESC LIMIT ?4"),
                       series.id, last.time, last.sequence, most));
  std::ranges::reverse(runs);
  return runs;
}

std::vector<PlacedRun> RunTable::From(const Series& series, RunPlace first, int most) const {
  return ReadRuns(
      series,
      database_.Select(SelectRuns("time >= ?2 AND (time > ?2 OR sequence >= ?3) AND NOT "
                                  "(excluded OR set_aside) ORDER BY time, sequence LIMIT ?4"),
                       series.id, first.time, first.sequence, most));
}

std::vector<PlacedRun> RunTable::RerunsBetween(const Series& series, RunPlace first, RunPlace last,
                                               int most) const {
  std::vector<PlacedRun> runs = ReadRuns(
      series,
      database_.Select(
          SelectRuns("time BETWEEN ?2 AND ?4 AND (time > ?2 OR sequence > ?3) AND "
                     "(time < ?4 OR sequence < ?5) AND set_aside AND outcome = 1 AND NOT excluded "
                     "ORDER BY time DESC, sequence DESC LIMIT ?6"),
          series.id, first.time, first.sequence, last.time, last.sequence, most));
  std::ranges::reverse(runs);
  return runs;
}

void RunTable::ForEachPoint(SeriesId series, const std::optional<RunPlace>& after,
                            const std::function<void(const Point&)>& visit) const {
  const RunPlace start = after.value_or(kEarliestPlace);
  for (Query row = database_.Scan(
           "SELECT time, sequence, flags, lower_quartile, median, upper_quartile, sample_count, "
           "placement FROM runs WHERE series = ?1 AND time >= ?2 AND (time > ?2 OR sequence > ?3) "
           "ORDER BY time, sequence",
           series, start.time, start.sequence);
       row.Next();) {
    const std::int64_t flags = row.Integer("flags");
    Point point{.place = ReadPlace(row),
                .outcome = static_cast<Outcome>(flags & kOutcomeMask),
                .samples = ReadQuartiles(row),
                .sample_count = row.Integer("sample_count"),
                .confirmation = HasBit(flags, kConfirmationBit),
                .excluded = HasBit(flags, kExcludedBit),
                .history = IsHistory(flags),
                .decisions = DecisionsIn(flags),
                .coverage = static_cast<int>(flags >> kCoverageBit),
                .has_partner = HasBit(flags, kPartnerBit)};
    ApplyPlacement(row.As<Placement>("placement"), point);
    visit(point);
  }
}

void RunTable::ForEachMeasurement(const Series& series, const ExportQuery& query,
                                  const std::optional<RunPlace>& after,
                                  const std::function<bool(PlacedRun)>& visit) const {
  const TimePoint since = query.since.value_or(kEarliestPlace.time);
  // The query is about the times of measuring, and a run's place may be earlier than that.
  const auto first_moved = database_.Integer(
      "SELECT min(time) FROM runs /*sqlite INDEXED BY moved_runs*/ "
      "WHERE series = ? AND measured >= ?",
      series.id, query.since);
  const RunPlace start =
      std::max(after.value_or(kEarliestPlace),
               RunPlace{first_moved ? std::min(since, FromMicros(*first_moved)) : since, 0});
  for (Query row = database_.Scan(
           SelectRuns("time >= ?2 AND (time > ?2 OR sequence > ?3) AND time < ?4 AND (?5 = '' OR "
                      "substr(commit_id, 1, length(?5)) = ?5) AND (?6 = '' OR run = ?6) "
                      "AND coalesce(measured, time) >= ?7 AND coalesce(measured, time) < ?4 "
                      "ORDER BY time, sequence"),
           series.id, start.time, start.sequence, query.until.value_or(TimePoint::max()),
           query.commit, query.run, since);
       row.Next();) {
    if (!visit(ReadRun(series, row))) return;
  }
}

}  // namespace benchwatch::daemon
