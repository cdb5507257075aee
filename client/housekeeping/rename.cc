#include "client/commands.h"
#include "client/common.h"
#include "client/decisions/decide.h"
#include "client/housekeeping/confirm.h"
#include "client/selectors.h"

namespace benchwatch::client {

Command RenameCommand() {
  std::vector<Option> options = WithSelectorOptions(
      WithConfirmOptions({{"--series", "ID", "Only the series with this number"}}));
  options.insert(options.begin(),
                 {Required({"old", "OLD", "The benchmark's whole name"}),
                  Required({"new", "NEW", "Its new name, which may have results"})});
  return {
      .name = "rename",
      .summary = "Give a benchmark a new name, with its history and its incidents",
      .examples = {"benchwatch rename BM_gemm BM_matmul --dry-run",
                   "benchwatch rename BM_gemm BM_matmul --host ci --why 'renamed in the source'"},
      .options = options,
      .run = [](const Settings& flags) {
        return ConfirmAndDecide(flags, {.kind = ActionKind::kRename,
                                        .filter = ReadFilter(flags),
                                        .benchmark = ReadBenchmarkName(flags, "old"),
                                        .new_name = ReadBenchmarkName(flags, "new")});
      }};
}

}  // namespace benchwatch::client
