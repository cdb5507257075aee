#include <limits>

#include "client/commands.h"
#include "client/common.h"
#include "client/decisions/decide.h"
#include "client/selectors.h"
#include "core/base/clock.h"

namespace benchwatch::client {
namespace {

ExitStatus Mute(const Settings& flags) {
  if (const auto mute = flags.Integer("undo", 1, std::numeric_limits<int>::max())) {
    return Decide(flags, {.kind = ActionKind::kUnmute, .undoes = *mute});
  }
  const auto duration = flags.Time("for", std::chrono::seconds(1));
  if (!duration) throw flags.Mistake("for", {"a mute must end", "say when, as in --for 2h"});
  const Selector selector = ReadSelector(flags);
  SeriesPattern pattern = ReadPattern(flags);
  pattern.labels = selector.labels;
  return Decide(
      flags,
      {.kind = ActionKind::kMute, .pattern = pattern, .expires = SystemClock().Now() + *duration});
}

}  // namespace

Command MuteCommand() {
  return {.name = "mute",
          .summary = "Hold back alerts for a while; what is still open then is announced",
          .examples = {"benchwatch mute --host 'rack3-*' --for 4h --why 'power work'",
                       "benchwatch mute --benchmark gemm --params type=bf16 --for 2d",
                       "benchwatch mute --undo 7"},
          .options = WithSelectorOptions(WithActionOptions(
              {{"--for", "TIME", "How long"},
               {"--device", "PATTERN", "Only these devices"},
               {"--benchmark", "PATTERN", "Only these benchmarks, by name or whole label"},
               {"--metric", "PATTERN", "Only these metrics"},
               Repeatable({"--params", "NAME=VALUE", "Only series with this param"}),
               {"--undo", "MUTE", "End the mute with this number"}})),
          .run = Mute};
}

}  // namespace benchwatch::client
