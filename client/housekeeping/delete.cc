#include "client/commands.h"
#include "client/common.h"
#include "client/decisions/decide.h"
#include "client/housekeeping/confirm.h"

namespace benchwatch::client {

Command DeleteCommand() {
  return {
      .name = "delete",
      .summary = "Delete series with all of their results, for good",
      .examples = {"benchwatch delete --series 41",
                   "benchwatch delete --benchmark scratch --host ci --yes --why 'only a trial'"},
      .options = WithFilterOptions(WithConfirmOptions(
          {{"--benchmark", "NAME", "Only the series of the benchmark with this whole name"}})),
      .run = [](const Settings& flags) {
        return ConfirmAndDecide(flags, {.kind = ActionKind::kDeleteSeries,
                                        .filter = ReadFilter(flags),
                                        .benchmark = ReadBenchmarkName(flags, "benchmark")});
      }};
}

}  // namespace benchwatch::client
