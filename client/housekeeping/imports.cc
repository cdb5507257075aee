#include <limits>
#include <string>
#include <vector>

#include "client/commands.h"
#include "client/common.h"
#include "client/housekeeping/confirm.h"
#include "core/base/time_text.h"
#include "core/report/table.h"
#include "core/rpc/daemon_client.h"

namespace benchwatch::client {
namespace {

Json ImportToJson(const ImportRecord& record) {
  return Json::Object({{"id", record.id},
                       {"time", record.time},
                       {"who", record.who},
                       {"source", record.source},
                       {"results", record.results},
                       {"series", record.series},
                       {"undone", record.undone}});
}

std::string RenderImports(const std::vector<ImportRecord>& imports) {
  if (imports.empty()) return "No import is on record.\n";
  Table table(
      {{"IMPORT", true}, {"TIME (UTC)"}, {"RESULTS", true}, {"SERIES", true}, {"BY"}, {"FROM"}});
  for (const ImportRecord& record : imports) {
    table.AddRow({std::to_string(record.id), FormatSeconds(record.time),
                  std::to_string(record.results), std::to_string(record.series), record.who,
                  record.source});
    if (record.undone) table.AddNote("undone at " + FormatSeconds(*record.undone) + " UTC");
  }
  return table.Render();
}

ExitStatus ListOrUndoImports(const Settings& flags) {
  if (const auto id = flags.Integer("undo", 1, std::numeric_limits<int>::max())) {
    return ConfirmAndDecide(flags, {.kind = ActionKind::kUndoImport, .undoes = *id});
  }
  for (const char* key : {"dry_run", "yes", "why", "who"}) {
    if (!flags.Has(key)) continue;
    throw flags.Mistake(key, {"this is only for undoing an import", "add --undo, or leave it out"});
  }
  const int limit = flags.Integer("limit", 1, 10'000).value_or(100);
  const std::vector<ImportRecord> imports = DaemonClient(FindDaemon(flags)).ListImports(limit);
  flags.Has("json") ? PrintJson(Json::Array(imports, ImportToJson)) : Print(RenderImports(imports));
  return ExitStatus::kFine;
}

}  // namespace

Command ImportsCommand() {
  return {.name = "imports",
          .summary = "List the imports, or undo one by deleting the results that it stored",
          .examples = {"benchwatch imports", "benchwatch imports --undo 3 --why 'wrong host'"},
          .options = WithConfirmOptions({{"--limit", "N", "Only the latest N (100)"},
                                         {"--undo", "IMPORT", "Undo the import with this number"}}),
          .run = ListOrUndoImports};
}

}  // namespace benchwatch::client
