#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <span>

#include "client/commands.h"
#include "client/commits/commit_runner.h"
#include "client/common.h"
#include "client/qualify/progress_line.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/json/measurement_json.h"
#include "core/model/wording/bisection_wording.h"
#include "core/model/wording/series_names.h"
#include "core/os/accounts.h"
#include "core/repository/commit_lists.h"
#include "core/rpc/daemon_client.h"

namespace benchwatch::client {
namespace {

struct BackfillTally {
  std::int64_t measured = 0;
  std::int64_t stored = 0;
  std::vector<std::string> wrong;        // The commits that gave a wrong answer.
  std::vector<std::string> passed_over;  // A line for each commit.
};

std::vector<ListedCommit> ReadCommits(const Settings& flags, const Checkout& repository) {
  const std::string range = *flags.Text("range");
  const std::size_t dots = range.find("..");
  if (dots == std::string::npos || dots == 0 || range.find("...") != std::string::npos) {
    throw flags.Mistake("range", {fmt::format("\"{}\" is not a range of commits", range),
                                  "write OLD..NEW before the \"--\", as in v1.4..main"});
  }
  const std::string last = range.substr(dots + 2);
  const std::string hashes = repository.Resolve(range.substr(0, dots)) + ".." +
                             repository.Resolve(last.empty() ? "HEAD" : last);
  std::vector<ListedCommit> commits =
      ListFirstParents(repository, hashes, std::numeric_limits<int>::max());
  if (!commits.empty()) return commits;
  throw flags.Mistake("range", {range + " holds no commit", "put the older commit first"});
}

std::int64_t StoreAsHistory(const DaemonClient& daemon, std::span<const Measurement> results,
                            const ImportLabel& label) {
  constexpr std::size_t kBatchBytes = 1U << 20U;
  std::int64_t stored = 0;
  while (!results.empty()) {
    std::size_t count = 1;
    for (std::size_t bytes = ApproximateBytes(results[0]); count < results.size(); ++count) {
      bytes += ApproximateBytes(results[count]);
      if (bytes > kBatchBytes) break;
    }
    const Receipt receipt = daemon.Import(results.first(count), label);
    if (!receipt.refusals.empty()) {
      const auto& [position, problem] = receipt.refusals.front();
      throw InputError(Label(results[position].key), problem);
    }
    stored += receipt.stored;
    results = results.subspan(count);
  }
  return stored;
}

std::vector<Measurement> MeasureCommit(CommitRunner& runner, const std::string& commit, int runs,
                                       ProgressLine& progress) {
  progress.SetDetail("building");
  const std::string why = runner.Build(commit);
  std::vector<Measurement> results;
  if (!why.empty()) results = runner.Skip(commit, why);
  for (int run = 1; run <= runs && why.empty(); ++run) {
    progress.SetDetail(fmt::format("run {} of {}", run, runs));
    for (Measurement& result : runner.Run(commit)) results.push_back(std::move(result));
  }
  runner.RemoveBuild(commit);
  for (Measurement& result : results) {
    if (!result.commit_facts) result.commit_facts = runner.repository().Facts(commit);
    result.commit_facts->tip = false;
    result.commit_facts->dirty = false;  // Only the commit's own build can have changed a file.
  }
  return results;
}

BackfillTally MeasureCommits(CommitRunner& runner, const Settings& flags) {
  const std::vector<ListedCommit> commits = ReadCommits(flags, runner.repository());
  const int runs = flags.Integer("runs", 1, 1000).value_or(1);
  const DaemonClient daemon(FindDaemon(flags));
  WarnOfStoreProblem(daemon);
  const ImportLabel label{RandomId(), UserName(), "backfill " + *flags.Text("range")};
  ProgressLine progress(flags.Has("json"));
  BackfillTally tally;
  for (std::size_t i = 0; i < commits.size(); ++i) {
    const NamedCommit& commit = commits[i].name;
    progress.SetStage(fmt::format("{} of {}, {}", i + 1, commits.size(), Describe(commit)));
    const std::vector<Measurement> results = MeasureCommit(runner, commit.hash, runs, progress);
    for (const Measurement& result : results) {
      if (flags.Has("json")) Print(ToJson(result).Dump() + "\n");
    }
    tally.stored += StoreAsHistory(daemon, results, label);
    const bool is_wrong = std::ranges::count(results, Outcome::kWrong, &Measurement::outcome) > 0;
    if (is_wrong) tally.wrong.push_back(Describe(commit));
    if (is_wrong || std::ranges::count(results, Outcome::kOk, &Measurement::outcome) > 0) {
      ++tally.measured;
    } else {
      tally.passed_over.push_back(fmt::format("{}: {}", Describe(commit), results.back().detail));
    }
  }
  return tally;
}

ExitStatus Backfill(const JobKinds& kinds, const Settings& flags) {
  CommitRunner runner(kinds, flags, "a backfill");
  const BackfillTally tally = MeasureCommits(runner, flags);
  if (!flags.Has("json")) {
    for (const std::string& line : tally.passed_over)
      Print(Printable("Passed over " + line) + "\n");
    for (const std::string& commit : tally.wrong)
      Print(Printable("Wrong answer at " + commit) + "\n");
    Print(fmt::format("Measured {}, and stored {} as history.\n", Count(tally.measured, "commit"),
                      Count(tally.stored, "result")));
    if (tally.measured == 0 && tally.stored > 0) {
      Print(
          "That records only why nothing was measured. To delete it, find this backfill in "
          "`benchwatch imports`, and give its number to --undo.\n");
    }
  }
  if (!tally.wrong.empty()) return ExitStatus::kFinding;
  return tally.measured > 0 ? ExitStatus::kFine : ExitStatus::kNoVerdict;
}

}  // namespace

Command BackfillCommand(const JobKinds& kinds) {
  return {
      .name = "backfill",
      .summary = "Measure old commits of this repository, and store them as history",
      .examples = {"benchwatch backfill v1.4..main --build make --read stdout -- ./bench --json"},
      .options = WithCommitOptions(
          kinds, {Required({"range", "REV..REV", "The commits after the first, up to the second"}),
                  {"--runs", "N", "Runs of each commit (1)"},
                  {"--json", "", "Print the result lines too"}}),
      .run = [kinds](const Settings& flags) { return Backfill(kinds, flags); }};
}

}  // namespace benchwatch::client
