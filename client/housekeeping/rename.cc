#include "client/commands.h"
#include "client/common.h"
#include "client/decisions/decide.h"
#include "client/housekeeping/confirm.h"
#include "client/selectors.h"

namespace benchwatch::client {
namespace {

ExitStatus RenameSeries(const Settings& flags) {
  const ExitStatus status = ConfirmAndDecide(flags, {.kind = ActionKind::kRename,
                                                     .filter = ReadFilter(flags),
                                                     .benchmark = ReadBenchmarkName(flags, "old"),
                                                     .new_name = ReadBenchmarkName(flags, "new")});
  Complain(Error(
      {"a rename changes only what is stored: a job that still sends the old name starts a new "
       "series, and rules, routes and mutes for the old name stop applying",
       "change the name in those too; to join results that have come with the old name since, run "
       "this again"}));
  return status;
}

}  // namespace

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
      .run = RenameSeries};
}

}  // namespace benchwatch::client
