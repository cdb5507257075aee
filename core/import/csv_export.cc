#include "core/import/csv_export.h"

#include <fmt/core.h>

#include <array>

#include "core/base/collect.h"
#include "core/base/csv.h"
#include "core/base/text.h"
#include "core/json/measurement_json.h"

namespace benchwatch {
namespace {

constexpr std::array<const char*, 27> kColumns{
    "benchmark",    "params",       "metric",  "value",     "unit",     "better",      "host",
    "device",       "branch",       "run",     "time",      "commit",   "outcome",     "id",
    "job",          "confirmation", "detail",  "command",   "counters", "environment", "telemetry",
    "verification", "excluded",     "history", "decisions", "trimmed",  "commit_facts"};
constexpr std::size_t kValueColumn = 3;
// From here on, only a measurement's first row is filled.
constexpr std::size_t kFirstBulkyColumn = 16;
// Except this one, so that a spreadsheet can filter out every sample of an excluded run.
constexpr std::size_t kExcludedColumn = 22;

// Escapes text with outer blanks or control characters, which CSV would not preserve.
std::string Cell(const Json& value) {
  const std::string text = value.AsText();
  const bool is_plain = Printable(Trim(text)) == text && !text.starts_with(kEscapedCell);
  return is_plain || value.type() != Json::Type::kText
             ? text
             : std::string(kEscapedCell) + value.Dump().substr(1);
}

}  // namespace

std::string MeasurementCsvHeader() { return CsvLine({kColumns.begin(), kColumns.end()}); }

std::string ToCsv(const Measurement& measurement) {
  const Json json = ToJson(measurement);
  auto cells = Collect(kColumns, [&json](const char* column) { return Cell(json[column]); });
  if (measurement.samples.empty()) return CsvLine(cells);
  std::string rows;
  for (const double sample : measurement.samples) {
    cells[kValueColumn] = fmt::format("{}", sample);
    rows += CsvLine(cells);
    cells.resize(kFirstBulkyColumn);
    cells.resize(kColumns.size());
    if (measurement.excluded) cells[kExcludedColumn] = "true";
  }
  return rows;
}

}  // namespace benchwatch
