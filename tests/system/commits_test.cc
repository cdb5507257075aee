// Results from real git checkouts, and keeping house, as a user meets them.

#include <string>
#include <vector>

#include "core/base/digest.h"
#include "tests/support/samples.h"
#include "tests/support/scratch_checkout.h"

namespace benchwatch::commits_test {
namespace {

class CommitsOfAJobTest : public testing::Test {
 protected:
  CommitsOfAJobTest() {
    repository_.Shell(R"(for level in 100 112; do
        echo "{\"benchmark\": \"gemm\", \"samples\": [$level]}" > result; git add .; git commit -qm "at $level"; done)");
  }

  // The first result of a command job in the checkout.
  Measurement Run(std::vector<std::string> words) {
    words.insert(words.begin(), {Program("benchwatch"), "run", "command", "--json", "--folder",
                                 repository_.path(), "--checkout", "."});
    return Parsed(Execute(words).output).at(0);
  }
  Measurement RunLine(const std::string& line) {
    return Run({"--read", "stdout", "--shell", line});
  }

  ScratchCheckout repository_;
};

TEST_F(CommitsOfAJobTest, AResultHasTheFactsOfTheCommitThatWasMeasured) {
  const std::string head = repository_.Shell("git rev-parse HEAD");
  repository_.Shell("git checkout -q HEAD~1");
  const Measurement updated = RunLine("git checkout -q main && cat result");
  EXPECT_EQ(updated.commit, head);
  EXPECT_EQ(updated.commit_facts.value().position, 2);
  EXPECT_FALSE(updated.commit_facts->dirty);

  // It measures first and updates afterwards.
  repository_.Shell("git checkout -q HEAD~1");
  const Measurement late = RunLine("cat result && git checkout -q main");
  EXPECT_EQ(late.commit, head);
  EXPECT_THAT(late.samples, ElementsAre(112));

  EXPECT_EQ(RunLine("cat result && git -c user.name=t -c user.email=t@example.org commit -q "
                    "--allow-empty -m next")
                .outcome,
            Outcome::kDisturbed);
  repository_.Shell("sed -i s/gemm/edited/ result");
  EXPECT_TRUE(RunLine("cat result").commit_facts.value().dirty);
  repository_.Shell("rm -rf .git");
  EXPECT_THAT(RunLine("cat result").detail, HasSubstr("cannot be read as a git repository"));
}

TEST_F(CommitsOfAJobTest, WithNoTimeToRunAgainAResultIsKeptWithoutACommit) {
  repository_.Shell("git checkout -q HEAD~1");
  const Measurement result = Run({"--timeout", "8s", "--read", "stdout", "--shell",
                                  "git checkout -q main && sleep 3 && cat result"});
  EXPECT_THAT(result.samples, ElementsAre(112));
  EXPECT_EQ(result.commit, "");
  EXPECT_FALSE(result.commit_facts);
}

TEST_F(CommitsOfAJobTest, OnlyACompiledProgramOfTheUsersHasAProgramHash) {
  repository_.Shell("cp /bin/cat bench");
  const std::string hash = Sha256(ReadBytes("/bin/cat"));
  TextMap compiled = RunLine("./bench result").environment;
  EXPECT_EQ(compiled["program_sha256"], hash);
  repository_.Shell("git checkout -q HEAD~1");
  TextMap other_input = Run({"--read", "stdout", "--", "./bench", "result"}).environment;
  EXPECT_EQ(other_input["program_sha256"], hash);
  EXPECT_NE(other_input["inputs_sha256"], compiled["inputs_sha256"]);

  TextMap tool = Run({"--read", "stdout", "--", "cat", "result"}).environment;
  EXPECT_EQ(tool["launcher_sha256"], hash);
  EXPECT_FALSE(tool.contains("program_sha256"));
  EXPECT_FALSE(RunLine("true && ./bench result").environment.contains("program_sha256"));
}

TEST_F(CommitsOfAJobTest, FilesGetTheirFactsFromACheckoutAndKeepThemThroughAnExport) {
  const TestDaemon daemon;
  const std::string client = Program("benchwatch") + " --server " + daemon.server();
  repository_.Shell(client + " submit result --checkout .");
  // With no flag, a hash is looked up in the current folder.
  repository_.Shell("git show HEAD~1:result | " + client +
                    " import - --commit $(git rev-parse HEAD~1)");
  const auto subjects = [&daemon] {
    std::vector<std::string> all;
    for (const Json& run : daemon.Exported())
      all.push_back(run["commit_facts"]["subject"].AsText());
    return all;
  };
  EXPECT_THAT(subjects(), ElementsAre("at 100", "at 112"));
  EXPECT_THAT(daemon.Client({"history"}).output, AllOf(HasSubstr("#1 "), HasSubstr("\"at 112\"")));

  WriteFile(repository_.Beside("all.csv"), daemon.Client({"export", "--format", "csv"}).output);
  EXPECT_EQ(daemon.Client({"delete", "--series", "1", "--yes"}).status, 0);
  EXPECT_EQ(daemon.Client({"import", repository_.Beside("all.csv")}).status, 0);
  EXPECT_THAT(subjects(), ElementsAre("at 100", "at 112"));

  const Finished unknown = daemon.Client({"submit", repository_.path() + "/result", "--checkout",
                                          repository_.path(), "--commit", "v9"});
  EXPECT_EQ(unknown.status, 2);
  EXPECT_THAT(unknown.output, HasSubstr("there is no commit \"v9\""));
}

TEST_F(CommitsOfAJobTest, ARenameThatJoinsTwoSeriesNeedsYesInAScript) {
  const TestDaemon daemon;
  const std::string client = Program("benchwatch") + " --server " + daemon.server();
  repository_.Shell(client + " import result; " + client + " rename gemm matmul; " + client +
                    " submit result");
  const Finished unasked = daemon.Client({"rename", "gemm", "matmul"});
  EXPECT_EQ(unasked.status, 2);
  EXPECT_THAT(unasked.output, AllOf(HasSubstr("join 1 for good"), HasSubstr("--yes")));
  EXPECT_EQ(daemon.Client({"rename", "gemm", "matmul", "--yes"}).status, 0);
}

TEST_F(CommitsOfAJobTest, WhatDestroysDataSaysHowMuchAsksFirstAndIsLogged) {
  const TestDaemon daemon;
  const std::string client = Program("benchwatch") + " --server " + daemon.server();
  EXPECT_THAT(repository_.Shell(client + " import result; " + client + " rename gemm matmul"),
              HasSubstr("a job that still sends the old name starts a new series"));
  EXPECT_THAT(daemon.Client({"imports"}).output, HasSubstr("/work/result"));

  const Finished unasked = daemon.Client({"imports", "--undo", "1"});
  EXPECT_EQ(unasked.status, 2);
  EXPECT_THAT(unasked.output,
              AllOf(HasSubstr("delete 1 result from 1 series"), HasSubstr("--yes")));
  EXPECT_THAT(repository_.Shell("echo n | " + client + " delete matmul || true"),
              AllOf(HasSubstr("delete 1 series with 1 result"), HasSubstr("nothing was changed")));
  EXPECT_EQ(daemon.Client({"delete", "--yes"}).status, 2);
  EXPECT_EQ(daemon.Client({"delete", "matmul", "--dry-run", "--yes"}).status, 0);
  EXPECT_EQ(daemon.Client({"retire", "--benchmark", "matmul"}).output,
            "Retired series 1 (matmul).\n");
  EXPECT_THAT(daemon.Exported(), SizeIs(1));

  repository_.Shell("echo y | " + client + " imports --undo 1 --who ada --why mistake");
  EXPECT_THAT(daemon.Exported(), IsEmpty());
  const char* record = "ada undid import 1, which deleted 1 result of 1 series: mistake";
  EXPECT_THAT(daemon.Client({"actions"}).output, HasSubstr(record));
  EXPECT_THAT(daemon.log(), HasSubstr(record));
  EXPECT_THAT(daemon.Client({"imports"}).output, HasSubstr("undone at"));
}

}  // namespace
}  // namespace benchwatch::commits_test
