#include <csignal>

#include "core/base/text.h"
#include "core/config/config_file.h"
#include "core/job/assignment.h"
#include "core/os/temporary_folder.h"
#include "jobs/command/kind.h"
#include "jobs/kinds.h"
#include "tests/support/programs.h"
#include "tests/support/samples.h"

namespace benchwatch::command_job_test {
namespace {

class CommandJobTest : public testing::Test {
 protected:
  std::vector<std::string> Line(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {Program("benchwatch"), "run", "command", "--json",
                                         "--folder", folder_.path()});
    return arguments;
  }

  std::vector<Measurement> Run(const std::vector<std::string>& arguments, int status = 0) {
    const Finished run = Execute(Line(arguments));
    EXPECT_EQ(run.status, status) << run.output;
    return Parsed(run.output);
  }

  // Whether the processes whose ids are in that file have all ended.
  bool HaveEnded(const std::string& name) {
    return std::ranges::all_of(
        Split(ReadTextFile(folder_.File(name)), "\n"), [](const std::string& pid) {
          return ReadSystemFile("/proc/" + pid + "/stat").value_or(") Z").find(") Z") !=
                 std::string::npos;
        });
  }

  TemporaryFolder folder_;
};

// One stays in the group, one leaves its session, and one is an orphan as well.
constexpr const char* kThreeStragglers =
    "sleep 600 & echo $! > ids; setsid sleep 600 & echo $! >> ids; (setsid sleep 600 & echo $! >> "
    "ids); mv ids pids; ";

TEST_F(CommandJobTest, TimesAProgramInItsOwnFolderAndEnvironmentWithNoShell) {
  WriteScript(folder_.File("note"), R"(echo "$GREETING|$1|$2|$3" >> calls)");
  const Measurement run = Run({"--env", "GREETING=a, b", "--iterations", "2", "--benchmark", "note",
                               "--", "./note", "$HOME *", "[1,2]", "--json"})
                              .at(0);
  EXPECT_THAT(run.samples, ElementsAre(testing::Gt(0), testing::Gt(0)));
  EXPECT_THAT(Split(ReadTextFile(folder_.File("calls")), "\n"),
              AllOf(SizeIs(3), testing::Each("a, b|$HOME *|[1,2]|--json")));

  std::vector<std::string> again = run.command;
  again.at(0) = Program("benchwatch");
  EXPECT_EQ(Execute(again).status, 0);
  EXPECT_THAT(Split(ReadTextFile(folder_.File("calls")), "\n"),
              AllOf(SizeIs(6), testing::Each("a, b|$HOME *|[1,2]|--json")));
}

TEST_F(CommandJobTest, ReadsWhatAProgramPrintsOrWrites) {
  const std::string fixture = TestFile("fixtures/formats/rocblas.txt");
  const auto expected =
      ElementsAre("gemm k=300 m=100 n=200 transa=T: 25 us", "blas (exit status): 0 ");
  EXPECT_THAT(Described(Run({"--benchmark", "blas", "--read", "stdout", "--", "cat", fixture})),
              expected);
  EXPECT_THAT(Described(Run({"--benchmark", "blas", "--read", ".", "--", "cp", fixture, "out"})),
              expected);
  EXPECT_THAT(Described(Run({"--regex", "in (?P<value>.*)", "--benchmark", "b", "--shell",
                             "echo done in 3 ms"}))
                  .at(0),
              "b: 3 ms");
}

TEST_F(CommandJobTest, AFileLeftByAnEarlierRunIsNotAResult) {
  WriteFile(folder_.File("out.csv"), "value\n1\n");
  EXPECT_THAT(Run({"--read", "out.csv", "--", "true"}, 3).at(0).detail,
              HasSubstr("wrote no results"));
}

TEST_F(CommandJobTest, EveryKindOfFailureKeepsTheEndOfStderr) {
  for (const auto& [ending, cause] : TextMap{{"exit 4", "exited with status 4"},
                                             {"kill -SEGV $$", "signal 11"},
                                             {"echo hello", "in no format"}}) {
    const Measurement run =
        Run({"--read", "stdout", "--shell", "seq 50000 >&2; echo last words >&2; " + ending}, 3)
            .at(0);
    EXPECT_EQ(run.outcome, Outcome::kFailed);
    EXPECT_THAT(run.detail, AllOf(HasSubstr(cause), HasSubstr("50000\\nlast words"),
                                  SizeIs(testing::Lt(4000))));
  }
  EXPECT_THAT(Run({"--", "./absent"}, 3).at(0).detail, HasSubstr("cannot be started"));
}

TEST_F(CommandJobTest, AProgramWhoseOutputIsOverALimitIsEndedAndFails) {
  const auto failure = [this](const std::string& read, const std::string& shell) {
    const Measurement run = Run({"--read", read, "--shell", shell}, 3).at(0);
    EXPECT_EQ(run.outcome, Outcome::kFailed);
    return run.detail;
  };
  EXPECT_THAT(failure("stdout", "yes"), HasSubstr("limit of 64 MiB of output on stdout"));
  EXPECT_THAT(failure("stdout", "yes >&2"), HasSubstr("limit of 256 MiB of output on stderr"));
  EXPECT_THAT(failure("out.csv", "truncate -s 3G out.csv; sleep 600"),
              StartsWith("out.csv: the command wrote over the limit of 64 MiB"));
  EXPECT_THAT(
      failure("logs",
              "mkdir logs; for f in a b; do seq 999 > logs/$f; truncate -s 40M logs/$f; done"),
      StartsWith("logs: the command wrote over the limit of 64 MiB"));
  EXPECT_THAT(failure("stdout", "echo benchmark,value; seq -f b%g,1 50001"),
              HasSubstr("over the limit of 50000 results"));
}

TEST_F(CommandJobTest, OutputThatIsNotReadIsNotLimited) {
  EXPECT_EQ(Run({"--iterations", "1", "--", "head", "-c", "70M", "/dev/zero"}).at(0).outcome,
            Outcome::kOk);
  EXPECT_THAT(Run({"--read", ".", "--benchmark", "b", "--shell",
                   "truncate -s 3G weights.bin; printf 'value\\n1\\n' > out.csv"}),
              SizeIs(2));
}

TEST_F(CommandJobTest, AWrongAnswerSurvivesTheToolsExitStatus) {
  EXPECT_THAT(Described(Run({"--read", "stdout", "--shell",
                             "cat '" + TestFile("fixtures/formats/nccl.txt") + "'; exit 1"},
                            1)),
              ElementsAre(HasSubstr(": wrong"), HasSubstr(": failed")));
}

TEST_F(CommandJobTest, TheWholeTreeDiesAtTheTimeout) {
  const Measurement run =
      Run({"--timeout", "3s", "--shell", std::string(kThreeStragglers) + "echo stuck >&2; wait"}, 3)
          .at(0);
  EXPECT_EQ(run.outcome, Outcome::kTimeout);
  EXPECT_THAT(run.detail, HasSubstr("stuck"));
  EXPECT_TRUE(Eventually([&] { return HaveEnded("pids"); }));
}

TEST_F(CommandJobTest, NothingOutlivesAProgramThatEnds) {
  EXPECT_EQ(Run({"--shell", kThreeStragglers}).at(0).outcome, Outcome::kOk);
  EXPECT_TRUE(HaveEnded("pids"));
}

TEST_F(CommandJobTest, NothingOutlivesALauncherThatIsKilled) {
  // The shell's parent is the worker, whose parent is the launcher.
  ChildProcess launcher(Line({"--shell", std::string(kThreeStragglers) +
                                             "kill -KILL $(cut -d' ' -f4 /proc/$PPID/stat); wait"}),
                        {});
  EXPECT_EQ(launcher.Wait(2min).value_or(Ending()).signal, SIGKILL);
  EXPECT_TRUE(Eventually([&] { return HaveEnded("pids"); }));
}

TEST(CommandJob, IsReadFromAConfigAndRepeatedOnItsGpu) {
  const Job job = ReadJob(
      jobs::BuiltInKinds(), "j", "command",
      ParseConfig("command = ['./b', '-n', 'a,b c']\nenv = ['A=1,2']\nunit = '-'\nread = 'stdout'",
                  "a.toml"));
  EXPECT_THAT(dynamic_cast<const jobs::command::CommandSpec&>(
                  *ReadJob(jobs::BuiltInKinds(), "j", "command", job.settings).spec)
                  .arguments,
              ElementsAre("./b", "-n", "a,b c"));
  EXPECT_THAT(ReproduceCommandFor({job, {.id = "GPU-1"}}),
              ElementsAre("benchwatch", "run", "command", "--env", "A=1,2", "--read", "stdout",
                          "--unit=-", "--device", "GPU-1", "--", "./b", "-n", "a,b c"));
}

TEST(CommandJob, MistakesAreFoundBeforeAnythingRuns) {
  const auto complaint = [](const std::string& toml) {
    return ErrorOf(
        [&] { ReadJob(jobs::BuiltInKinds(), "j", "command", ParseConfig(toml, "a.toml")); });
  };
  EXPECT_THAT(complaint("folder = '/'"), HasSubstr("no program to run"));
  EXPECT_THAT(complaint("shell = 'x'\nregex = '(\\d+)'"),
              StartsWith("a.toml:2: the expression has no group named value"));
  EXPECT_THAT(complaint("shell = 'x'\nregex = '('"),
              StartsWith("a.toml:2: not a regular expression"));
  EXPECT_THAT(complaint("shell = 'x'\nenv = ['A']"), HasSubstr("NAME=VALUE"));
}

TEST(ReproduceCommandFor, AValueThatStartsWithADashStillRuns) {
  for (const auto& [kind, settings] : std::map<std::string, TextMap>{
           {"transfer", {{"transfer", "-1 (C0 C0 C0 1 1M)"}, {"iterations", "2"}}},
           {"gemm", {{"geometry", "16"}, {"alpha", "-.5"}}}}) {
    std::vector<std::string> words =
        ReproduceCommandFor({ReadJob(jobs::BuiltInKinds(), "", kind, settings), {.id = "cpu"}});
    words.at(0) = Program("benchwatch");
    const Finished run = Execute(words);
    EXPECT_EQ(run.status, 0) << run.output;
  }
}

}  // namespace
}  // namespace benchwatch::command_job_test
