// check and compare with a real repository and daemon, and with a stand-in for GitHub and GitLab.

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "core/base/text.h"
#include "core/json/measurement_json.h"
#include "tests/support/programs.h"
#include "tests/support/scratch_checkout.h"

namespace benchwatch::client::pull_request_test {
namespace {

using Variables = std::vector<std::string>;

auto Ends(int status, const testing::Matcher<std::string>& output) {
  return AllOf(testing::Field(&Finished::status, status),
               testing::Field(&Finished::output, output));
}

// Runs a program in `folder`, with no variables but the PATH and these.
Finished RunIn(const std::string& folder, const Variables& variables,
               const std::vector<std::string>& command) {
  std::vector<std::string> words{"/usr/bin/env", "-i", "-C", folder,
                                 "PATH=" + Program("") + ":/usr/bin:/bin"};
  words.insert(words.end(), variables.begin(), variables.end());
  words.insert(words.end(), command.begin(), command.end());
  return Execute(words);
}

Variables operator+(Variables a, const Variables& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

// The main branch has 30 commits. The 20th makes gemm 10% faster, and needs more registers for it.
// The branch "feature" left it at the 15th.
class RepositoryTest : public testing::Test {
 protected:
  RepositoryTest() {
    commits_ = Split(repository_.Shell(R"(
        for i in $(seq 30); do git commit -q --allow-empty -m "Change $i <b>@all"; done
        git tag v1 main~20; git tag v2 main~5
        git checkout -q -b feature main~15; git commit -q --allow-empty -m Feature
        git rev-list --reverse main)"),
                     "\n");
  }

  [[nodiscard]] std::optional<CommitFacts> FactsOf(const std::string& commit) const {
    const std::int64_t number = std::ranges::find(commits_, commit) - commits_.begin() + 1;
    if (number > std::ssize(commits_)) return std::nullopt;
    CommitFacts facts{.position = number, .subject = fmt::format("Change {} <b>@all", number)};
    if (number == 10 || number == 25) facts.tags = {number == 10 ? "v1" : "v2"};
    if (number > 1) facts.ancestors = {commits_[number - 2].substr(0, 8)};
    return facts;
  }

  [[nodiscard]] std::string Lines(int hour, const std::string& commit, double gemm,
                                  double vgpr) const {
    std::string text;
    for (const auto& [name, micros] : {std::pair("gemm", gemm), {"scan", 50.0}}) {
      Measurement run = RunAt(hour, micros * (1 + 0.001 * (hour % 3 - 1)));
      run.id.clear();
      run.key.benchmark = name;
      run.commit = commit;
      run.commit_facts = FactsOf(commit);
      run.counters = {{"vgpr", micros == gemm ? vgpr : 32}, {"spills", 0}};
      text += ToJson(run).Dump() + "\n";
    }
    return text;
  }

  // Imports a run of each commit of main, but for the one with the number `skipped`.
  void MeasureMain(int skipped = 0) {
    std::string text;
    for (int number = 1; number <= 30; ++number) {
      if (number != skipped)
        text +=
            Lines(number, commits_[number - 1], number < 20 ? 100 : 90, number < 20 ? 120 : 128);
    }
    WriteFile(history_, text);
    ASSERT_EQ(Run({"import", history_}).status, 0);
  }

  std::string Fresh(double gemm, double vgpr = 120) {
    WriteFile(repository_.Beside("fresh.jsonl"), Lines(100, "", gemm, vgpr));
    return repository_.Beside("fresh.jsonl");
  }

  Finished Run(const std::vector<std::string>& words, const Variables& variables = {}) {
    return RunIn(folder_, variables,
                 Variables{Program("benchwatch"), "--server", daemon_.server()} + words);
  }

  // Goes on in a clone that has only the head of `branch`.
  void CloneShallow(const std::string& branch) {
    repository_.Shell(
        fmt::format("git clone -q --depth 1 -b {0} file://$PWD ../clone-{0}", branch));
    folder_ = repository_.Beside("clone-" + branch);
  }

  ScratchCheckout repository_;
  std::string folder_ = repository_.path();
  std::string history_ = repository_.Beside("main.jsonl");
  std::vector<std::string> commits_;
  TestDaemon daemon_;
};

TEST_F(RepositoryTest, ABranchIsJudgedAgainstItsMergeBaseAndNotAgainstTheHeadOfMain) {
  MeasureMain();
  for (const Variables& source : {Variables(), {"--history", history_}}) {
    EXPECT_THAT(Run(Variables{"check", Fresh(100)} + source),
                Ends(0, AllOf(StartsWith("## Benchmarks: no regression\n"),
                              HasSubstr("merge base " + commits_[14].substr(0, 12)),
                              HasSubstr("Change 15 &lt;b>@&#8203;all"),
                              HasSubstr("has since moved to 90.00 us"))));
    EXPECT_THAT(Run(Variables{"check", Fresh(103)} + source), Ends(1, HasSubstr("3.0% slower")));
  }
  EXPECT_THAT(Run({"check", Fresh(100), "--base", "none"}), Ends(1, HasSubstr("11% slower")));
  EXPECT_EQ(Run({"check", Fresh(100), "--base", "v1", "--json"}).json()["merge_base"].AsText(),
            commits_[9]);
  EXPECT_THAT(Run({"check", Fresh(100), "--base", "v9"}), Ends(2, HasSubstr("no commit \"v9\"")));
  EXPECT_THAT(Run({"check", Fresh(100), "--model", "MI300"}), Ends(3, HasSubstr("is selected")));
  EXPECT_EQ(repository_.Shell("git status --porcelain; git branch --show-current"), "feature");
}

TEST_F(RepositoryTest, TheMergeBaseIsFoundBehindManyLaterRuns) {
  MeasureMain();
  std::string text;
  for (int hour = 200; hour < 450; ++hour) text += Lines(hour, commits_.back(), 90, 128);
  WriteFile(history_, text);
  ASSERT_EQ(Run({"import", history_}).status, 0);
  EXPECT_THAT(Run({"check", Fresh(100)}),
              Ends(0, AllOf(HasSubstr("no regression"), Not(HasSubstr("not measured")))));
}

TEST_F(RepositoryTest, AShallowCloneGoesByWhatTheCiSaysOrGivesNoVerdict) {
  MeasureMain(/*skipped=*/15);
  const std::string feature = repository_.Shell("git rev-parse feature");
  const std::string merge = repository_.Shell(
      "git checkout -q -b merged main; git merge -q --no-ff -m Merge feature; git rev-parse HEAD");
  CloneShallow("merged");
  const Variables github{"GITHUB_EVENT_NAME=pull_request", "GITHUB_REF=refs/pull/7/merge",
                         "GITHUB_SHA=" + merge};
  EXPECT_THAT(Run({"check", Fresh(90), "--commit", feature}, github),
              Ends(0, HasSubstr("merge base " + commits_.back().substr(0, 12))));
  EXPECT_THAT(Run({"check", Fresh(100)}, github), Ends(1, HasSubstr("11% slower")));

  CloneShallow("feature");
  EXPECT_THAT(Run({"check", Fresh(100)}),
              Ends(3, AllOf(HasSubstr("fetch-depth: 0"), HasSubstr("has been at this level too"))));
  EXPECT_EQ(Run({"check", Fresh(120)}).status, 1);
  // The base has no run, but the commit facts of the later runs place it.
  const Variables gitlab{"CI_COMMIT_SHA=" + feature,
                         "CI_MERGE_REQUEST_DIFF_BASE_SHA=" + commits_[14]};
  EXPECT_THAT(Run({"check", Fresh(100)}, gitlab), Ends(0, HasSubstr("(1 commit earlier)")));
  folder_ = daemon_.folder().path();
  EXPECT_THAT(Run({"check", Fresh(100), "--base", commits_[12]}),
              Ends(0, HasSubstr("no regression")));
}

TEST_F(RepositoryTest, ACounterFailsTheCheckIfAskedAndOnlyIfTheBranchRaisedIt) {
  MeasureMain(/*skipped=*/20);
  EXPECT_THAT(Run({"check", Fresh(100, 124)}), Ends(0, HasSubstr("VGPR: 120 -> 124 (+4)")));
  EXPECT_THAT(Run({"check", Fresh(100, 124), "--fail-on", "vgpr"}),
              Ends(1, AllOf(StartsWith("## Benchmarks: 1 benchmark with a higher counter"),
                            HasSubstr("**VGPR: 120 -> 124 (+4)**"))));
  EXPECT_EQ(Run({"check", Fresh(100, 112), "--fail-on", "VGPR,spills,missing"}).status, 0);
  EXPECT_THAT(Run({"check", Fresh(100), "--fail-on", "lds"}),
              Ends(3, HasSubstr("could not be checked")));
  EXPECT_THAT(Run({"check", Fresh(100), "--fail-on", "vpgr"}),
              Ends(2, HasSubstr("--fail-on: \"vpgr\"")));
  repository_.Shell("git checkout -q " + commits_[19]);
  EXPECT_THAT(Run({"check", Fresh(90, 128), "--fail-on", "vgpr"}),
              Ends(3, HasSubstr("perhaps already at the merge base")));
  EXPECT_THAT(Run({"compare", "v1", "v2", "--fail-on", "vgpr"}),
              Ends(1, HasSubstr("VGPR: 120 -> 128")));
  EXPECT_THAT(Run({"history", "gemm"}),
              Ends(0, AllOf(HasSubstr("vgpr by commit\n128 ┤"), HasSubstr("\"Change 21 <b>@all\""),
                            HasSubstr("Counters that did not change: spills 0"))));
}

TEST_F(RepositoryTest, CompareTakesTagsAndRevisions) {
  MeasureMain();
  for (const Variables& source : {Variables(), {"--from", history_}}) {
    EXPECT_THAT(
        Run(Variables{"compare", "v1", "HEAD~1", "commit:v2", "main", "--format", "html"} + source),
        Ends(
            0,
            AllOf(HasSubstr("HEAD~1, commit:v2, main against v1"),
                  HasSubstr(
                      "Geometric mean of 2 benchmarks in commit:v2: 5.13% faster, 95% interval"))));
  }
  EXPECT_THAT(Run({"compare", "v1", "HEAD"}), Ends(3, HasSubstr("\"Feature\"\n  fix: measure it")));
  EXPECT_THAT(Run({"compare", "v1", "HEAD~99"}), Ends(2, HasSubstr("no commit \"HEAD~99\"")));
  EXPECT_THAT(Run({"compare", "v1", "v3"}),
              Ends(2, HasSubstr("no such file, folder, tag or revision")));
  folder_ = daemon_.folder().path();
  EXPECT_THAT(Run({"compare", "v1", "v2"}), Ends(0, HasSubstr("10.00%")));
  EXPECT_THAT(Run({"compare", "v1", "HEAD~1"}), Ends(2, HasSubstr("run this in a checkout")));
}

TEST(CanaryCommandTest, ADriverThatCostsTwoPercentReadsTwoPercent) {
  const TestDaemon daemon;
  std::string text;
  for (int slot = 0; slot < 5 * 2 * 30; ++slot) {
    const int host = slot / 60;
    const int hour = slot % 30;
    const bool is_gemm = slot / 30 % 2 == 0;
    // Two hosts get the new driver, at different times.
    const bool is_new = host < 2 && hour >= 25 - 4 * host;
    const double factor = is_gemm ? 1.02 : 0.97;
    Measurement run = RunAt(hour, (100 + 5 * host) * (is_new ? factor : 1));
    run.id.clear();
    run.key = {.benchmark = is_gemm ? "gemm" : "scan",
               .host = fmt::format("n{}", host),
               .device = "GPU-1"};
    run.environment = {{"driver", is_new ? "560.35.03" : "550.90.07"}, {"gpu", "H100"}};
    text += ToJson(run).Dump() + "\n";
  }
  const std::string file = daemon.folder().File("fleet.jsonl");
  WriteFile(file, text);
  ASSERT_EQ(daemon.Client({"import", file}).status, 0);
  const Variables canary{"compare", "env:driver=550.90", "env:driver=560.35", "--fail"};
  for (const Variables& source : {Variables(), {"--from", file}}) {
    EXPECT_THAT(
        daemon.Client(canary + source),
        Ends(1, AllOf(HasSubstr("| gemm | **2.0% slower** |"), HasSubstr("| scan | 3.0% faster |"),
                      HasSubstr("| 2 in 2 hosts | 0.00% in 3 hosts |"))));
  }
  const Json one = daemon.Client(canary + Variables{"--host", "n[1-3]", "--last", "3", "--json"})
                       .json()["comparisons"]
                       .Items()
                       .at(0);
  EXPECT_NEAR(one["percent_worse"].AsNumber(), 2, 1e-6);
  EXPECT_EQ(one["canary"]["hosts"].AsInteger(), 1);
  EXPECT_EQ(one["reference_figures"]["runs"].AsInteger(), 3);
  EXPECT_THAT(daemon.Client(canary + Variables{"--model", "A100"}),
              Ends(3, HasSubstr("no such run")));
  EXPECT_THAT(daemon.Client({"compare", "env:driver=550.9", "env:driver=560.35"}),
              Ends(3, HasSubstr("the latest runs have 550.90.07, 560.35.03")));
  EXPECT_THAT(daemon.Client({"compare", "env:driver", "env:driver=560"}),
              Ends(2, HasSubstr("env:driver=550.90")));
  EXPECT_THAT(daemon.Client({"compare", "env:driver=550", "env:driver=550.90"}),
              Ends(2, HasSubstr("also belong")));

  // Five of the last ten runs of n0 have the old driver.
  EXPECT_THAT(daemon.Client({"compare", "host:n2", "host:n0"}),
              Ends(0, AllOf(HasSubstr("110.0 -> 102.0 us"),
                            HasSubstr("were left out: driver: 550.90.07 -> 560.35.03"))));
  EXPECT_THAT(daemon.Client({"compare", "host:n2,n3", "host:n0", "--until", "2026-03-02"}),
              Ends(0, AllOf(HasSubstr("-> 100.0 us"), Not(HasSubstr("left out")))));
}

class CommentTest : public testing::Test {
 protected:
  CommentTest() {
    EXPECT_TRUE(Eventually([this] { return std::filesystem::exists(folder_.File("port")); }));
    std::string history;
    for (int hour = 0; hour < 12; ++hour)
      history += ToJson(RunAt(hour, 100 + 0.1 * (hour % 3))).Dump() + "\n";
    WriteFile(folder_.File("main.jsonl"), history);
    WriteEvent("lab/kernels");
  }

  void WriteEvent(const std::string& source) const {
    WriteFile(
        folder_.File("event.json"),
        R"({"pull_request": {"number": 7, "head": {"sha": "1a2b3c4d5e6f7a8b", "repo": {"full_name": ")" +
            source + R"("}}}})");
  }

  [[nodiscard]] std::string Address() const {
    return "http://127.0.0.1:" + ReadTextFile(folder_.File("port"));
  }

  [[nodiscard]] Variables GitHub() const {
    return {"GITHUB_ACTIONS=true",
            "GITHUB_API_URL=" + Address(),
            "GITHUB_REPOSITORY=lab/kernels",
            "GITHUB_EVENT_PATH=" + folder_.File("event.json"),
            "GITHUB_JOB=gate",
            "GITHUB_RUN_ID=10",
            "GITHUB_TOKEN=token-write"};
  }
  [[nodiscard]] Variables GitLab() const {
    return {"GITLAB_CI=true",         "CI_API_V4_URL=" + Address() + "/api/v4",
            "CI_PROJECT_ID=43",       "CI_MERGE_REQUEST_PROJECT_ID=42",
            "CI_MERGE_REQUEST_IID=7", "CI_JOB_NAME=gate",
            "CI_PIPELINE_ID=10",      "GITLAB_TOKEN=token-write\r\n"};
  }

  Finished Check(double micros, const Variables& variables, const Variables& more = {}) const {
    WriteFile(folder_.File("fresh.jsonl"), micros > 0 ? ToJson(RunAt(50, micros)).Dump() : "");
    Finished check = RunIn(
        folder_.path(), variables,
        Variables{"benchwatch", "check", "fresh.jsonl", "--history", "main.jsonl", "--comment"} +
            more);
    EXPECT_THAT(check.output, Not(HasSubstr("token-")));
    return check;
  }

  // The bodies of all comments, from the one at `first` on.
  [[nodiscard]] std::vector<std::string> Comments(std::ptrdiff_t first = 0) const {
    std::vector<std::string> bodies;
    if (!std::filesystem::exists(file_)) return bodies;
    for (const Json& comment : Json::Parse(ReadTextFile(file_), file_).Items())
      bodies.push_back(comment["body"].AsText());
    return {bodies.begin() + first, bodies.end()};
  }

  // Somebody else adds 120 comments, each of which is `body`.
  void Discuss(const std::string& body) const {
    Json all =
        std::filesystem::exists(file_) ? Json::Parse(ReadTextFile(file_), file_) : Json::Array();
    const Json person = Json::Object({{"id", 9}, {"type", "User"}});
    for (int i = 0; i < 120; ++i)
      all.Append(
          Json::Object({{"id", i + 1}, {"body", body}, {"user", person}, {"author", person}}));
    WriteFile(file_, all.Dump());
  }

  TemporaryFolder folder_;
  std::string file_ = folder_.File("comments.json");
  ChildProcess forge_{
      {"/usr/bin/env", "python3", TestFile("stand_ins/forge_server.py"), folder_.path()},
      {ChildProcess::Output::kToFile, folder_.File("log")}};
};

TEST_F(CommentTest, OneCommentIsKeptUpToDateAmongManyAndCopiesOfIt) {
  for (const Variables& ci :
       {GitHub(), GitHub() + Variables{"GITHUB_TOKEN=token-person"}, GitLab()}) {
    std::filesystem::remove(file_);
    EXPECT_THAT(Check(100, ci), Ends(0, HasSubstr("The comment was posted.")));
    const std::string copy = Comments().at(0);
    std::filesystem::remove(file_);
    Discuss(copy);
    EXPECT_THAT(Check(120, ci), Ends(1, HasSubstr("The comment was posted.")));
    Discuss(copy);
    const Variables later = ci + Variables{"GITHUB_RUN_ID=11", "CI_PIPELINE_ID=11"};
    EXPECT_THAT(Check(80, later), Ends(0, HasSubstr("The comment was updated.")));
    EXPECT_THAT(Check(120, ci), Ends(1, HasSubstr("it is about a later push")));
    EXPECT_THAT(Comments(), AllOf(SizeIs(241), testing::Contains(copy).Times(240)));
    EXPECT_THAT(Comments().at(120),
                AllOf(StartsWith("<!-- benchwatch"), HasSubstr("1 improvement")));
  }
}

TEST_F(CommentTest, EachJobHasItsOwnAndNoResultsReplaceAnOldVerdict) {
  Check(100, GitHub());
  Check(120, GitHub() + Variables{"GITHUB_JOB=other"});
  Check(120, GitHub(), {"--comment-name", "--> @all"});
  EXPECT_EQ(Check(0, GitHub()).status, 2);
  EXPECT_THAT(Comments(),
              ElementsAre(AllOf(HasSubstr("no verdict"), HasSubstr("gate · for 1a2b3c4d5e6f")),
                          HasSubstr("1 regression"), Not(HasSubstr("@all"))));
}

TEST_F(CommentTest, AFailureIsTriedAgainWithoutPostingTwice) {
  WriteFile(folder_.File("faults"), "GET 429\nPOST 502 late\n");
  EXPECT_THAT(Check(100, GitHub()), Ends(0, HasSubstr("The comment was updated.")));
  WriteFile(folder_.File("faults"), "PATCH 500\nPATCH 500\nPATCH 500\n");
  EXPECT_THAT(Check(120, GitHub()), Ends(1, HasSubstr("status 500: no luck for ***")));
  // The same server under another name stands for one that must not get the token.
  WriteFile(folder_.File("faults"), "PATCH 307\n");
  EXPECT_THAT(Check(120, GitHub()), Ends(1, HasSubstr("points to another server")));
  EXPECT_THAT(Comments(), ElementsAre(HasSubstr("no regression")));
}

TEST_F(CommentTest, AForkKeepsItsVerdictAndAJobThatIsSetUpWronglyIsTold) {
  const Variables reads{"GITHUB_TOKEN=token-read", "GITLAB_TOKEN=token-read"};
  EXPECT_THAT(Check(100, GitHub() + reads), Ends(0, HasSubstr("pull-requests: write")));
  EXPECT_THAT(Check(100, GitLab() + reads), Ends(0, HasSubstr("the scope api")));
  EXPECT_THAT(Check(100, GitHub() + Variables{"GITHUB_TOKEN=token-stale"}),
              Ends(0, HasSubstr("Bad credentials: ***")));
  EXPECT_THAT(Check(100, GitHub() + Variables{"GITHUB_TOKEN=token-a\nb"}),
              Ends(2, StartsWith("GITHUB_TOKEN: ")));
  EXPECT_THAT(Check(100, GitLab() + Variables{"GITLAB_TOKEN="}),
              Ends(2, HasSubstr("GITLAB_TOKEN is not set")));
  EXPECT_THAT(Check(100, {}), Ends(2, HasSubstr("not a job of GitHub Actions or GitLab CI")));
  EXPECT_THAT(Check(100, GitLab() + Variables{"CI_MERGE_REQUEST_IID="}),
              Ends(0, HasSubstr("not for a pull request")));
  EXPECT_THAT(
      Check(120, GitLab() + Variables{"GITLAB_TOKEN=", "CI_MERGE_REQUEST_SOURCE_PROJECT_ID=43"}),
      Ends(1, HasSubstr("a fork's job is given no token")));
  WriteEvent("somebody/kernels");
  EXPECT_THAT(Check(120, GitHub() + reads), Ends(1, HasSubstr("a fork's token can only read")));
  EXPECT_THAT(Comments(), IsEmpty());
}

TEST_F(CommentTest, TheActionStoresOnMainAndChecksAPullRequest) {
  const ScratchCheckout repository;
  const auto act = [&](int hour, double micros, const std::string& event, const std::string& ref) {
    const std::string commit =
        repository.Shell("git commit -q --allow-empty -m Change; git rev-parse HEAD");
    WriteFile(repository.path() + "/out $(x).jsonl", ToJson(RunAt(hour, micros)).Dump());
    return RunIn(repository.path(),
                 GitHub() + Variables{"GITHUB_EVENT_NAME=" + event, "GITHUB_REF=" + ref,
                                      "GITHUB_SHA=" + commit, "GITHUB_WORKFLOW=ci",
                                      "GITHUB_STEP_SUMMARY=" + folder_.File("summary"),
                                      "DEFAULT_BRANCH=main", "MATRIX={\n  \"gpu\": \"h100\"\n}",
                                      "INPUT_RESULTS=out $(x).jsonl\r\n", "INPUT_HISTORY=history",
                                      "INPUT_POOL=ci", "INPUT_ARGUMENTS=--min-change\n2%\n"},
                 {"bash", TestFile("../packaging/github-action/gate.sh")});
  };
  for (int hour = 0; hour < 6; ++hour)
    EXPECT_THAT(act(hour, 100 + 0.1 * hour, "push", "refs/heads/main"), Ends(0, ""));
  repository.Shell("git checkout -q --detach");
  EXPECT_THAT(act(9, 110, "pull_request", "refs/pull/7/merge"),
              Ends(1, HasSubstr("at the merge base")));
  EXPECT_THAT(ReadTextFile(folder_.File("summary")), HasSubstr("at least 2%"));
  EXPECT_THAT(Comments(),
              ElementsAre(AllOf(HasSubstr("1 regression"), HasSubstr("ci gate gpu: h100 ci ·"))));
}

}  // namespace
}  // namespace benchwatch::client::pull_request_test
