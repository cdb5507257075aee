#include <unistd.h>

#include <cstdint>

#include "client/commands.h"
#include "client/common.h"
#include "client/selectors.h"
#include "core/base/text.h"
#include "core/model/wording/rank_wording.h"
#include "core/report/rank_output.h"
#include "core/rpc/daemon_client.h"
#include "core/rpc/question_client.h"

namespace benchwatch::client {
namespace {

ExitStatus ShowRanking(const Settings& flags) {
  const RankQuery query{.filter = ReadFilter(flags),
                        .since = ReadPeriod(flags).since,
                        .most = flags.Integer("worst", 1, 1'000'000).value_or(10)};
  const DaemonClient daemon(FindDaemon(flags));
  const Ranking ranking = GetRanking(daemon.address(), query);
  WarnOfStoreProblem(daemon);
  if (ranking.cards.empty()) WarnIfNothingMatches(daemon, query.filter);
  if (!flags.Has("json")) {
    // In a pipe each card stays on one line, for grep.
    const bool is_terminal = isatty(STDOUT_FILENO) != 0;
    Print(RenderRanking(ranking,
                        is_terminal ? static_cast<std::size_t>(TerminalColumns()) : SIZE_MAX));
    return ExitStatus::kFine;
  }
  // An empty array must not look like good news.
  if (const auto caveats = CaveatsOf(ranking); ranking.cards.empty() && !caveats.empty()) {
    Complain(Error({Join(caveats, " ")}));
  }
  PrintJson(ToJson(ranking));
  return ExitStatus::kFine;
}

}  // namespace

Command RankCommand() {
  return {.name = "rank",
          .summary = "List the cards that are furthest behind their like peers",
          .examples = {"benchwatch rank", "benchwatch rank gemm bf16 --model H100 --worst 20",
                       "benchwatch rank --label rack=r3 --since 7d --json"},
          .options = WithFilterOptions(
              {{"--worst", "N", "How many cards to list (10)"},
               {"--since", "TIME", "Only series with a run since then, such as 2026-03-01 or 7d"},
               JsonOption()}),
          .run = ShowRanking};
}

}  // namespace benchwatch::client
