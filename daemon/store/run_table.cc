#include "daemon/store/run_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#include "core/analysis/statistics.h"
#include "core/base/random.h"
#include "core/base/units.h"
#include "core/formats/stored_json.h"
#include "daemon/store/text_table.h"

namespace benchwatch {
namespace {

static_assert(std::endian::native == std::endian::little, "samples are stored as they lie");

constexpr RunPlace kBeforeAll{TimePoint::min(), 0};

constexpr std::string_view kSummaryColumns =
    "id, time, sequence, outcome, detail, run, commit_id, sample_count, lower_quartile, median, "
    "upper_quartile";

// Our own ids take half the room as bytes.
std::variant<std::string_view, Blob> StoredId(const std::string& id, std::string& bytes) {
  constexpr std::size_t kOwnIdLength = 32;
  bytes = id.size() == kOwnIdLength ? FromHex(id).value_or("") : "";
  if (bytes.empty()) return id;
  return Blob{bytes};
}

std::string ReadId(const Query& row, int column) {
  return row.IsBlob(column) ? ToHex(row.Text(column)) : row.Text(column);
}

RunSummary ReadSummary(const Query& row) {
  return {.id = ReadId(row, 0),
          .place = {row.Time(1), row.Integer(2)},
          .outcome = static_cast<Outcome>(row.Integer(3)),
          .detail = row.Text(4),
          .run = row.Text(5),
          .commit = row.Text(6),
          .sample_count = row.Integer(7),
          .samples = {row.Real(8), row.Real(9), row.Real(10)}};
}

std::vector<double> SamplesIn(const std::string& unit, const Measurement& measurement) {
  std::vector<double> samples = measurement.samples;
  if (samples.empty() || unit == measurement.unit) return samples;
  // Dividing by 1000 is exact more often than multiplying by 0.001.
  const double up = ConversionFactor(measurement.unit, unit).value();
  const double down = ConversionFactor(unit, measurement.unit).value();
  for (double& sample : samples) sample = up >= 1 ? sample * up : sample / down;
  return samples;
}

std::vector<double> DecodeSamples(const std::string& bytes) {
  std::vector<double> samples(bytes.size() / sizeof(double));
  if (!samples.empty()) std::memcpy(samples.data(), bytes.data(), samples.size() * sizeof(double));
  return samples;
}

}  // namespace

std::optional<Point> RunTable::Add(const Series& series, const Measurement& measurement,
                                   Origin origin, TimePoint now) {
  std::string id_bytes;
  const auto id = StoredId(measurement.id, id_bytes);
  if (!measurement.time) {
    const bool is_new = database_.Execute("INSERT OR IGNORE INTO assigned_times VALUES (?, ?, ?)",
                                          series.id, id, now) > 0;
    if (!is_new) return std::nullopt;
  }
  const RunPlace place{measurement.time.value_or(now), Count() + 1};

  const std::vector<double> samples = SamplesIn(series.unit, measurement);
  const Quartiles quartiles = samples.empty() ? Quartiles() : QuartilesOf(samples);
  const auto figure = [&samples](double value) {
    return samples.empty() ? std::nullopt : std::optional(value);
  };
  const EncodedReadings readings = EncodeReadings(measurement);
  TextTable texts(database_);
  const auto environment =
      texts.Intern(measurement.environment.empty() ? "" : EncodeTextMap(measurement.environment));
  const std::int64_t added = database_.Execute(
      "INSERT INTO runs (series, time, id, sequence, outcome, median, lower_quartile, "
      "upper_quartile, sample_count, origin, confirmation, environment, job, reading_names, "
      "readings, run, commit_id, detail) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
      series.id, place.time, id, place.sequence, static_cast<int>(measurement.outcome),
      figure(quartiles.median), figure(quartiles.lower), figure(quartiles.upper),
      std::int64_t{std::ssize(samples)}, static_cast<int>(origin), measurement.confirmation,
      environment, texts.Intern(measurement.job), texts.Intern(readings.names),
      Blob{readings.values}, measurement.run, measurement.commit, measurement.detail);
  if (added == 0) return std::nullopt;

  database_.Execute(
      "INSERT INTO samples VALUES (?, ?, ?)", place.sequence, now,
      Blob{{reinterpret_cast<const char*>(samples.data()), samples.size() * sizeof(double)}});
  database_.Execute("INSERT OR REPLACE INTO counters VALUES ('measurements', ?)", place.sequence);
  return Point{place, measurement.outcome, quartiles.median};
}

std::int64_t RunTable::Count() const {
  return database_.Integer("SELECT value FROM counters WHERE name = 'measurements'").value_or(0);
}

std::vector<RunSummary> RunTable::Latest(SeriesId series, int most) const {
  std::vector<RunSummary> runs;
  for (Query row = database_.Select(
           fmt::format("SELECT {} FROM runs WHERE series = ? ORDER BY time DESC, sequence DESC "
                       "LIMIT ?",
                       kSummaryColumns),
           series, most);
       row.Next();) {
    runs.push_back(ReadSummary(row));
  }
  std::ranges::reverse(runs);
  return runs;
}

RunSummary RunTable::Get(SeriesId series, RunPlace place) const {
  Query row = database_.Select(
      fmt::format("SELECT {} FROM runs WHERE series = ? AND time = ? AND sequence = ?",
                  kSummaryColumns),
      series, place.time, place.sequence);
  return row.Next() ? ReadSummary(row) : RunSummary();
}

void RunTable::ForEachPoint(SeriesId series, const std::optional<RunPlace>& after,
                            const std::function<void(const Point&)>& visit) const {
  const RunPlace start = after.value_or(kBeforeAll);
  for (Query row = database_.Select(
           "SELECT time, sequence, outcome, median FROM runs WHERE series = ?1 AND time >= ?2 "
           "AND (time > ?2 OR sequence > ?3) ORDER BY time, sequence",
           series, start.time, start.sequence);
       row.Next();) {
    visit({{row.Time(0), row.Integer(1)}, static_cast<Outcome>(row.Integer(2)), row.Real(3)});
  }
}

void RunTable::ForEachMeasurement(const Series& series, const std::optional<RunPlace>& after,
                                  const std::function<bool(RunPlace, Measurement)>& visit) const {
  const RunPlace start = after.value_or(kBeforeAll);
  for (Query row = database_.Select(fmt::format(R"sql(
             SELECT {}, confirmation, readings,
                    (SELECT text FROM texts WHERE texts.id = reading_names),
                    (SELECT text FROM texts WHERE texts.id = environment),
                    (SELECT text FROM texts WHERE texts.id = job),
                    (SELECT data FROM samples WHERE samples.sequence = runs.sequence)
             FROM runs WHERE series = ?1 AND time >= ?2 AND (time > ?2 OR sequence > ?3)
             ORDER BY time, sequence)sql",
                                                kSummaryColumns),
                                    series.id, start.time, start.sequence);
       row.Next();) {
    const RunSummary summary = ReadSummary(row);
    Measurement measurement{.id = summary.id,
                            .key = series.key,
                            .unit = series.unit,
                            .better = series.better,
                            .time = summary.place.time,
                            .run = summary.run,
                            .commit = summary.commit,
                            .job = row.Text(15),
                            .confirmation = row.Integer(11) != 0,
                            .outcome = summary.outcome,
                            .detail = summary.detail,
                            .samples = DecodeSamples(row.Text(16)),
                            .environment = DecodeTextMap(row.Text(14))};
    DecodeReadings({row.Text(13), row.Text(12)}, measurement);
    if (!visit(summary.place, std::move(measurement))) return;
  }
}

}  // namespace benchwatch
