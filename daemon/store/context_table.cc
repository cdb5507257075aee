#include "daemon/store/context_table.h"

#include "core/json/stored_json.h"
#include "daemon/store/hasher.h"
#include "daemon/store/readings.h"
#include "daemon/store/text_table.h"

namespace benchwatch::daemon {
namespace {

std::uint64_t HashOfContext(const Measurement& measurement) {
  Hasher hasher;
  hasher.Add(measurement.job, measurement.command, measurement.environment);
  HashReadingNames(measurement, hasher);
  return hasher.value();
}

}  // namespace

void ContextTable::Renew(RunContext& context, const Measurement& measurement) {
  const std::uint64_t hash = HashOfContext(measurement);
  if (context.hash == hash) return;

  TextTable texts(database_);
  const auto environment =
      texts.Intern(measurement.environment.empty() ? "" : EncodeTextMap(measurement.environment));
  const auto job = texts.Intern(measurement.job);
  const auto command =
      texts.Intern(measurement.command.empty() ? "" : Json(measurement.command).Dump());
  const auto names = texts.Intern(EncodeReadingNames(measurement));
  if (Query row = database_.Select(
          "SELECT context, usual_readings FROM contexts "
          "WHERE command IS ? AND environment IS ? AND job IS ? AND reading_names IS ?",
          command, environment, job, names);
      row.Next()) {
    context = {hash, row.Integer(0), DecodeFigures(row.Text(1))};
    return;
  }
  const std::vector<double> readings = ReadingsOf(measurement);
  context = {hash,
             database_.Insert("INSERT INTO contexts VALUES (NULL, ?, ?, ?, ?, ?)", environment, job,
                              command, names, Blob{EncodeFigures(readings)}),
             readings};
}

}  // namespace benchwatch::daemon
