#include "agent/following/followed_job.h"

#include <algorithm>
#include <sstream>

#include "core/base/collect.h"
#include "core/config/config_file.h"
#include "jobs/kinds.h"
#include "tests/support/helpers.h"

namespace benchwatch::agent::followed_job_test {
namespace {

using Purpose = FollowedJob::Purpose;

class FollowedJobTest : public testing::Test {
 protected:
  FollowedJobTest() { Start(); }

  AgentConfig Config(const std::string& keys) {
    WriteFile(folder_.File("agent.toml"), "[[job]]\nkind = 'command'\nshell = './bench'\n" + keys);
    return ReadAgentConfig(ReadConfigFile(folder_.File("agent.toml")), kinds_);
  }

  // Loses all that is not saved.
  void Start(const std::string& keys = "build = 'make'") {
    job_.reset();
    state_.emplace(folder_.File("agent.db"));
    schedule_.emplace(*state_, /*run_now=*/false);
    extra_runs_.emplace(*state_);
    instructions_.emplace(*state_, clock_);
    const AgentConfig config =
        Config("name = 'k'\nrepo = 'https://ci@example.org/k.git'\ndevices = ['gpu']\n" + keys);
    planned_ = agent::Plan(config.jobs, devices_);
    schedule_->RecordPlan(planned_, clock_.Now());
    job_.emplace(*config.jobs.at(0).job,
                 FollowedJob::Context{
                     *state_, *schedule_, *extra_runs_, *instructions_, clock_, log_, kinds_,
                     [this](Measurement result) { unmeasured_.push_back(std::move(result)); }});
    job_->Plan(planned_, devices_);
  }

  // Each letter is a commit, the oldest first.
  void Fetch(const std::string& commits) {
    RepositoryReply reply;
    for (const char commit : commits) reply.commits.push_back({{std::string(1, commit)}});
    job_->RecordFetch(reply);
  }

  // Makes up to `most` of the runs that one GPU wants, and returns their commits.
  std::string RunOn(const std::string& gpu, std::size_t most = 100) {
    std::string commits;
    while (commits.size() < most) {
      const auto runs = job_->WantedRuns();
      const auto run = std::ranges::find_if(
          runs, [&gpu](const auto& one) { return one.planned.assignment.device.id == gpu; });
      if (run == runs.end()) break;
      commits += run->commit;
      job_->RecordRun(*run, clock_.Now());
    }
    return commits;
  }

  std::vector<Outcome> Outcomes() {
    return Collect(std::exchange(unmeasured_, {}), &Measurement::outcome);
  }

  TemporaryFolder folder_;
  FakeClock clock_;
  std::ostringstream logged_;
  Log log_{logged_};
  JobKinds kinds_ = jobs::BuiltInKinds();
  std::vector<Device> devices_{{"cpu", "cpu"}, {"GPU-0", "cuda", 0}, {"GPU-1", "cuda", 1}};
  std::optional<AgentState> state_;
  std::optional<Schedule> schedule_;
  std::optional<ExtraRunLimiter> extra_runs_;
  std::optional<Instructions> instructions_;
  std::vector<PlannedJob> planned_;
  std::optional<FollowedJob> job_;
  std::vector<Measurement> unmeasured_;
  const RepositoryReply broken_{.problem = {"the build exited with status 2"}};
};

TEST_F(FollowedJobTest, MeasuresTheNewestFirstOnEachGpuAndGoesOnAfterARestart) {
  Fetch("abc");
  EXPECT_EQ(RunOn("GPU-0"), "c");
  Fetch("abcdefg");
  EXPECT_EQ(RunOn("GPU-0", 2), "gf");
  Fetch("abcdefgh");
  EXPECT_EQ(job_->Describe("").waiting, 6);
  Start();
  Fetch("abcdefgh");
  EXPECT_EQ(RunOn("GPU-0"), "hedh");
  EXPECT_EQ(RunOn("GPU-1"), "hgfedch");
  EXPECT_EQ(job_->Describe("").waiting, 0);
  clock_.Advance(2h);
  EXPECT_EQ(RunOn("GPU-0"), "h");
}

TEST_F(FollowedJobTest, FollowsAForcePushAndAResetAndRestsOnceTheBranchIsDeleted) {
  Start("history = 1");
  Fetch("abcd");
  EXPECT_EQ(RunOn("GPU-0"), "dcd");
  Fetch("abxy");
  EXPECT_EQ(RunOn("GPU-0"), "yxy");
  EXPECT_EQ(RunOn("GPU-1"), "yxy");
  Fetch("abx");
  EXPECT_EQ(RunOn("GPU-0"), "x");

  for (int day = 0; day < 5; ++day) {
    job_->RecordFetch({.problem = {"there is no branch"}, .branch_is_missing = true});
    clock_.Advance(24h);
    job_->Plan(planned_, devices_);
  }
  EXPECT_THAT(job_->WantedRuns(), IsEmpty());
  EXPECT_THAT(Outcomes(), IsEmpty());
  EXPECT_THAT(job_->Describe("").problem, HasSubstr("deleted"));
}

TEST_F(FollowedJobTest, RecordsABrokenCommitAsSkippedAndOnlyAHeadThatStaysBrokenAsFailed) {
  Fetch("a");
  RunOn("GPU-0");
  RunOn("GPU-1");
  Fetch("abc");
  job_->RecordBuild("c", broken_);
  EXPECT_EQ(unmeasured_.at(0).commit, "c");
  EXPECT_THAT(unmeasured_.at(0).detail, HasSubstr("does not build: the build exited"));
  EXPECT_THAT(Outcomes(), ElementsAre(Outcome::kSkipped, Outcome::kSkipped));
  EXPECT_EQ(RunOn("GPU-0"), "b");

  clock_.Advance(2h);
  job_->RecordBuild("c", broken_);
  EXPECT_THAT(Outcomes(), ElementsAre(Outcome::kFailed, Outcome::kFailed));
  EXPECT_EQ(job_->Describe("").unbuildable, 1);

  Start("build = 'make -j1'");
  Fetch("abc");
  EXPECT_EQ(job_->WantedRuns().at(0).purpose, Purpose::kHead);
}

TEST_F(FollowedJobTest, FailsAtOnceForAWrongUrlButNotForAShortOutage) {
  const RepositoryReply unreachable{.problem = {"git exited with status 128"}};
  const auto fail_for = [&](Duration time) {
    for (const TimePoint end = clock_.Now() + time; clock_.Now() < end; clock_.Advance(10min)) {
      job_->RecordFetch(unreachable);
      job_->Plan(planned_, devices_);
      RunOn("GPU-0");
      RunOn("GPU-1");
    }
  };
  fail_for(1min);
  EXPECT_EQ(unmeasured_.at(0).detail,
            "cannot fetch https://example.org/k.git: git exited with status 128");
  EXPECT_THAT(Outcomes(), ElementsAre(Outcome::kFailed, Outcome::kFailed));
  Fetch("a");
  fail_for(50min);
  EXPECT_THAT(Outcomes(), IsEmpty());
  fail_for(3h);
  EXPECT_THAT(Outcomes(), AllOf(Not(IsEmpty()), testing::Each(Outcome::kFailed)));
  EXPECT_THAT(logged_.str(), Not(HasSubstr("ci@")));
}

TEST_F(FollowedJobTest, ServesExtraRunsAndATriggerWithTheHeadAndKeepsABisectionsRunsToItself) {
  Fetch("a");
  RunOn("GPU-0");
  RunOn("GPU-1");
  clock_.Advance(5min);
  const BisectOrder order{.id = "1", .job = "k", .series = {.key = {.device = "GPU-1"}}};
  instructions_->Apply({.extra_runs = {{"k", "GPU-0", 1min}},
                        .trigger = {{0s, "k"}},
                        .bisections = {order, {.id = "2", .job = "k"}}});
  job_->Plan(planned_, devices_);
  job_->RecordList("1", {.commits = {{{"x"}}, {{"a"}}}});
  const auto runs = job_->WantedRuns();
  ASSERT_THAT(
      Collect(runs, &FollowedJob::WantedRun::purpose),
      ElementsAre(Purpose::kTrigger, Purpose::kTrigger, Purpose::kExtraRun, Purpose::kBisection));
  Measurement result;
  EXPECT_TRUE(job_->TakeResult(runs[2], result));
  EXPECT_TRUE(result.confirmation);
  EXPECT_THAT(result.command, Not(testing::Contains(HasSubstr("example.org"))));
  EXPECT_FALSE(job_->TakeResult(runs[3], result));
  EXPECT_EQ(runs[3].planned.assignment.device.id, "GPU-1");
  EXPECT_EQ(job_->Bisections("").at(1).detail, "the job no longer runs on that device");
}

TEST_F(FollowedJobTest, HasAJobForEachBranchAndRefusesBadKeys) {
  const AgentConfig config =
      Config("repo = 'ssh://ci@example.org:2222/k@2'\nfollow = ['main', 'dev/a,b']");
  ASSERT_THAT(config.jobs, SizeIs(2));
  EXPECT_THAT(config.jobs[1].job->spec->following()->branches, ElementsAre("dev/a,b"));
  EXPECT_THAT(DescribeConfig(config), AllOf(HasSubstr("(dev/a,b)"), Not(HasSubstr("ci@"))));
  for (const auto& [keys, message] : TextMap{
           {"build = 'make'", "agent.toml:4: build needs a repository"},
           {"repo = 'https://ci:hunter2@example.org/k'", "agent.toml:4: this URL holds a password"},
           {"repo = 'https://ci:hunter2/x@example.org/k'", "credential helper"},
           {"repo = 'https://" + std::string(40, 'x') + "@example.org/k'", "or a token"},
           {"repo = 'kernels'", "neither a URL nor an absolute path"},
           {"repo = '--upload-pack=a:b'", "neither a URL nor an absolute path"},
           {"repo = '/k'\nfollow = ['release/*']", "agent.toml:5: \"release/*\" is not the name"},
           {"repo = '/k'\nfolder = 'a/../..'", "outside the checkout"},
           {"repo = '/k'\ncheckout = '.'", "each commit comes from the repository"},
           {"[builds]\nsize = '1K'", "no build would fit"}}) {
    const std::string& given = keys;
    EXPECT_THAT(ErrorOf([&] { Config(given); }),
                AllOf(HasSubstr(message), Not(HasSubstr("hunter2"))));
  }
}

}  // namespace
}  // namespace benchwatch::agent::followed_job_test
