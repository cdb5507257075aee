#include <algorithm>

#include "client/commands.h"
#include "client/common.h"
#include "client/gates/gate_input.h"
#include "client/gates/unused_flags.h"
#include "client/stored_results.h"
#include "core/compare/baseline_scope.h"
#include "core/compare/cards.h"
#include "core/compare/gate.h"
#include "core/report/comparison/renderings.h"

namespace benchwatch::client {
namespace {

// Summaries do not say which card a pool's run measured, so runs are fetched in full: the latest,
// or all of them if a machine has enough cards for one to be odd.
void AddCards(const StoredResults& stored, const Series& series, std::vector<Measurement>& runs) {
  std::vector<Measurement> full = stored.LatestCounted(series, 1);
  if (full.size() >= kCardsForAMajority) full = stored.Latest(series, kHistoryRuns);
  for (Measurement& one : full) {
    const auto run = std::ranges::find(runs, one.id, &Measurement::id);
    if (run != runs.end()) run->environment = std::move(one.environment);
  }
}

bool HasDirection(const Measurement& run) { return run.better.has_value(); }

// Adds the series that the main branch has on `host`, and that are not among `measured`.
void AddOtherSeries(StoredResults& stored, const std::string& host,
                    const std::set<SeriesKey>& measured, const ComparisonSettings& settings,
                    ComparisonInput& input) {
  const auto all = stored.SeriesOn(host);
  if (!all) {
    input.notes.emplace_back("The daemon has too many series here to tell if any is missing.");
    input.is_partial = input.is_partial || settings.fail_on_missing;
    return;
  }
  for (const SeriesHistory* other : *all) {
    if (measured.contains(other->series.key)) continue;
    std::ranges::move(stored.Summaries(other->series, kHistoryRuns),
                      std::back_inserter(input.reference.results));
  }
}

void ReadStoredBaselines(const Settings& flags, ComparisonInput& input,
                         ComparisonSettings& settings) {
  StoredResults stored(FindDaemon(flags));
  input.reference.name = stored.MainBranch();
  const std::vector<Measurement*> fresh = AddressesOf(input.candidates.front().results);
  for (Measurement* result : fresh) result->key.branch.clear();
  SeriesJoiner joiner;
  stored.FillJoiner(fresh, joiner);
  joiner.Join(fresh);
  const std::set<std::string> ids = JudgedIds(input);
  std::set<SeriesKey> measured;
  std::set<std::string> hosts;
  for (const Measurement* result : fresh) {
    hosts.insert(result->key.host);
    const SeriesHistory* known =
        measured.insert(result->key).second ? stored.Find(result->key) : nullptr;
    if (known == nullptr) continue;
    std::vector<Measurement> runs = stored.Summaries(known->series, kHistoryRuns);
    std::erase_if(runs, [&ids](const Measurement& run) { return ids.contains(run.id); });
    if (CardOf(*result).device != result->key.device) AddCards(stored, known->series, runs);
    // A baseline that was kept with a guessed direction has followed losses and ignored gains.
    if (known->standing.baseline && std::ranges::all_of(runs, HasDirection))
      settings.baselines[known->series.key] = *known->standing.baseline;
    std::ranges::move(runs, std::back_inserter(input.reference.results));
  }
  for (const std::string& host : hosts) AddOtherSeries(stored, host, measured, settings, input);
}

ExitStatus ReadFileBaselines(const Settings& flags, ComparisonInput& input) {
  ExitStatus status = ExitStatus::kFine;
  const std::string main_branch = flags.Text("main_branch").value_or("main");
  input.reference = ReadHistory(flags, input, status);
  input.reference.name = main_branch;
  std::vector<Measurement>& results = input.reference.results;
  const std::size_t others = std::erase_if(results, [&](const Measurement& result) {
    return !result.key.branch.empty() && result.key.branch != main_branch;
  });
  const bool none_names_it =
      std::ranges::all_of(results, [](const Measurement& run) { return run.key.branch.empty(); });
  if (others > 0 && (flags.Has("main_branch") ? none_names_it : results.empty())) {
    Complain(Error("--history", {"none of these results is of " + main_branch,
                                 "name the main branch with --main-branch"}));
  }
  JoinSides(input);
  return status;
}

ExitStatus Check(const Settings& flags) {
  // The false discovery rate is low, because a false finding blocks a pull request, and there are
  // many.
  ComparisonSettings settings = ReadComparisonSettings(
      flags, {.method = ComparisonSettings::Method::kBaseline, .false_discovery_rate = 0.01});
  if (flags.Has("main_branch") && !flags.Has("history")) {
    throw flags.Mistake("main_branch", {"the daemon knows its own main branch",
                                        "leave this out, or add --history"});
  }
  ExitStatus status = ExitStatus::kFine;
  ComparisonInput input{
      .reference = {"the main branch"},
      .candidates = {ReadSide(flags.List("paths"), ReadReadingSettings(flags), status)}};
  if (input.candidates.front().results.empty()) return MoreUrgent(status, ExitStatus::kNoVerdict);
  if (flags.Has("history")) status = MoreUrgent(status, ReadFileBaselines(flags, input));
  WarnOfUnusedReadingFlags(flags, input);
  NoteBadFiles(status, input);
  bool has_baselines = true;
  try {
    if (!flags.Has("history")) ReadStoredBaselines(flags, input, settings);
  } catch (const Error& error) {
    // The report is still made, since a wrong result needs no baseline to be a finding.
    status = MoreUrgent(status, Complain(error));
    has_baselines = false;
    input.reference.results.clear();
    input.notes.emplace_back("The baselines could not be fetched from the daemon.");
  }
  MarkPools(input, flags.Text("pool").value_or(""));
  NarrowBaseline(input);

  const ComparisonReport report = Compare(input, std::move(settings));
  WarnOfUnmatchedSelectors(flags, report);
  flags.Has("json") ? PrintJson(ToJson(report)) : Print(RenderPullRequest(report));
  if (has_baselines && report.counts.compared == 0) {
    Complain(Error({"the main branch has no results of these benchmarks on this host and device",
                    "if machines come and go, give both the same --pool NAME"}));
  }
  return MoreUrgent(status, StatusOf(report));
}

}  // namespace

Command CheckCommand() {
  return {.name = "check",
          .summary = "Judge a branch's fresh results against the main branch, for a pull request",
          .examples = {"benchwatch check out.json --pool ci-h100 > comment.md",
                       "benchwatch check out.json --history main-results/ --fail-on missing"},
          .options = WithJudgingOptions(
              {Required(Repeatable(
                   {"paths", "PATH", "Result files, folders of them, or - for standard input"})),
               Repeatable({"--history", "PATH", "The main branch's results, in place of a daemon"}),
               {"--main-branch", "NAME", "Its name in those results (main)"}}),
          .run = Check};
}

}  // namespace benchwatch::client
