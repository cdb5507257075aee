#include "client/upload/admission.h"

#include <fmt/core.h>

#include "client/upload/spool.h"

namespace benchwatch::client {
namespace {

constexpr std::string_view kTables = R"sql(
-- The unit and the direction are null until a run with samples has settled them.
CREATE TABLE series (key BLOB PRIMARY KEY, unit TEXT, better TEXT, settled_by_daemon INTEGER)
  WITHOUT ROWID;
CREATE TABLE hosts (name TEXT PRIMARY KEY, series INTEGER, most_series INTEGER) WITHOUT ROWID;
)sql";

}  // namespace

SeriesAdmission::SeriesAdmission(std::string main_branch)
    : main_branch_(std::move(main_branch)), database_(SqliteDatabase::Temporary(kTables)) {
  NextFile();
}

std::string SeriesAdmission::KeyOf(SeriesKey key) const {
  if (key.branch == main_branch_) key.branch.clear();
  return SortableKey(key);
}

void SeriesAdmission::AddExisting(const SeriesKey& key, const SeriesLookup& stored) {
  database_.Execute("REPLACE INTO hosts VALUES (?, ?, ?)", key.host, stored.series_on_host,
                    stored.most_series_on_host);
  if (!stored.series) return;
  database_.Execute("REPLACE INTO series VALUES (?1, iif(?2, ?3, NULL), iif(?2, ?4, NULL), ?2)",
                    Blob{KeyOf(key)}, stored.has_samples ? 1 : 0, stored.series->unit,
                    ToString(stored.series->better));
}

void SeriesAdmission::NextFile() {
  if (file_) file_->Commit();
  file_.emplace(database_);
}

std::optional<Problem> SeriesAdmission::Admit(const Measurement& measurement) {
  const std::string key = KeyOf(measurement.key);
  std::optional<Problem> problem = AddSeries(key, measurement.key.host);
  if (!problem) problem = MatchUnit(key, measurement);
  if (problem) file_.reset();
  return problem;
}

std::optional<Problem> SeriesAdmission::AddSeries(const std::string& key, const std::string& host) {
  if (database_.CountChanged("INSERT OR IGNORE INTO series (key) VALUES (?)", Blob{key}) == 0) {
    return std::nullopt;
  }
  database_.Execute("UPDATE hosts SET series = series + 1 WHERE name = ?", host);
  const auto limit = database_.Integer(
      "SELECT most_series FROM hosts WHERE name = ? AND series > most_series", host);
  if (!limit) return std::nullopt;
  return Problem{
      fmt::format("this run begins a series, but its host has reached the limit of {} series",
                  *limit),
      "if a param differs in each run, move it to \"environment\"; otherwise raise "
      "series_per_host under the daemon's [limits]"};
}

std::optional<Problem> SeriesAdmission::MatchUnit(const std::string& key,
                                                  const Measurement& measurement) {
  if (measurement.samples.empty()) return std::nullopt;
  database_.Execute(
      "UPDATE series SET unit = ?, better = ? WHERE key = ? AND unit IS NULL", measurement.unit,
      ToString(measurement.better.value_or(DefaultBetter(measurement.unit))), Blob{key});
  Query row = database_.Select("SELECT unit, better FROM series WHERE key = ?", Blob{key});
  row.Next();
  return FindMismatch(measurement, row.Text("unit"), ParseBetter(row.Text("better")).value());
}

void SeriesAdmission::StateDirection(Measurement& measurement) const {
  if (measurement.better || measurement.samples.empty()) return;
  Query row = database_.Select(
      "SELECT better FROM series WHERE key = ? AND better != ? AND settled_by_daemon IS NOT 1",
      Blob{KeyOf(measurement.key)}, ToString(DefaultBetter(measurement.unit)));
  if (row.Next()) measurement.better = ParseBetter(row.Text("better"));
}

}  // namespace benchwatch::client
