#include "daemon/store/tables/context_table.h"

#include <absl/hash/hash.h>
#include <fmt/core.h>

#include "core/json/json.h"
#include "daemon/store/encoding/readings.h"
#include "daemon/store/tables/text_table.h"

namespace benchwatch::daemon {
namespace {

// Compares a column with the next parameter. PostgreSQL uses no index for IS NOT DISTINCT FROM.
const char* IsSameAs(const std::optional<std::int64_t>& id) {
  return id ? "= ?" : "IS NULL AND ? IS NULL";
}

}  // namespace

void ContextTable::Renew(RunContext& context, const Measurement& measurement) {
  const std::uint64_t hash = absl::HashOf(measurement.job, measurement.command,
                                          measurement.environment, HashReadingNames(measurement));
  if (context.hash == hash) return;

  TextTable texts(database_);
  const auto environment =
      texts.Intern(measurement.environment.empty() ? "" : EncodeTextMap(measurement.environment));
  const auto job = texts.Intern(measurement.job);
  const auto command =
      texts.Intern(measurement.command.empty() ? "" : Json(measurement.command).Dump());
  const auto names = texts.Intern(EncodeReadingNames(measurement));
  const std::string sql = fmt::format(
      "SELECT context, usual_readings FROM contexts "
      "WHERE command {} AND environment {} AND job {} AND reading_names {}",
      IsSameAs(command), IsSameAs(environment), IsSameAs(job), IsSameAs(names));
  if (Query row = database_.Select(sql, command, environment, job, names); row.Next()) {
    context = {hash, row.Integer("context"), DecodeFigures(row.Bytes("usual_readings"))};
    return;
  }
  const std::vector<double> readings = ReadingsOf(measurement);
  const std::int64_t id = database_.Insert(
      "INSERT INTO contexts (environment, job, command, reading_names, usual_readings) "
      "VALUES (?, ?, ?, ?, ?) RETURNING context",
      environment, job, command, names, Blob{EncodeFigures(readings)});
  context = {hash, id, readings};
}

}  // namespace benchwatch::daemon
