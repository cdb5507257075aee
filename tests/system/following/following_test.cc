// Real repositories, with a real agent and daemon or by hand.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <set>

#include "core/base/text.h"
#include "core/os/event_loop.h"
#include "core/repository/repository_worker.h"
#include "tests/support/helpers.h"
#include "tests/support/hook_server.h"
#include "tests/support/programs.h"

namespace benchwatch::following_test {
namespace {

// A commit's program prints the cost that its build has copied, plus that of the machine.
constexpr const char* kBuild = "sh build";
constexpr const char* kPattern = R"(took (?P<value>\S+) (?P<unit>ms))";

class FollowingTest : public testing::Test {
 protected:
  FollowingTest() {
    std::filesystem::create_directory(repository_);
    WriteFile(folder_.File("machine"), "0");
    WriteFile(repository_ + "/build", "cp cost built\n");
    WriteFile(repository_ + "/bench",
              fmt::format("echo took $(($(cat built) + $(cat {}))) ms\n", folder_.File("machine")));
    Shell("git init -q -b main && git config user.name A && git config user.email a@example.org");
    first_ = Commit(100);
  }

  Finished TryShell(const std::string& line) {
    return Execute({"/bin/sh", "-c", fmt::format("cd {} && {}", repository_, line)});
  }

  std::string Shell(const std::string& line) {
    const Finished finished = TryShell(line);
    EXPECT_EQ(finished.status, 0) << line << ": " << finished.output;
    return std::string(Trim(finished.output));
  }

  // Makes `count` commits, and returns the hash of the first. One without a cost does not build.
  std::string Commit(std::optional<int> cost, int count = 1, const std::string& subject = "Work") {
    return Shell(fmt::format(
        "{}; for i in $(seq {}); do git add -A; git commit -q --allow-empty -m {}; done; "
        "git rev-parse HEAD~{}",
        cost ? fmt::format("echo {} >cost", *cost) : "rm cost", count, ShellLine({subject}),
        count - 1));
  }

  std::string ByHand(std::vector<std::string> words, const std::string& build = kBuild) {
    words.insert(words.begin(), {"env", "TMPDIR=" + scratch_.path(), Program("benchwatch")});
    words.insert(words.end(), {"--build", build, "--regex", kPattern, "--", "sh", "bench"});
    return ShellLine(words);
  }

  Finished Bisect(const std::string& good, const std::string& build = kBuild) {
    return TryShell(ByHand({"bisect", "--json", "--good", good, "--bad", "HEAD"}, build));
  }

  std::string Snapshot() { return Shell("find . -type f -exec cksum {} + | sort | cksum"); }

  RepositoryTask TaskOf(RepositoryTask::Kind kind) {
    return {.kind = kind,
            .repository = scratch_.File("clone-000000000000"),
            .url = repository_,
            .branch = "main",
            .cache = scratch_.path(),
            .cache_bytes = 3U << 20U,
            .kept = {scratch_.File("clone-000000000000")},
            .in_background = true};
  }

  RepositoryTask BuildTask(char name, const std::string& line) {
    RepositoryTask task = TaskOf(RepositoryTask::Kind::kBuild);
    task.commit = first_;
    task.checkout = scratch_.File("build-000000000000-" + std::string(12, name));
    task.build = line;
    return task;
  }

  RepositoryReply Do(const RepositoryTask& task) { return RunLoop(worker_.Run(task, 1min, {})); }

  TemporaryFolder folder_;
  TemporaryFolder scratch_;
  std::string repository_ = folder_.File("repository");
  std::string first_;
  RepositoryWorker worker_{Program("benchwatch-worker"), ""};
};

TEST_F(FollowingTest, AnAgentMeasuresNewCommitsAndBisectsARegressionByItself) {
  HookServer hook;
  const TestDaemon daemon(
      fmt::format("[detection]\nconfirm_spacing = '10ms'\n"
                  "[[notify]]\nkind = 'webhook'\ngroup_wait = '0s'\nurl = '{}'",
                  hook.url()));
  WriteFile(folder_.File("agent.toml"),
            fmt::format("[sharing]\ncheck_idle = false\nbudget = '100%'\n"
                        "[[job]]\nkind = 'command'\nname = 'kernels'\nrepo = '{}'\n"
                        "follow = ['main']\nbuild = '{}'\ncommand = ['sh', 'bench']\n"
                        "regex = '{}'\npoll = '200ms'\n"
                        "learning_runs = 12\nlearning_interval = '10ms'\n",
                        repository_, kBuild, kPattern));
  const ChildProcess agent({Program("benchwatch-agent"), "--state-dir", folder_.File("agent"),
                            "--config", folder_.File("agent.toml"), "--server", daemon.server()},
                           {ChildProcess::Output::kToFile, folder_.File("log")});
  const auto logs = [&] { return ReadTextFile(folder_.File("log")) + daemon.log(); };
  ASSERT_TRUE(Eventually([&] { return daemon.Exported().size() == 2 * 12; })) << logs();

  Shell("git checkout -q -b next");
  Commit(100, 2);
  const std::string broken = Commit(std::nullopt);
  Commit(100);
  const std::string guilty = Commit(112, 1, "Use `$(more)` <b>registers</b>");
  Commit(112, 3);
  Shell("git branch -f main");
  ASSERT_TRUE(Eventually([&] { return hook.events().size() >= 2; })) << logs();
  EXPECT_THAT(hook.events(), ElementsAre("opened", "updated")) << logs();
  const Json update = hook.accepted().at(1);
  EXPECT_EQ(update["incident"]["bisections"].Items().at(0)["first_bad"].AsText(), guilty);
  EXPECT_THAT(update["summary"].AsText(),
              HasSubstr(guilty.substr(0, 12) + R"( "Use `$(more)` <b>registers</b>")"));

  std::set<std::string> measured;
  std::set<std::string> skipped;
  ASSERT_TRUE(Eventually([&] {
    for (const Json& result : daemon.Exported()) {
      (result["outcome"].AsText() == "ok" ? measured : skipped).insert(result["commit"].AsText());
    }
    return measured.size() == 8 && !skipped.empty();
  })) << logs();
  EXPECT_THAT(skipped, ElementsAre(broken));
  EXPECT_TRUE(Eventually([&] {
    return daemon.Client({"status"}).output.find("0 commits in the queue, 1 did not build") !=
           std::string::npos;
  }));
  EXPECT_THAT(daemon.Client({"incidents", "--json"}).json().Items(), SizeIs(1));
}

TEST_F(FollowingTest, BisectFindsACommitOfAMergedBranchAndLeavesADirtyCheckoutAsItIs) {
  Shell("git remote add origin git@github.com:lab/kernels.git && git checkout -q -b topic");
  Commit(100);
  const std::string guilty = Commit(120, 2);
  Shell("git checkout -q main");
  Commit(100);
  Shell("git merge -q --no-ff -m Merge topic && echo 5 >cost && echo notes >untracked");
  const std::string before = Snapshot();

  const Finished finished = Bisect(first_);
  EXPECT_EQ(finished.status, 1) << finished.output;
  EXPECT_EQ(finished.json()["first_bad"].AsText(), guilty);
  EXPECT_EQ(finished.json()["link"].AsText(), "https://github.com/lab/kernels/commit/" + guilty);
  EXPECT_EQ(Snapshot(), before);
  EXPECT_THAT(ListFolder(scratch_.path()), IsEmpty());
}

TEST_F(FollowingTest, BisectGivesARangeOrNoCommitAndSeesSubmodules) {
  Commit(std::nullopt);
  const std::string last = Commit(120);
  const Json range = Bisect(first_).json();
  EXPECT_EQ(range["outcome"].AsText(), "range");
  EXPECT_EQ(range["first_bad"].type(), Json::Type::kNull);
  EXPECT_EQ(range["good"].AsText() + range["bad"].AsText(), first_ + last);

  // Only the user's own copy of the submodule is left.
  Shell(
      "git clone -q . ../library && git -c protocol.file.allow=always submodule -q add ../library "
      "&& git commit -qm Add && rm -rf ../library");
  Commit(150);
  const Finished same = Bisect("HEAD~1", "cp library/cost built");
  EXPECT_EQ(same.status, 0) << same.output;
  EXPECT_EQ(same.json()["outcome"].AsText(), "no-step");
}

TEST_F(FollowingTest, BisectExplainsBadInputAndAHungBuildAndCleansUpWhenInterrupted) {
  Commit(100, 2);
  Shell("git clone -q --depth 2 file://$PWD ../shallow");
  for (const auto& [line, message] : TextMap{
           {ByHand({"bisect", "--good", "v9", "--bad", "HEAD"}), "there is no commit \"v9\""},
           {ByHand({"bisect", "--good", "HEAD", "--bad", "HEAD~1"}), "must be the older one"},
           {ByHand({"bisect", "--good", "HEAD~1", "--bad", "HEAD", "--only", "gemm"}),
            "no result of the good commit has all of these words"},
           {ByHand({"backfill", "HEAD"}), "is not a range of commits"},
           {"cd ../shallow && " + ByHand({"backfill", "HEAD~1.."}), "git fetch --unshallow"},
           {"cd .. && " + ByHand({"backfill", "a..b"}), "cannot be read as a git repository"}}) {
    const Finished finished = TryShell(line);
    EXPECT_EQ(finished.status, 2) << line;
    EXPECT_THAT(finished.output, HasSubstr(message));
  }
  const Finished hung = TryShell(ByHand(
      {"bisect", "--good", first_, "--bad", "HEAD", "--build-timeout", "200ms"}, "sleep 999"));
  EXPECT_EQ(hung.status, 3);
  EXPECT_THAT(hung.output, HasSubstr("the build did not end within 200ms"));

  const std::string pid_file = folder_.File("pid");
  const std::string build = fmt::format("echo $$ >{0}.new; mv {0}.new {0}; sleep 999", pid_file);
  ChildProcess bisect({"/bin/sh", "-c",
                       fmt::format("cd {} && exec {}", repository_,
                                   ByHand({"bisect", "--good", first_, "--bad", "HEAD"}, build))},
                      {ChildProcess::Output::kKeepTail});
  ASSERT_TRUE(Eventually([&] { return StampOf(pid_file).has_value(); }));
  kill(bisect.id(), SIGINT);
  EXPECT_EQ(bisect.Wait(1min).value().exit_code, 3);
  EXPECT_THAT(ListFolder(scratch_.path()), IsEmpty());
  const std::string state = "/proc/" + ReadSystemFile(pid_file).value() + "/cmdline";
  EXPECT_TRUE(Eventually([&] { return ReadSystemFile(state).value_or("").empty(); }));
}

TEST_F(FollowingTest, BisectWarnsOfAProgramInTheUsersCheckoutAndTakesARelativeTmpdir) {
  Shell(R"(printf '#!/bin/sh\necho took 1 ms\n' >fixed && chmod +x fixed && mkdir ../tmp)");
  Commit(100);
  EXPECT_THAT(
      Shell(ShellLine({"env", "TMPDIR=../tmp", Program("benchwatch"), "bisect", "--good", first_,
                       "--bad", "HEAD", "--regex", kPattern, "--", repository_ + "/fixed"})),
      AllOf(HasSubstr("this one file runs for every commit"), HasSubstr("no step")));
  EXPECT_THAT(ListFolder(folder_.File("tmp")), IsEmpty());
}

TEST_F(FollowingTest, BackfillMarksNoBuildAsDirtyAndExitsWithOneForAWrongAnswer) {
  const TestDaemon daemon;
  WriteFile(repository_ + "/result", R"({"benchmark": "k", "outcome": "wrong", "detail": "NaN"})");
  const std::string commit = Commit(100);
  const Finished finished = TryShell(
      ShellLine({Program("benchwatch"), "backfill", "--server", daemon.server(), "HEAD~1..HEAD",
                 "--build", "echo 1 >cost", "--read", "stdout", "--", "cat", "result"}));
  EXPECT_EQ(finished.status, 1) << finished.output;
  EXPECT_THAT(finished.output, HasSubstr("Wrong answer at " + commit.substr(0, 12)));
  EXPECT_THAT(daemon.Client({"export"}).output, AllOf(HasSubstr(commit), Not(HasSubstr("dirty"))));
}

TEST_F(FollowingTest, BackfillStoresEachCommitAsHistory) {
  const TestDaemon daemon;
  const std::vector<std::string> commits{Commit(101), Commit(std::nullopt), Commit(103)};
  EXPECT_THAT(Shell(ByHand({"backfill", "--server", daemon.server(), first_ + "..HEAD"})),
              AllOf(HasSubstr("3 of 3"), HasSubstr("Passed over " + commits[1].substr(0, 12)),
                    HasSubstr("Measured 2 commits, and stored 5 results as history.")));
  std::vector<std::string> times;
  for (const Json& result : daemon.Exported()) {
    EXPECT_TRUE(result["history"].AsBoolean());
    if (result["metric"].AsText() != "time") continue;
    times.push_back(result["commit"].AsText() + result["samples"].Items().at(0).AsText());
  }
  EXPECT_THAT(times, ElementsAre(commits[0] + "101", commits[2] + "103"));
  const Finished unbuilt =
      TryShell(ByHand({"backfill", "--server", daemon.server(), "HEAD~1..HEAD"}, "false"));
  EXPECT_EQ(unbuilt.status, 3);
  EXPECT_THAT(unbuilt.output, HasSubstr("find this backfill in `benchwatch imports`"));
}

TEST_F(FollowingTest, AWorkerKeepsToTheFollowedBranchTheDiskLimitAndTheLowestPriority) {
  const std::string second = Commit(100);
  Shell("git checkout -q -b other");
  const std::string foreign = Commit(200);
  Shell("git tag v1");
  ASSERT_THAT(Do(TaskOf(RepositoryTask::Kind::kFetch)).commits, SizeIs(2));
  RepositoryTask list = TaskOf(RepositoryTask::Kind::kListLine);
  for (const std::string& bad : {foreign, std::string("main"), std::string("--output=x")}) {
    list.ends = {first_, bad};
    EXPECT_THAT(Do(list).problem.cause, HasSubstr("is not a commit of the followed branch"));
  }
  list.ends = {first_, second};
  EXPECT_THAT(Do(list).commits, SizeIs(2));

  EXPECT_THAT(Do(BuildTask('a', "echo $(nice) $CUDA_VISIBLE_DEVICES; false")).problem.cause,
              HasSubstr("the build exited with status 1: 19 -1"));
  const std::string fill = "head -c 1100000 /dev/urandom >big";
  for (const char name : {'a', 'b'}) ASSERT_FALSE(Do(BuildTask(name, fill)).failed());
  EXPECT_THAT(Do(BuildTask('c', fill)).cached,
              ElementsAre(HasSubstr("-bbbb"), HasSubstr("-cccc"), HasSubstr("clone-")));
  EXPECT_THAT(Do(BuildTask('d', "head -c 4000000 /dev/urandom >big; sleep 999")).problem.cause,
              HasSubstr("over the disk limit of 3M"));

  RepositoryTask fetch = TaskOf(RepositoryTask::Kind::kFetch);
  fetch.branch = "";
  EXPECT_EQ(Do(fetch).commits.at(2).name.hash, foreign);
  fetch.branch = "gone";
  EXPECT_TRUE(Do(fetch).branch_is_missing);
  HookServer forge;
  fetch.url = "http://ci:hunter2@" + forge.url().substr(7) + "/kernels.git";
  EXPECT_THAT(Do(fetch).problem.cause, AllOf(HasSubstr("git exited"), Not(HasSubstr("hunter2"))));
}

// Waits until the process whose id is in `pid_file` has this state.
Async<> WaitForState(std::string pid_file, char wanted) {
  while (true) {
    const std::string pid = ReadSystemFile(pid_file).value_or("");
    const std::string stat = ReadSystemFile("/proc/" + pid + "/stat").value_or("");
    if (!pid.empty() && stat.find(fmt::format(") {} ", wanted)) != std::string::npos) co_return;
    co_await Sleep(5ms, std::stop_token());
  }
}

Async<> SuspendAndContinue(RepositoryWorker& worker, std::string pid_file, std::stop_source done) {
  co_await WaitForState(pid_file, 'S');
  worker.SetSuspended(true);
  co_await WaitForState(pid_file, 'T');
  worker.SetSuspended(false);
  co_await WaitForState(pid_file, 'S');
  done.request_stop();
}

TEST_F(FollowingTest, ASuspendedBuildStopsEvenInASessionOfItsOwn) {
  ASSERT_FALSE(Do(TaskOf(RepositoryTask::Kind::kFetch)).failed());
  const std::string pid_file = folder_.File("pid");
  const std::stop_source done;
  std::optional<RepositoryReply> reply;
  EventLoop loop;
  const RepositoryTask task = BuildTask('a', "setsid sleep 999 & echo $! >" + pid_file + "; wait");
  loop.Spawn(StoreResult(worker_.Run(task, 5min, done.get_token()), reply));
  loop.Spawn(SuspendAndContinue(worker_, pid_file, done));
  loop.Run();
  EXPECT_TRUE(reply->failed());
  EXPECT_EQ(reply->facts.value().subject, "Work");
}

}  // namespace
}  // namespace benchwatch::following_test
