// Sharing a machine, on the fake clock.

#include "agent/runner.h"

#include <algorithm>
#include <filesystem>
#include <random>
#include <set>
#include <sstream>

#include "agent/delivery/outbox.h"
#include "agent/ordered_checks.h"
#include "agent/pairing/paired_jobs.h"
#include "core/base/text.h"
#include "core/config/config_file.h"
#include "jobs/kinds.h"
#include "jobs/suite.h"
#include "tests/support/helpers.h"
#include "tests/support/simulated_devices.h"

namespace benchwatch::agent::runner_test {
namespace {

// Four GPUs whose jobs take a second each.
class FakeMachine final : public Machine {
 public:
  explicit FakeMachine(std::function<void(Duration)> pass_time)
      : pass_time_(std::move(pass_time)) {}

  Async<std::vector<Device>> Probe(std::stop_token /*stop*/) override {
    ++probes;
    co_return devices;
  }
  Async<std::vector<Device>> ListVisibleGpus(const TextMap& /*variables*/,
                                             std::stop_token /*stop*/) override {
    co_return devices;
  }
  bool HasStuckWorker() override { return stuck_worker; }
  bool HasSlurmJob() override { return slurm; }
  Async<Usage> ReadUsage(const Claim& /*claim*/, std::stop_token /*stop*/) override {
    ++idle_checks;
    co_return use;
  }

  Async<> Run(std::span<const Task> tasks, const std::vector<Device>& /*devices*/,
              const Claim& claim, RunControl& control) override {
    for (std::size_t task = 0; task < tasks.size(); ++task) {
      control.progress.on_step(task);
      if (control.stop.stop_requested()) co_return;
      const Device& device = tasks[task].assignment.device;
      Measurement result{.key = {.benchmark = "job", .device = device.id},
                         .detail = device.problem};
      if (!device.usable()) result.outcome = Outcome::kSkipped;
      if (slurm) ++started_beside_users;
      claimed_gpus.push_back(claim.gpus.size());
      if (tasks[task].assignment.job.claims().partner) control.progress.on_listening(4711);
      pass_time_(1s);
      if (control.stop.stop_requested()) {
        if (control.progress.disturbance.empty()) co_return;
        result.outcome = Outcome::kDisturbed;
        result.detail = control.progress.disturbance;
      }
      result.job = tasks[task].assignment.job.name;
      result.command = ReproduceCommandFor(tasks[task].assignment);
      results.push_back(result);
      control.on_result(task, result);
    }
  }

  std::vector<Device> devices = SimulatedDevices();
  std::vector<std::size_t> claimed_gpus;  // For each task.
  bool slurm = false;
  bool stuck_worker = false;
  Usage use;
  int probes = 0;
  int idle_checks = 0;
  int started_beside_users = 0;
  std::vector<Measurement> results;

 private:
  std::function<void(Duration)> pass_time_;
};

class RunnerTest : public testing::Test {
 protected:
  static constexpr const char* kOneJob =
      "[[job]]\nkind = 'gemm'\nname = 'g'\ngeometry = 64\ndevices = [0]\njitter = '0s'\n";

  static constexpr const char* kCommand = "[[job]]\nkind = 'command'\nshell = 'true'\n";
  static constexpr const char* kPairedJob = "[[job]]\nkind = 'network'\nname = 'net'\nnic = 'lo'\n";
  static constexpr const char* kClosedWindow = "[sharing]\nwindows = 'Fri'\n";

  static AgentConfig Config(const std::string& toml) {
    return ReadAgentConfig(ParseConfig(toml, "agent.toml"), jobs::BuiltInKinds());
  }

  // Called again, it is a restart: only the instructions and what is on disk are kept.
  void Start(const std::string& toml) {
    schedule_.emplace(saved_, /*run_now=*/false);
    checks_.emplace(*instructions_);
    config_ = Config(toml);
    paired_.emplace(config_, *instructions_, *schedule_, clock_);
    runner_.emplace(Config(toml),
                    Runner::Context{machine_,
                                    saved_,
                                    *schedule_,
                                    extra_runs_.emplace(saved_),
                                    *instructions_,
                                    clock_,
                                    log_,
                                    {&*paired_, &*checks_},
                                    [this](const Measurement& result) { outbox_.Append(result); },
                                    [this] { return Flush(); },
                                    [this](AgentReport report) { report_ = std::move(report); }});
  }

  Async<bool> Flush() { co_return outbox_.Flush(); }

  void ReloadAt(Duration time, const std::string& toml) {
    events_.emplace(kStart + time, [this, toml] { runner_->Configure(Config(toml)); });
  }

  // Each event happens at its time, also in the middle of a job, and wakes the runner.
  void PassTime(Duration time) {
    const TimePoint end = clock_.Now() + time;
    while (!events_.empty() && events_.begin()->first <= end) {
      auto event = events_.extract(events_.begin());
      clock_.Advance(event.key() - clock_.Now());
      event.mapped()();
    }
    clock_.Advance(end - clock_.Now());
  }

  void RunFor(Duration time) { RunLoop(StepUntil(clock_.Now() + time)); }

  Async<> StepUntil(TimePoint end) {
    while (clock_.Now() < end) {
      const Duration asked = co_await runner_->Step(std::stop_token());
      const Duration wait = std::clamp<Duration>(asked, 0s, 1min);
      const TimePoint wake = std::min(end, events_.empty() ? end : events_.begin()->first);
      PassTime(std::clamp<Duration>(wake - clock_.Now(), 0s, wait));
    }
  }

  [[nodiscard]] std::size_t Results() const { return machine_.results.size(); }
  [[nodiscard]] std::string Deferred() const { return report_.jobs.at(0).deferred; }

  TemporaryFolder folder_;
  FakeClock clock_;
  std::ostringstream logged_;
  Log log_{logged_};
  AgentState saved_{folder_.File("agent.db")};
  Outbox outbox_{folder_.File("outbox.db"), log_};
  std::optional<Schedule> schedule_;
  std::optional<ExtraRunLimiter> extra_runs_;
  std::optional<Instructions> instructions_{std::in_place, saved_, clock_};
  std::multimap<TimePoint, std::function<void()>> events_;
  FakeMachine machine_{[this](Duration time) { PassTime(time); }};
  std::optional<OrderedChecks> checks_;
  AgentConfig config_;
  std::optional<PairedJobs> paired_;
  std::optional<Runner> runner_;
  AgentReport report_;
};

TEST_F(RunnerTest, AnOrderedCheckRunsOnceWhateverTheWindowsAndLoadsAllGpusLast) {
  Start(std::string(kClosedWindow) + kOneJob);
  machine_.use.gpus = {{"GPU-b", true, {4711}}};
  const Orders orders{.checks = {{.id = "q1", .remaining = 2h}}};
  instructions_->Apply(orders);
  RunFor(10min);
  EXPECT_THAT(report_.jobs, SizeIs(1));
  EXPECT_THAT(report_.checks.at(0).waiting.at(0).deferred, HasSubstr("process 4711"));
  EXPECT_THAT(report_.checks.at(0).waiting.back().deferred,
              StartsWith("the load on all GPUs waits for"));
  for (const Measurement& result : machine_.results) EXPECT_NE(result.key.device, "GPU-b");

  machine_.use.gpus.clear();
  instructions_->Apply(orders);
  RunFor(10min);
  EXPECT_THAT(report_.checks.at(0).waiting, IsEmpty());
  EXPECT_EQ(std::ranges::count(machine_.results, "memory", &Measurement::job), 4);
  EXPECT_EQ(machine_.results.back().job, "sustained");
  EXPECT_EQ(machine_.claimed_gpus.back(), 4U);
  for (const Measurement& sent : outbox_.Peek(100, 1U << 20U).measurements)
    EXPECT_EQ(sent.run, "q1");
}

TEST_F(RunnerTest, AnOrderedCheckGivesWayAndRunsAgainAndItsBurnInLastsAsAsked) {
  Start(std::string(kClosedWindow) + kOneJob);
  instructions_->Apply(
      {.checks = {
           {.id = "q1", .device = "GPU-c", .job = "memory", .burn_in = 5s, .remaining = 2h}}});
  events_.emplace(kStart + 500ms, [this] { instructions_->Hold("job 1", 1min); });
  RunFor(10min);
  ASSERT_EQ(Results(), 7U);
  EXPECT_EQ(machine_.results.front().outcome, Outcome::kDisturbed);
  EXPECT_EQ(machine_.results.back().key.device, "GPU-c");
  EXPECT_THAT(report_.checks.at(0).waiting, IsEmpty());
}

TEST_F(RunnerTest, AnOrderThatIsWithdrawnStopsAtOnceAndOneThatCannotBeDoneSaysWhy) {
  Start(std::string(kClosedWindow) + kOneJob);
  instructions_->Apply({.checks = {{.id = "q1", .remaining = 2h}}});
  events_.emplace(kStart + 1500ms, [this] {
    instructions_->Apply({.checks = {{.id = "q2", .device = "GPU-z", .remaining = 2h},
                                     {.id = "q3", .remaining = 2h, .obeys_sharing = true}}});
  });
  RunFor(10min);
  EXPECT_EQ(Results(), 1U);
  EXPECT_THAT(report_.checks.at(0).problem, HasSubstr("cannot measure that device"));
  EXPECT_EQ(report_.checks.at(1).waiting.at(0).deferred, "it is outside the time windows");
}

TEST_F(RunnerTest, AJobWithAPartnerRunsOnlyOnOrderAndItsReservationKeepsOtherJobsWaiting) {
  Start(std::string(kOneJob) + "interval = '1m'\n" + kPairedJob);
  RunFor(30s);
  EXPECT_EQ(Results(), 1U);
  EXPECT_EQ(report_.jobs.at(1).deferred, "it waits for a partner");
  EXPECT_THAT(report_.pairing.offers.at(0).nics, ElementsAre("lo"));

  PairOrder order{"round", "net", 10min};
  instructions_->Apply({.pairing = order});
  RunFor(2min);
  EXPECT_TRUE(report_.pairing.reserved);
  EXPECT_EQ(Results(), 1U);

  order.test = {.id = "t1", .nic = "lo", .partner = {.host = "n2"}, .secret = "s3cret"};
  instructions_->Apply({.pairing = order});
  RunFor(10s);
  EXPECT_EQ(report_.pairing.port, 4711);
  EXPECT_TRUE(report_.pairing.done);
  const Measurement sent = outbox_.Peek(100, 1U << 20U).measurements.at(1);
  EXPECT_EQ(sent.partner, order.test->partner);
  EXPECT_THAT(ShellLine(sent.command), Not(HasSubstr("s3cret")));
  EXPECT_EQ(report_.jobs.at(1).deferred, "");

  RunFor(11min);  // The daemon has said nothing more, so the order expires.
  EXPECT_GT(Results(), 2U);
}

TEST_F(RunnerTest, AnOrderToPairIsRefusedWithItsReasonAndEndsWhenTheDaemonIsLost) {
  const auto refusal = [this](const PairOrder& order) {
    instructions_->Apply({.pairing = order});
    RunFor(10s);
    return report_.pairing.refusal;
  };
  Start(std::string(kClosedWindow) + kPairedJob);
  EXPECT_EQ(refusal({"a", "net", 1h}), "it is outside the time windows");
  EXPECT_EQ(refusal({"b", "other", 1h, false}), "its config has no such job");
  EXPECT_THAT(refusal({"c", "net", 1h, false, PairTest{"t", "eth9", {}, "s"}}),
              HasSubstr("does not have"));
  machine_.use.host_load_percent = 90;
  EXPECT_THAT(refusal({"d", "net", 1h, false}), HasSubstr("90% of the CPUs"));
  machine_.use = {};
  EXPECT_EQ(Results(), 0U);

  events_.emplace(clock_.Now() + 500ms, [this] { instructions_->OnDaemonLost(); });
  refusal({"e", "net", 1h, false, PairTest{"t", "lo", {}, "s"}});
  ASSERT_EQ(Results(), 1U);
  EXPECT_EQ(machine_.results[0].outcome, Outcome::kDisturbed);
  EXPECT_THAT(ErrorOf([] { Config(std::string(kPairedJob) + "connect = 'n2:7413'"); }),
              HasSubstr("the daemon chooses"));
  EXPECT_THAT(ErrorOf([] { Config("[fabric]\naddress = 'n2:7413'"); }),
              HasSubstr("without a port"));
}

TEST_F(RunnerTest, TheHoldOfQualifyDoesNotPassForASchedulers) {
  instructions_->Hold("benchwatch-qualify-7", 1min);
  EXPECT_FALSE(instructions_->HasRecentHold());
  EXPECT_THAT(instructions_->WhyHeld(), Not(IsEmpty()));
}

TEST_F(RunnerTest, ABusyGpuIsDeferredSayingWhyAndMeasuredOnceItIsFree) {
  Start(kOneJob);
  for (const auto& [use, why] : std::vector<std::pair<GpuUse, std::string>>{
           {{"GPU-a", true, {4711}}, "process 4711 is using the GPU"},
           {{"GPU-a", true, {}, std::int64_t{1} << 30}, "1024 MiB of the GPU's memory are in use"},
           {{"GPU-a", true, {}, 0, 40}, "the GPU is 40% utilised"}}) {
    machine_.use.gpus = {use};
    RunFor(4h);
    EXPECT_EQ(Deferred(), why);
  }
  EXPECT_EQ(Results(), 0U);

  machine_.use.gpus = {{"GPU-a", true}, {"GPU-b", true, {4711}}};
  RunFor(4min);
  EXPECT_EQ(Results(), 1U);
  EXPECT_EQ(Deferred(), "");
}

TEST_F(RunnerTest, TheDeepChecksRunDailyAtADifferentTimeForEachGpuEvenAcrossRestarts) {
  const auto memory_runs = [this] {
    return std::ranges::count(machine_.results, "memory", &Measurement::job);
  };
  const auto due_times = [this] {
    std::set<TimePoint> times;
    for (const JobState& job : report_.jobs) {
      if (job.name == "memory" || job.name == "units") times.insert(job.next_run);
    }
    return times;
  };
  Start("");
  RunFor(5min);
  const std::set<TimePoint> planned = due_times();
  EXPECT_THAT(planned, SizeIs(4));
  Start("");
  RunFor(4min);
  EXPECT_EQ(due_times(), planned);
  EXPECT_EQ(memory_runs(), 0);

  RunFor(24h);
  EXPECT_THAT(memory_runs(), AllOf(testing::Ge(4), testing::Le(8)));
  for (const JobState& job : report_.jobs) EXPECT_TRUE(job.last_run) << job.name;
}

TEST_F(RunnerTest, MemoryIsFilledOnlyWhereUsersAreAnnouncedOrTheConfigSaysSo) {
  const auto leaves_room = [this](const std::string& sharing, const std::string& keys = "") {
    machine_.results.clear();
    Start("[sharing]\n" + sharing + "\n[[job]]\nkind = 'memory'\ndevices = [0]\n" + keys);
    RunFor(2h);
    return ShellLine(machine_.results.at(0).command).find("--leave-room 1") != std::string::npos;
  };
  EXPECT_TRUE(leaves_room(""));
  EXPECT_FALSE(leaves_room("whole_memory = true"));
  EXPECT_FALSE(leaves_room("", "size = 'all'"));
  EXPECT_FALSE(leaves_room("", "leave_room = false"));
  instructions_->Hold("new fans", 1min);
  EXPECT_TRUE(leaves_room(""));
  instructions_->Hold("Slurm job 1", 1min);
  EXPECT_FALSE(leaves_room(""));
  EXPECT_TRUE(leaves_room("whole_memory = false"));
  clock_.Advance(std::chrono::days(7));
  EXPECT_TRUE(leaves_room(""));
}

TEST_F(RunnerTest, OurOwnLastJobDoesNotCountAsBusy) {
  Start(std::string(kOneJob) + "interval = '1500ms'");
  RunFor(1s);
  machine_.use.gpus = {{"GPU-a", true, {}, 0, 100}};
  RunFor(3s);
  EXPECT_EQ(Results(), 3U);
}

TEST_F(RunnerTest, OurOwnJobOnOneGpuDoesNotExcuseTheLoadOnAnother) {
  machine_.use.gpus = {{"GPU-a", true}, {"GPU-b", true, {}, 0, 100}};
  Start("[[job]]\nkind = 'gemm'\ngeometry = 64\ndevices = [0, 1]\ninterval = '1500ms'\n");
  RunFor(1min);
  ASSERT_GT(Results(), 1U);
  for (const Measurement& result : machine_.results) EXPECT_EQ(result.key.device, "GPU-a");
}

TEST_F(RunnerTest, TheMachineIsNotIdleWhileAWorkerCannotBeKilled) {
  Start(kOneJob);
  EXPECT_TRUE(RunLoop(runner_->WaitUntilIdle(0s)));
  machine_.stuck_worker = true;
  EXPECT_FALSE(RunLoop(runner_->WaitUntilIdle(0s)));
}

TEST_F(RunnerTest, ALinkNeedsBothOfItsEndsAndACpuJobAQuietHost) {
  machine_.use = {.gpus = {{"GPU-b", true, {4711}}}, .host_load_percent = 90};
  Start(
      "[[job]]\nkind = 'transfer'\ntransfer = 'peer-links'\ndevices = [0]\n"
      "[[job]]\nkind = 'transfer'\ntransfer = 'host-to-host'");
  RunFor(1h);
  EXPECT_EQ(Results(), 0U);
  EXPECT_EQ(Deferred(), "GPU-b: process 4711 is using the GPU");
  EXPECT_EQ(report_.jobs.at(1).deferred, "other programs are using 90% of the CPUs");
}

TEST_F(RunnerTest, ADefaultCommandNeedsEveryGpuAndAQuietHost) {
  machine_.use = {.gpus = {{"GPU-d", true, {4711}}}, .host_load_percent = 90};
  Start(kCommand);
  RunFor(1h);
  EXPECT_EQ(Deferred(), "GPU-d: process 4711 is using the GPU");
  machine_.use.gpus.clear();
  RunFor(1h);
  EXPECT_EQ(Deferred(), "other programs are using 90% of the CPUs");
  machine_.use = {};
  RunFor(4min);
  EXPECT_THAT(machine_.claimed_gpus, ElementsAre(4));
  EXPECT_EQ(machine_.results.at(0).key.device, "cpu");
}

TEST_F(RunnerTest, ACommandOnTheCpuNeitherWaitsForAGpuNorGivesWayOnOne) {
  Start(std::string(kCommand) + "name = 'any'\n" + kCommand + "devices = ['cpu']");
  RunFor(1min);
  EXPECT_THAT(machine_.claimed_gpus, testing::UnorderedElementsAre(0, 4));
  machine_.use.gpus = {{"GPU-a", true, {4711}}};
  RunFor(70min);
  EXPECT_THAT(machine_.claimed_gpus, testing::UnorderedElementsAre(0, 4, 0));
}

TEST_F(RunnerTest, ADefaultCommandWaitsWhileItsGpusCannotBeFound) {
  machine_.devices = {machine_.devices[0], {.id = "gpu", .problem = "cannot look for GPUs"}};
  Start(kCommand);
  RunFor(1h);
  EXPECT_EQ(Deferred(), "cannot look for GPUs");
  machine_.devices = SimulatedDevices();
  RunFor(15min);
  EXPECT_EQ(Results(), 1U);
}

TEST_F(RunnerTest, ADefaultCommandIsPaidForByEveryGpu) {
  Start("[sharing]\nbudget = '0.001%'\n" + std::string(kCommand));
  RunFor(1min);
  Start("[sharing]\nbudget = '0.001%'\n" + std::string(kOneJob));
  RunFor(1min);
  EXPECT_EQ(Results(), 1U);
  EXPECT_THAT(Deferred(), HasSubstr("budget"));
}

TEST_F(RunnerTest, NeitherARestartNorAClockSetBackRefillsTheBudget) {
  const std::string config =
      "[sharing]\nbudget = '0.01%'\n" + std::string(kOneJob) + "interval = '2s'";
  for (int restart = 0; restart < 5; ++restart) {
    Start(config);
    RunFor(1min);
  }
  EXPECT_EQ(Results(), 9U);  // A day's savings are 8.64 seconds.

  clock_.Advance(-8760h);
  Start(config);
  RunFor(30min);
  EXPECT_EQ(Results(), 9U);
  RunFor(1h);
  EXPECT_EQ(Results(), 10U);
}

TEST_F(RunnerTest, ATriggerExpiresAfterADay) {
  machine_.use.gpus = {{"GPU-a", true, {4711}}};
  Start(std::string(kClosedWindow) + kOneJob);
  instructions_->Apply({.trigger = {{0s, ""}}});
  RunFor(23h);
  EXPECT_EQ(Deferred(), "process 4711 is using the GPU");
  RunFor(2h);
  machine_.use = {};
  RunFor(1h);
  EXPECT_EQ(Deferred(), "it is outside the time windows");
  EXPECT_EQ(Results(), 0U);
}

TEST_F(RunnerTest, ATriggerIsOnlyForTheJobsThatTheAgentHadAtTheTime) {
  const std::string config = std::string(kClosedWindow) + kOneJob;
  Start(config);
  RunFor(1h);
  // The trigger was given ten minutes ago, while the agent was down.
  Start(config + kCommand);
  instructions_->Apply({.trigger = {{10min, ""}}});
  RunFor(1h);
  ASSERT_EQ(Results(), 1U);
  EXPECT_EQ(machine_.results[0].key.device, "GPU-a");

  Start(config + "beta = 1");
  RunFor(1h);
  EXPECT_EQ(Results(), 1U);
}

TEST_F(RunnerTest, TheBudgetBoundsDeviceTimeOverDays) {
  Start("[sharing]\nbudget = '0.1%'\n" + std::string(kOneJob) + "interval = '5s'");
  RunFor(48h);
  EXPECT_NEAR(static_cast<double>(Results()), 3 * 86.4,
              2);  // A day's savings, and two days' income.
  EXPECT_THAT(Deferred(), HasSubstr("budget"));
}

TEST_F(RunnerTest, ATriggerRunsOnceAndEvenOutsideTheWindows) {
  Start("[sharing]\nwindows = 'Wed'\n" + std::string(kOneJob));
  RunFor(1h);
  EXPECT_EQ(Deferred(), "it is outside the time windows");
  instructions_->Apply({.trigger = {{0s, "other"}}});
  RunFor(1min);
  EXPECT_EQ(Results(), 0U);
  instructions_->Apply({.trigger = {{1ms, "g*"}}});
  RunFor(1min);
  instructions_->Apply({.trigger = {{1min, "g*"}}});
  RunFor(1min);
  EXPECT_EQ(Results(), 1U);
}

TEST_F(RunnerTest, APauseOutlastsARestartAndTheDaemonUntilItExpires) {
  instructions_->Apply({.pause = {{2h, "paused by admin"}}});
  instructions_.emplace(saved_, clock_);
  Start(kOneJob);
  RunFor(119min);
  EXPECT_EQ(Deferred(), "paused by admin");
  RunFor(2min);
  EXPECT_EQ(Results(), 1U);
}

TEST_F(RunnerTest, NewJobsFromTheDaemonDoNotOpenTheGpusUntilAPauseEnds) {
  instructions_->Apply({.pause = {{1h, "maintenance by admin"}}});
  Start(kOneJob);
  RunFor(1min);
  runner_->ConfigureJobs(
      Config("[[job]]\nkind = 'gemm'\nname = 'new'\ngeometry = 32\ndevices = [0]").jobs);
  RunFor(58min);
  EXPECT_EQ(machine_.probes, 1);
  RunFor(3min);
  ASSERT_EQ(Results(), 1U);
  EXPECT_EQ(machine_.results[0].job, "new");
}

TEST_F(RunnerTest, HoldsCountSeparatelyAndADisturbedRunIsMadeAgain) {
  Start(kOneJob);
  events_.emplace(kStart + 500ms, [this] {
    instructions_->Hold("job 1", 1h);
    instructions_->Hold("job 2", 1h);
  });
  RunFor(10min);
  instructions_->Release("job 1");
  RunFor(10min);
  ASSERT_EQ(Results(), 1U);
  EXPECT_EQ(machine_.results[0].outcome, Outcome::kDisturbed);
  instructions_->Release("job 2");
  RunFor(1s);
  EXPECT_EQ(machine_.results.at(1).outcome, Outcome::kOk);
}

TEST_F(RunnerTest, AnExclusiveGpuIsSkippedUntilAPrologHasBeenHeardFrom) {
  machine_.use.gpus = {{.device = "GPU-a", .known = true, .exclusive = true}};
  Start(kOneJob);
  RunFor(1min);
  EXPECT_THAT(machine_.results.at(0).detail, HasSubstr("exclusive-process mode"));
  instructions_->Hold("job 1", 1s);
  RunFor(1h);
  EXPECT_EQ(machine_.results.at(1).outcome, Outcome::kOk);
}

TEST_F(RunnerTest, AGpuThatAPodHasIsLeftAloneAlthoughItIsIdle) {
  machine_.use.allocations.gpus = {{"GPU-a", "pod ml/train has GPU-a"}};
  Start(kOneJob);
  RunFor(10min);
  EXPECT_EQ(Results(), 0);
  EXPECT_EQ(Deferred(), "pod ml/train has GPU-a");

  machine_.use.allocations = {.gpus = {{"GPU-b", "pod ml/train has GPU-b"}},
                              .cpus = "pod ml/train has CPUs to itself",
                              .network = "pod ml/train has rdma/ib"};
  RunFor(10min);
  EXPECT_EQ(Results(), 1);
}

TEST_F(RunnerTest, AWeekAt95PercentOccupancyMeasuresInTheGapsAndNeverBesideAUser) {
  std::mt19937 random(5);
  std::exponential_distribution<double> share;
  const auto around = [&](Duration mean) {
    return std::chrono::ceil<Duration>(mean * share(random));
  };
  Duration occupied{};
  for (TimePoint time = kStart; time < kStart + 168h; time += around(6min)) {
    const Duration length = around(114min);
    events_.emplace(time, [this, length] {
      instructions_->Hold("job", length + 5min);
      machine_.slurm = true;
    });
    // The job's control group is still there while its epilog runs.
    events_.emplace(time + length - 1us, [this] { instructions_->Release("job"); });
    events_.emplace(time += length, [this] { machine_.slurm = false; });
    occupied += length;
  }
  Start("");
  std::map<std::string, TimePoint> last;
  Duration longest{};
  for (std::size_t seen = 0; clock_.Now() < kStart + 168h; RunFor(10min)) {
    for (; seen < Results(); ++seen) {
      TimePoint& time = last.try_emplace(machine_.results[seen].key.device, kStart).first->second;
      longest = std::max(longest, clock_.Now() - std::exchange(time, clock_.Now()));
    }
    for (const JobState& job : report_.jobs) {
      ASSERT_TRUE(!job.deferred.empty() || clock_.Now() - job.next_run < 5min)
          << "it looks overdue";
    }
  }
  EXPECT_GT(occupied, 0.93 * 168h);
  EXPECT_EQ(machine_.started_beside_users, 0);
  EXPECT_THAT(last, SizeIs(4));
  EXPECT_LT(longest, 12h);
  const auto daily_runs = std::ranges::count(machine_.results, "memory", &Measurement::job);
  EXPECT_THAT(daily_runs, AllOf(testing::Ge(4 * 5), testing::Le(4 * 8)));
  const std::size_t hourly_jobs = jobs::StandardSuite(machine_.devices).size();
  EXPECT_GT(Results(), 50 * hourly_jobs + 3 * daily_runs);
}

TEST_F(RunnerTest, AReloadKeepsTheRunningJobAndDropsAChangedOneThatWasToFollowIt) {
  const std::string second = "[[job]]\nkind = 'gemm'\ndevices = [0]\ngeometry = 8\nname = ";
  Start(kOneJob + second + "'old'");
  ReloadAt(500ms, kOneJob + ("interval = '2h'\n" + second) + "'new'");
  RunFor(1min);
  ASSERT_EQ(Results(), 2U);
  EXPECT_EQ(machine_.results[0].job, "g");
  EXPECT_EQ(machine_.results[1].job, "new");
  EXPECT_THAT(machine_.claimed_gpus, SizeIs(2));
}

TEST_F(RunnerTest, AReloadRestartsARunningJobWhoseSettingsHaveChanged) {
  Start(kOneJob);
  ReloadAt(500ms, std::string(kOneJob) + "beta = 1");
  RunFor(1min);
  EXPECT_THAT(machine_.claimed_gpus, SizeIs(2));
  ASSERT_EQ(Results(), 1U);
  EXPECT_EQ(machine_.results[0].outcome, Outcome::kOk);
}

TEST_F(RunnerTest, AReloadDoesNotRefillTheBudget) {
  const std::string config =
      "[sharing]\nbudget = '0.01%'\n" + std::string(kOneJob) + "interval = '2s'";
  Start(config);
  ReloadAt(1min, config);
  RunFor(5min);
  EXPECT_EQ(Results(), 9U);
}

TEST_F(RunnerTest, OneFileServesAMixedFleet) {
  Start(
      "[labels]\nrack = 3\n[[job]]\nkind = 'gemm'\ngeometry = 8\nmodel = 'simulated'\n"
      "[[job]]\nkind = 'gemm'\ngeometry = 16\nvendor = 'amd'\n[[job]]\nkind = 'suite'\nmodel = "
      "'H200'");
  RunFor(1min);
  EXPECT_THAT(report_.jobs, SizeIs(4));
  EXPECT_EQ(report_.labels, (TextMap{{"rack", "3"}}));
}

TEST(TimeWindow, OneThatPassesMidnightBelongsToItsFirstDay) {
  std::tm sunday{.tm_mday = 1, .tm_mon = 5, .tm_year = 125, .tm_isdst = -1};
  const TimePoint midnight{std::chrono::seconds(std::mktime(&sunday))};
  const TimeWindow window = TimeWindow::Parse("Fri-Sun 22:00-6:00").value();
  for (const auto& [hour, inside] :
       {std::pair{5, true}, {6, false}, {22, true}, {29, true}, {46, false}}) {
    EXPECT_EQ(window.Contains(midnight + hour * 1h), inside) << hour;
  }
  for (const char* bad : {"22-6", "Mo", "9:00", "25:00-26:00", "1:00-2:00 3:00-4:00"}) {
    EXPECT_FALSE(TimeWindow::Parse(bad)) << bad;
  }
}

TEST_F(RunnerTest, InATurnEachDueJobRunsOnceDespiteItsOwnHoldAndTheWindows) {
  instructions_->Hold("Slurm job 7", 24h);
  Start(std::string(kClosedWindow) + kOneJob + "interval = '1s'\n");
  RunFor(5h);
  EXPECT_EQ(runner_->LongestWait(), 5h);

  instructions_->GiveTurn("Slurm job 7", {}, 1min);
  EXPECT_FALSE(runner_->ProgressOfTurn().finished);
  RunFor(30s);
  EXPECT_EQ(Results(), 1U);
  EXPECT_TRUE(runner_->ProgressOfTurn().finished);
  RunFor(1min);
  EXPECT_EQ(Deferred(), "held for Slurm job 7");
}

TEST_F(RunnerTest, ATurnGivesWayToEveryOtherHoldAndEndsWithItsOwn) {
  instructions_->Hold("Slurm job 8", 24h);
  instructions_->GiveTurn("Slurm job 7", {}, 1h);
  Start(std::string(kClosedWindow) + kOneJob);
  RunFor(1min);
  EXPECT_EQ(runner_->ProgressOfTurn().obstacle, "held for Slurm job 8");

  instructions_->Release("Slurm job 7");
  instructions_->Release("Slurm job 8");
  RunFor(1min);
  EXPECT_EQ(Deferred(), "it is outside the time windows");
  EXPECT_EQ(Results(), 0U);
}

TEST_F(RunnerTest, ABusyMachineIsSeldomLookedAtAndIsProbedBeforeItsNextJob) {
  for (const Device& device : machine_.devices)
    machine_.use.gpus.push_back({.device = device.id, .known = true, .processes = {4711}});
  Start("[[job]]\nkind = 'gemm'\ngeometry = 64\ndevices = [0, 1, 2, 3]\njitter = '20m'\n");
  RunFor(2h);
  const int checks = machine_.idle_checks;
  RunFor(1h);
  EXPECT_EQ(machine_.idle_checks - checks, 20);
  EXPECT_EQ(machine_.probes, 1);
  machine_.use = {};
  RunFor(4min);
  EXPECT_EQ(machine_.probes, 2);
  EXPECT_EQ(Results(), 4);
}

}  // namespace
}  // namespace benchwatch::agent::runner_test
