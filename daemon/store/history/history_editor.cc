#include "daemon/store/history/history_editor.h"

#include <fmt/core.h>

#include <span>
#include <vector>

#include "core/base/units.h"
#include "core/model/incident.h"
#include "daemon/store/tables/counter_table.h"
#include "daemon/store/tables/sample_table.h"
#include "daemon/store/tables/series_table.h"

namespace benchwatch::daemon {
namespace {

constexpr std::string_view kAllRuns = "series = ?1 AND ?2 = 0";
constexpr std::string_view kImportedRuns = R"sql(
    series = ?1 AND EXISTS (
      SELECT 1 FROM imported_runs /*sqlite INDEXED BY imported_runs_by_series*/
      WHERE imported_runs.series = ?1 AND import = ?2
        AND sequence BETWEEN first_sequence AND last_sequence))sql";

}  // namespace

std::int64_t HistoryEditor::CountRuns(SeriesId series) const {
  return database_.Integer("SELECT count(*) FROM runs WHERE series = ?", series).value();
}

std::int64_t HistoryEditor::CountImportedRuns(SeriesId series, std::int64_t import_id) const {
  return database_
      .Integer(fmt::format("SELECT count(*) FROM runs WHERE {}", kImportedRuns), series, import_id)
      .value();
}

std::int64_t HistoryEditor::DeleteRuns(std::string_view runs, SeriesId series,
                                       std::int64_t import_id) {
  for (const char* table : {"samples", "run_extras"}) {
    database_.Execute(
        fmt::format("DELETE FROM {} WHERE sequence IN (SELECT sequence FROM runs WHERE {})", table,
                    runs),
        series, import_id);
  }
  database_.Execute(
      fmt::format(
          "DELETE FROM assigned_times WHERE series = ?1 AND id IN (SELECT id FROM runs WHERE {})",
          runs),
      series, import_id);
  const std::int64_t deleted =
      database_.CountChanged(fmt::format("DELETE FROM runs WHERE {}", runs), series, import_id);
  CounterTable counters(database_);
  counters.Set("deleted_measurements", counters.Get("deleted_measurements") + deleted);
  return deleted;
}

ChangedRuns HistoryEditor::DeleteImportedRuns(SeriesId series, std::int64_t import_id) {
  const auto first =
      database_
          .Select(fmt::format(
                      "SELECT time, sequence FROM runs WHERE {} ORDER BY time, sequence LIMIT 1",
                      kImportedRuns),
                  series, import_id)
          .First(ReadPlace);
  if (!first) return {};
  database_.Execute(
      fmt::format("DELETE FROM events WHERE run IN (SELECT sequence FROM runs WHERE {})",
                  kImportedRuns),
      series, import_id);
  return {DeleteRuns(kImportedRuns, series, import_id), *first};
}

void HistoryEditor::DeleteSeries(SeriesId series) {
  DeleteRuns(kAllRuns, series, 0);
  for (const char* table : {"assigned_times", "changes", "checkpoints", "standings"}) {
    database_.Execute(fmt::format("DELETE FROM {} WHERE series = ?", table), series);
  }
  SeriesTable(database_).MarkDeleted(series);
}

void HistoryEditor::Rename(SeriesId series, const std::string& benchmark) {
  database_.Execute("UPDATE series SET benchmark = ? WHERE id = ?", benchmark, series);
}

void HistoryEditor::ConvertUnit(const Series& series, const std::string& unit) {
  const std::optional<double> factor = ConversionFactor(series.unit, unit);
  if (!factor || *factor == 1) return;  // Without a factor it has no samples.
  database_.Execute(
      "UPDATE runs SET median = median * ?2, lower_quartile = lower_quartile * ?2, "
      "upper_quartile = upper_quartile * ?2 WHERE series = ?1",
      series.id, *factor);
  for (const std::int64_t sequence :
       database_.Integers("SELECT sequence FROM runs WHERE series = ?", series.id)) {
    std::vector<double> samples =
        DecodeSamples(database_.Text("SELECT data FROM samples WHERE sequence = ?", sequence));
    if (samples.empty()) continue;
    for (double& sample : samples) sample *= *factor;
    database_.Execute(
        "UPDATE samples SET data = ? WHERE sequence = ?",
        Blob{{reinterpret_cast<const char*>(samples.data()), std::span(samples).size_bytes()}},
        sequence);
  }
}

void HistoryEditor::MoveHistory(const Series& from, const Series& to) {
  ConvertUnit(from, to.unit);
  database_.Execute(
      "UPDATE runs SET time = measured, measured = NULL "
      "WHERE series IN (?, ?) AND measured IS NOT NULL",
      from.id, to.id);
  database_.Execute(R"sql(
      UPDATE runs SET series = ?2 WHERE series = ?1 AND NOT EXISTS (
        SELECT 1 FROM runs AS twin
        WHERE twin.series = ?2 AND twin.time = runs.time AND twin.id = runs.id))sql",
                    from.id, to.id);
  database_.Execute(R"sql(
      UPDATE assigned_times SET series = ?2 WHERE series = ?1 AND NOT EXISTS (
        SELECT 1 FROM assigned_times AS twin
        WHERE twin.series = ?2 AND twin.id = assigned_times.id))sql",
                    from.id, to.id);
  database_.Execute("UPDATE imported_runs SET series = ?2 WHERE series = ?1", from.id, to.id);
  database_.Execute(R"sql(
      UPDATE findings SET series = ?2 WHERE host = ?3 AND series = ?1
        AND (SELECT kind FROM incidents WHERE id = incident) != ?4
        AND incident NOT IN (SELECT incident FROM findings WHERE host = ?3 AND series = ?2))sql",
                    from.id, to.id, to.key.host, IncidentKind::kSlowerThanPeers);
}

}  // namespace benchwatch::daemon
