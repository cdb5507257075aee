#include <fmt/core.h>

#include <algorithm>

#include "client/commands.h"
#include "client/commits/commit_runner.h"
#include "client/common.h"
#include "client/qualify/progress_line.h"
#include "core/base/text.h"
#include "core/json/bisection_json.h"
#include "core/model/commits/commit_range.h"
#include "core/model/wording/bisection_wording.h"
#include "core/model/wording/series_names.h"
#include "core/repository/commit_lists.h"

namespace benchwatch::client {
namespace {

std::string SearchedName(const SeriesKey& key) {
  return fmt::format("{} {} {}", Label(key), key.metric, key.device);
}

CommitSearch::Selector SelectorOf(const Settings& flags) {
  return [words = Split(Lower(flags.Text("only").value_or("")), " ")](const SeriesKey& key) {
    const std::string name = Lower(SearchedName(key));
    return std::ranges::all_of(
        words, [&name](const std::string& word) { return name.find(word) != std::string::npos; });
  };
}

// A run that has failed says nothing about the words.
void CheckOnlyMatches(const Settings& flags, const std::vector<Measurement>& results) {
  const auto has_failed = [](const Measurement& one) { return one.outcome != Outcome::kOk; };
  if (results.empty() || std::ranges::any_of(results, has_failed) ||
      std::ranges::any_of(results, SelectorOf(flags), &Measurement::key)) {
    return;
  }
  throw flags.Mistake("only", {"no result of the good commit has all of these words",
                               fmt::format("give words of a result, such as \"{}\"",
                                           Printable(SearchedName(results.back().key)))});
}

std::string DescribeStage(const Bisection& state, const std::string& commit) {
  const bool is_end = commit == state.good.hash || commit == state.bad.hash;
  if (state.steps == 0 && is_end) {
    return fmt::format("Comparing {} and {}", ShortCommit(state.good.hash),
                       ShortCommit(state.bad.hash));
  }
  if (state.commits == 1) return "Confirming " + Describe(state.bad);
  return fmt::format("Step {}, {} left", state.steps, Count(state.commits, "commit"));
}

Bisection Search(CommitRunner& runner, const BisectOrder& order, const Settings& flags) {
  CommitSearch search(order, SelectorOf(flags));
  ProgressLine progress(flags.Has("json"));
  const Checkout& repository = runner.repository();
  while (!search.done()) {
    if (const auto& ends = search.line_to_list()) {
      search.RecordList(ListLine(repository, *ends), repository.WebAddress());
      continue;
    }
    const NamedCommit commit = *search.CommitToRun();
    progress.SetStage(DescribeStage(search.progress(), commit.hash));
    if (runner.IsBuilt(commit.hash)) {
      progress.SetDetail(
          fmt::format("run {}, of {}", search.progress().runs + 1, ShortCommit(commit.hash)));
      const std::vector<Measurement> results = runner.Run(commit.hash);
      if (search.progress().runs == 0) CheckOnlyMatches(flags, results);
      search.RecordRun(results);
      continue;
    }
    progress.SetDetail("building " + Describe(commit));
    if (const std::string why = runner.Build(commit.hash); !why.empty()) {
      progress.SetStage(fmt::format("Passing over {}, since {}", ShortCommit(commit.hash), why));
      search.PassOver(why);
    }
  }
  return search.progress();
}

ExitStatus Bisect(const JobKinds& kinds, const Settings& flags) {
  CommitRunner runner(kinds, flags, "bisecting");
  if (runner.device_count() > 1) {
    throw flags.Mistake("device", {"a bisection runs on one device", "name one GPU"});
  }
  const BisectOrder order{.good = *flags.Text("good"), .bad = *flags.Text("bad")};
  if (runner.repository().Resolve(order.good) == runner.repository().Resolve(order.bad)) {
    throw flags.Mistake("bad", {"this is the good commit too", "name a later one"});
  }
  Bisection verdict = Search(runner, order, flags);
  if (verdict.outcome == BisectOutcome::kFailed) {
    verdict.detail +=
        "; its checkout has only what is committed or built, so name any other file by its "
        "absolute path";
  }
  if (flags.Has("json")) {
    PrintJson(ToJson(verdict));
  } else {
    for (const std::string& line : BisectionLines(verdict)) Print(Printable(line) + "\n");
  }
  if (BlamesCode(verdict)) return ExitStatus::kFinding;
  return IsConclusive(verdict) ? ExitStatus::kFine : ExitStatus::kNoVerdict;
}

}  // namespace

Command BisectCommand(const JobKinds& kinds) {
  return {
      .name = "bisect",
      .summary = "Find the commit that made a program slower, in this repository, with no daemon",
      .examples = {"benchwatch bisect --good v1.4 --bad HEAD --build make -- ./bench",
                   "benchwatch bisect --good main~50 --bad main --build make --read stdout --only "
                   "gemm -- ./bench --json"},
      .options = WithCommitOptions(
          kinds, {Required({"--good", "REV", "A commit that is fast"}),
                  Required({"--bad", "REV", "A later commit that is slow"}),
                  {"--only", "WORDS", "Of many results, judge those with these words (the worst)"},
                  JsonOption()}),
      .run = [kinds](const Settings& flags) { return Bisect(kinds, flags); }};
}

}  // namespace benchwatch::client
