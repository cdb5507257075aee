#include "client/commands.h"
#include "client/common.h"
#include "client/selectors.h"
#include "client/stored_results.h"
#include "core/import/csv_export.h"
#include "core/json/measurement_json.h"

namespace benchwatch::client {
namespace {

ExitStatus Export(const Settings& flags) {
  const Period period = ReadPeriod(flags);
  const ExportQuery query{.filter = ReadFilter(flags),
                          .commit = flags.Text("commit").value_or(""),
                          .run = flags.Text("run").value_or(""),
                          .since = period.since,
                          .until = period.until};
  const bool csv = flags.Choice("format", {"jsonl", "csv"}) == "csv";
  if (csv && flags.Has("json"))
    throw flags.Mistake("format", {"--json was asked for as well", "choose one"});
  const auto branch = flags.Text("branch");
  std::string text = csv ? MeasurementCsvHeader() : "";
  bool found = false;
  StoredResults(FindDaemon(flags)).Export(query, [&](const std::vector<Measurement>& page) {
    for (const Measurement& measurement : page) {
      if (branch && measurement.key.branch != branch) continue;
      found = true;
      text += csv ? ToCsv(measurement) : ToJson(measurement).Dump() + "\n";
    }
    Print(text);
    text.clear();
  });
  const bool selects = query.filter != SeriesFilter() || branch || !query.commit.empty() ||
                       !query.run.empty() || query.since || query.until;
  if (selects && !found) {
    Complain(Error({"no stored result matches", "see what is stored with `benchwatch status`"}));
  }
  return ExitStatus::kFine;
}

}  // namespace

Command ExportCommand() {
  return {.name = "export",
          .summary = "Print stored measurements, with all their samples, as result lines or CSV",
          .examples = {"benchwatch export > all.jsonl",
                       "benchwatch export gemm --host rig-07 --since 2026-03-01 --format csv"},
          .options = WithFilterOptions(
              WithPeriodOptions({{"--branch", "NAME", "Only this branch"},
                                 {"--commit", "HASH", "Only commits that begin so"},
                                 {"--run", "NAME", "Only this run"},
                                 {"--format", "jsonl|csv", "Either can be imported again (jsonl)"},
                                 {"--json", "", "Print JSON lines, as it does anyway"}})),
          .run = Export};
}

}  // namespace benchwatch::client
