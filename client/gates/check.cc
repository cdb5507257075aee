#include "client/commands.h"
#include "client/common.h"
#include "client/gates/baselines.h"
#include "client/gates/forge/comment.h"
#include "client/gates/gate_input.h"
#include "client/gates/unused_flags.h"
#include "core/compare/baseline_scope.h"
#include "core/compare/cards.h"
#include "core/compare/gate.h"
#include "core/report/comparison/renderings.h"

namespace benchwatch::client {
namespace {

// Without this, the comment would go on showing the verdict on an earlier push.
constexpr const char* kCommentWithoutResults =
    "## Benchmarks: no verdict\n\nThere were no results to check. The job's log says why.\n";

Side ReadFreshResults(const Settings& flags, const GateSelection& selection, ExitStatus& status) {
  Side fresh = ReadSide(flags.List("paths"), ReadReadingSettings(flags), status);
  if (fresh.results.empty()) return fresh;
  selection.KeepSelectedMachines(fresh.results);
  if (fresh.results.empty()) Complain(GateSelection::NothingSelected(fresh.name));
  return fresh;
}

// Reads the main branch's results, as of the merge base if that is known. Returns false if the
// daemon did not answer.
bool AddBaselines(const BaselineSearch& search, ComparisonInput& input,
                  ComparisonSettings& settings, ExitStatus& status) {
  const Settings& flags = search.flags;
  std::optional<Ancestry> ancestry;
  if (flags.Has("history")) ancestry = ReadFileBaselines(search, input, status);
  WarnOfUnusedReadingFlags(flags, input);
  NoteBadFiles(status, input);
  bool has_baselines = true;
  try {
    if (!flags.Has("history")) ancestry = ReadStoredBaselines(search, input, settings);
  } catch (const Error& error) {
    // The report is still made, since a wrong result needs no baseline to be a finding.
    status = MoreUrgent(status, Complain(error));
    has_baselines = false;
    input.reference.results.clear();
    input.notes.emplace_back("The baselines could not be fetched from the daemon.");
  }
  MarkPools(input, flags.Text("pool").value_or(""));
  NarrowBaseline(input);
  if (ancestry) {
    ancestry->LearnFrom(input.reference.results);
    PlaceAtMergeBase(*ancestry, input, settings);
  }
  return has_baselines;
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
  const GateSelection selection(flags, /*reads_files=*/true);
  const MergeBaseFinder merge_base(flags);
  const std::optional<PullRequestComment> comment = PullRequestComment::Read(flags);

  ExitStatus status = ExitStatus::kFine;
  ComparisonInput input{.reference = Side{"the main branch"},
                        .candidates = {ReadFreshResults(flags, selection, status)}};
  if (input.candidates.front().results.empty()) {
    if (comment) comment->Publish(kCommentWithoutResults);
    return MoreUrgent(status, ExitStatus::kNoVerdict);
  }
  const bool has_baselines = AddBaselines({flags, selection, merge_base}, input, settings, status);
  RequireKnownCounters(flags, settings, input);

  const ComparisonReport report = Compare(input, std::move(settings));
  WarnOfUnmatchedSelectors(flags, report);
  flags.Has("json") ? PrintJson(ToJson(report)) : Print(RenderPullRequest(report));
  if (has_baselines && report.counts.compared == 0) {
    Complain(Error({"the main branch has no results of these benchmarks on this host and device",
                    "if machines come and go, give both the same --pool NAME"}));
  }
  if (comment) comment->Publish(RenderPullRequest(report));
  return MoreUrgent(status, StatusOf(report));
}

}  // namespace

Command CheckCommand() {
  return {
      .name = "check",
      .summary = "Judge a branch's fresh results against its merge base, for a pull request",
      .examples = {"benchwatch check out.json --pool ci-h100 --fail-on vgpr --comment",
                   "benchwatch check out.json --history main-results/ --fail-on missing"},
      .options = WithJudgingOptions(
          {Required(Repeatable(
               {"paths", "PATH", "Result files, folders of them, or - for standard input"})),
           Repeatable({"--history", "PATH", "The main branch's results, in place of a daemon"}),
           {"--main-branch", "NAME", "Its name in those results (main)"},
           {"--base", "REV|none",
            "Judge against the merge base with this commit, or against the baseline (the "
            "merge base with the main branch)"},
           {"--comment", "",
            "Post the report on the pull request, or update it, with GITHUB_TOKEN or GITLAB_TOKEN"},
           {"--comment-name", "NAME",
            "Tells this comment from those of other checks (the CI job's name and the pool)"},
           {"--pull-request", "N", "The request to comment on (that of the CI job)"}}),
      .run = Check};
}

}  // namespace benchwatch::client
