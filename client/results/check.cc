#include "client/common.h"
#include "client/results/commands.h"
#include "client/results/judging.h"
#include "client/results/stored.h"
#include "core/report/comparison/renderings.h"

namespace benchwatch {
namespace {

void ReadStoredBaselines(const Settings& flags, Contest& contest, ComparisonSettings& settings) {
  StoredResults stored(FindDaemon(flags));
  contest.reference.name = stored.MainBranch();
  const std::vector<Measurement*> fresh = ResultsOf(contest.candidates.front());
  for (Measurement* result : fresh) result->key.branch.clear();
  SeriesJoiner joiner;
  stored.Introduce(fresh, joiner);
  joiner.Join(fresh);
  std::set<std::string> ids;
  for (const Measurement* result : fresh) ids.insert(result->id);
  std::set<SeriesKey> seen;
  for (const Measurement* result : fresh) {
    const SeriesHistory* known =
        seen.insert(result->key).second ? stored.Find(result->key) : nullptr;
    if (known == nullptr) continue;
    for (Measurement& run : stored.Summaries(known->series, kHistoryRuns)) {
      if (!ids.contains(run.id)) contest.reference.results.push_back(std::move(run));
    }
    if (known->standing.baseline) settings.baselines[known->series.key] = *known->standing.baseline;
  }
}

ExitStatus ReadFileBaselines(const Settings& flags, Contest& contest) {
  ExitStatus status = ExitStatus::kFine;
  const std::string main_branch = flags.Text("main_branch").value_or("main");
  contest.reference = ReadHistory(flags, contest, status);
  contest.reference.name = main_branch;
  const std::size_t others =
      std::erase_if(contest.reference.results, [&](const Measurement& result) {
        return !result.key.branch.empty() && result.key.branch != main_branch;
      });
  if (others > 0 && contest.reference.results.empty()) {
    Complain(Error("--history", {"none of these results is of " + main_branch,
                                 "name the main branch with --main-branch"}));
  }
  JoinSides(contest);
  return status;
}

ExitStatus Check(const Settings& flags) {
  // A false finding here blocks someone's work, and every pull request is another chance of one.
  ComparisonSettings settings = ReadComparisonSettings(
      flags, {.method = ComparisonSettings::Method::kBaseline, .false_discovery_rate = 0.01});
  if (flags.Has("main_branch") && !flags.Has("history")) {
    throw flags.Mistake("main_branch", {"the daemon knows its own main branch",
                                        "leave this out, or add --history"});
  }
  ExitStatus status = ExitStatus::kFine;
  Contest contest{
      .candidates = {ReadSide(flags.List("paths"), ReadReadingSettings(flags), status)}};
  if (contest.candidates.front().results.empty()) return status;
  if (flags.Has("history")) {
    status = MoreUrgent(status, ReadFileBaselines(flags, contest));
  } else {
    try {
      ReadStoredBaselines(flags, contest, settings);
    } catch (const Error& error) {
      // A wrong result needs no baseline to be a finding.
      contest.reference.results.clear();
      return MoreUrgent(MoreUrgent(status, Complain(error)), StatusOf(Compare(contest, settings)));
    }
  }
  const ComparisonReport report = Compare(contest, std::move(settings));
  flags.Has("json") ? PrintJson(ToJson(report)) : Print(RenderPullRequest(report));
  if (report.counts.compared == 0) {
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
                       "benchwatch check out.json --history main-results/"},
          .options =
              WithJudgingOptions({{.name = "paths",
                                   .value = "PATH",
                                   .help = "Result files, folders of them, or - for standard input",
                                   .required = true,
                                   .repeats = true},
                                  {.name = "--history",
                                   .value = "PATH",
                                   .help = "The main branch's results, in place of a daemon",
                                   .repeats = true},
                                  {"--main-branch", "NAME", "Its name in those results (main)"}}),
          .run = Check};
}

}  // namespace benchwatch
