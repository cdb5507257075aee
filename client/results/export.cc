#include "client/results/commands.h"
#include "client/common.h"
#include "core/formats/measurement_json.h"
#include "core/wire/daemon_client.h"

namespace benchwatch {
namespace {

ExitStatus Export(const Settings& flags) {
  const SeriesFilter filter = ReadFilter(flags);
  const DaemonClient daemon(FindDaemon(flags));
  ExportPage page;
  do {
    page = daemon.Export(filter, page.next);
    std::string lines;
    for (const Measurement& measurement : page.measurements) {
      lines += ToJson(measurement).Dump() + "\n";
    }
    Print(lines);
  } while (!page.next.empty());
  return ExitStatus::kFine;
}

}  // namespace

Command ExportCommand() {
  return {.name = "export",
          .summary = "Print stored measurements, with all their samples, as result lines",
          .examples = {"benchwatch export > all.jsonl", "benchwatch export gemm --host rig-07"},
          .options = WithFilterOptions({{"--json", "", "Print JSON lines, as it does anyway"}}),
          .run = Export};
}

}  // namespace benchwatch
