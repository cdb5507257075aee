#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

#include "client/commands.h"
#include "client/common.h"
#include "client/selectors.h"
#include "core/json/view_json.h"
#include "core/report/terminal.h"
#include "core/rpc/daemon_client.h"

namespace benchwatch::client {
namespace {

void PrintHistories(const Histories& histories) {
  const std::size_t listed_runs = histories.series.size() == 1 ? 10 : 0;
  for (const SeriesHistory& history : histories.series) {
    if (&history != histories.series.data()) Print("\n");
    Print(RenderHistory(history, TerminalColumns(), listed_runs));
  }
  if (const auto more = histories.matching - std::ssize(histories.series); more > 0) {
    Print(fmt::format("\nand {} more series; choose with more words, or raise --limit\n", more));
  }
  // A summary covers a quarter of an hour.
  const std::size_t listed_summaries = histories.devices.size() == 1 ? SIZE_MAX : 4;
  for (const DeviceHistory& device : histories.devices) {
    if (&device != histories.devices.data()) Print("\n");
    Print(RenderReadings(device, listed_summaries));
  }
  if (histories.events.empty()) return;
  Print((histories.series.empty() && histories.devices.empty() ? "" : "\n") +
        RenderEvents(histories.events));
}

void DropBefore(TimePoint since, Histories& histories) {
  for (SeriesHistory& history : histories.series) {
    std::erase_if(history.runs, [since](const RunSummary& run) { return run.place.time < since; });
    std::erase_if(history.changes,
                  [since](const Change& change) { return change.first_after.time < since; });
    std::erase_if(history.counter_changes,
                  [since](const CounterChange& change) { return change.place.time < since; });
  }
  std::erase_if(histories.events,
                [since](const HardwareEvent& event) { return event.time < since; });
  for (DeviceHistory& device : histories.devices) {
    std::erase_if(device.summaries, [since](const TimedValues& one) { return one.time < since; });
  }
}

ExitStatus ShowHistory(const Settings& flags) {
  const Period period = ReadPeriod(flags);
  const HistoryQuery query{
      .filter = ReadFilter(flags),
      .most_series = flags.Integer("limit", 1, 10'000).value_or(10),
      .most_runs = flags.Integer("runs", 1, 200'000).value_or(period.since ? 2000 : 100),
      .until = period.until ? std::optional(*period.until - Duration(1)) : std::nullopt,
      .hardware = flags.Has("hardware")};
  const DaemonClient daemon(FindDaemon(flags));
  Histories histories = daemon.GetHistory(query);
  if (period.since) DropBefore(*period.since, histories);
  WarnOfStoreProblem(daemon);
  flags.Has("json") ? PrintJson(ToJson(histories)) : PrintHistories(histories);
  const auto has_runs = [](const SeriesHistory& history) { return !history.runs.empty(); };
  if (period != Period() && !histories.series.empty() &&
      std::ranges::none_of(histories.series, has_runs)) {
    Complain(Error({"no run is in that period", "leave out --since and --until"}));
  }
  if (!histories.events.empty() || !histories.devices.empty()) return ExitStatus::kFine;
  if (query.hardware) {
    throw Error({"no hardware event or reading matches",
                 "`benchwatch status` lists the hosts, and warns of what an agent cannot read"});
  }
  if (histories.matching == 0) {
    throw Error({"no series matches", "see which there are with `benchwatch status`"});
  }
  return ExitStatus::kFine;
}

}  // namespace

Command HistoryCommand() {
  return {.name = "history",
          .summary = "Plot the runs of a series, with its baseline, changes and hardware events",
          .examples = {"benchwatch history gemm bf16",
                       "benchwatch history --series 3 --runs 1000 --json",
                       "benchwatch history --hardware --host rig-07"},
          .options = WithFilterOptions(WithPeriodOptions(
              {{"--runs", "N",
                "How many of the latest runs, events or readings (100; with --since, 2000)"},
               {"--hardware", "",
                "Show hardware events in place of series, and with --host the readings too"},
               {"--limit", "N", "Most series to show (10)"},
               JsonOption()})),
          .run = ShowHistory};
}

}  // namespace benchwatch::client
