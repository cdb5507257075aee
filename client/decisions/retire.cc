#include "client/commands.h"
#include "client/common.h"
#include "client/decisions/decide.h"
#include "client/selectors.h"

namespace benchwatch::client {
namespace {

Action ReadSeriesRetirement(const Settings& flags) {
  if (flags.Has("device")) {
    throw flags.Mistake("device", {"this names a card, and --series or --benchmark names series",
                                   "give one or the other"});
  }
  SeriesFilter filter =
      flags.Has("hosts") ? FilterFor(ReadRequiredSelector(flags)) : ReadFilter(flags);
  filter.id = ReadFilter(flags).id;
  return {.kind = ActionKind::kRetireSeries,
          .filter = filter,
          .benchmark = ReadBenchmarkName(flags, "benchmark")};
}

ExitStatus Retire(const Settings& flags) {
  if (flags.Has("series") || flags.Has("benchmark"))
    return Decide(flags, ReadSeriesRetirement(flags));
  return Decide(flags, {.kind = ActionKind::kRetire,
                        .filter = FilterFor(ReadRequiredSelector(flags)),
                        .device = flags.Text("device").value_or("")});
}

}  // namespace

Command RetireCommand() {
  return {
      .name = "retire",
      .summary = "Stop expecting hosts, cards or series; their history stays",
      .examples = {"benchwatch retire rig-07 --why sold",
                   "benchwatch retire rig-07 --device GPU-5c1f", "benchwatch retire 'old[01-12]'",
                   "benchwatch retire --label rack=r3 --model V100   # only those cards",
                   "benchwatch retire --series 41 --why 'the benchmark is gone'"},
      .options = WithHostsArgument(WithActionOptions(
          {{"--device", "ID", "Only this card, by the start of its id"},
           {"--series", "ID", "Only the series with this number"},
           {"--benchmark", "NAME", "Only the series of the benchmark with this whole name"}})),
      .run = Retire};
}

}  // namespace benchwatch::client
