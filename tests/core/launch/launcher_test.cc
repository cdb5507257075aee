#include "core/launch/launcher.h"

#include "core/os/event_loop.h"
#include "jobs/kinds.h"
#include "tests/support/helpers.h"

namespace benchwatch::launcher_test {
namespace {

class LauncherTest : public testing::Test {
 protected:
  // The worker runs `bash`, in which `answer` reports one good result, `report` any message in
  // JSON, and `order` prints the work order in JSON.
  void WorkerDoes(const std::string& bash) {
    WriteScript(worker_, "cd " + folder_.path() + "\ncodec=" + StandIn("worker_codec") + R"(
      order() { "$codec" decode; }
      report() { "$codec" encode <<< "$1" >&3; }
      answer() { report '{"result": {"key": {"benchmark": "gemm"}, "samples": [1]}}'; }
      )" + bash);
  }

  std::vector<Measurement> Run(const std::vector<Duration>& timeouts, const Device& device) {
    std::vector<Task> tasks;
    tasks.reserve(timeouts.size());
    for (const Duration timeout : timeouts) {
      tasks.push_back(
          {{ReadJob(jobs::BuiltInKinds(), "job", "gemm", TextMap{{"geometry", "64"}}), device},
           timeout});
    }
    std::vector<Measurement> results;
    RunLoop(launcher_.Run(
        tasks, {device},
        [&](std::size_t /*task*/, const Measurement& result) {
          results.push_back(result);
          if (stop_after_first_) stop_.request_stop();
        },
        stop_.get_token()));
    return results;
  }

  TemporaryFolder folder_;
  std::string worker_ = folder_.File("worker");
  FakeClock clock_;
  Launcher launcher_{{worker_, "rig-07"}, clock_};
  Device cpu_{.id = "cpu", .backend = "cpu"};
  std::stop_source stop_;
  bool stop_after_first_ = false;
};

TEST_F(LauncherTest, OneWorkerRunsAllOfADevicesJobs) {
  WorkerDoes("echo started >> starts; answer; answer");
  const auto results = Run({3min, 3min}, cpu_);
  ASSERT_THAT(results, SizeIs(2));
  EXPECT_EQ(ReadTextFile(folder_.File("starts")), "started\n");
  EXPECT_EQ(results[1].key.host, "rig-07");
  EXPECT_EQ(results[1].time, kStart);
  EXPECT_NE(results[0].id, results[1].id);
}

TEST_F(LauncherTest, CountersComeOnceForEachCardAndThoseThatTheWorkerMissedSayWhy) {
  WorkerDoes(R"(order > order
    report '{"counters": {"device": "mlx5_0:1", "is_port": true}}'
    report '{"counters": {"device": "MIG-a", "values": {"on_bus": 1}}}'
    kill -SEGV $$)");
  const std::vector<Device> devices{cpu_,
                                    {.id = "MIG-a", .pci_address = "0000:01:00.0"},
                                    {.id = "MIG-b", .pci_address = "0000:01:00.0"},
                                    {.id = "GPU-c", .pci_address = "0000:02:00.0"}};
  const std::vector<DeviceCounters> counters = RunLoop(launcher_.ReadCounters(devices, {}));
  EXPECT_THAT(ReadTextFile(folder_.File("order")), Not(HasSubstr("MIG-b")));
  ASSERT_THAT(counters, SizeIs(3));
  EXPECT_EQ(counters[0], (DeviceCounters{.device = "MIG-a", .values = {{"on_bus", 1}}}));
  EXPECT_EQ(counters[1].device, "GPU-c");
  EXPECT_THAT(counters[1].values, IsEmpty());
  EXPECT_THAT(counters[1].problem, StartsWith("the worker "));
  EXPECT_TRUE(counters[2].is_port);
}

TEST_F(LauncherTest, AProbeIsRepeatedOnlyWhileTheFabricIsNotReady) {
  WorkerDoes(R"(printf x >> starts
    if [[ $(cat starts) == xxx ]]; then report '{"device": {"id": "GPU-a"}}'
    else report '{"device": {"id": "pci-a", "problem": "it needs nvidia-fabricmanager"}}'; fi)");
  EXPECT_EQ(RunLoop(launcher_.ProbeUntilReady(9, 0s, {})).back().id, "GPU-a");
  EXPECT_EQ(RunLoop(launcher_.ProbeUntilReady(2, 0s, {})).back().id, "pci-a");
  EXPECT_EQ(ReadTextFile(folder_.File("starts")), "xxxxx");
}

TEST_F(LauncherTest, TheKernelCopyStartsAFreshWorker) {
  WorkerDoes(
      R"(order | grep -o '"name":"job-.' | cut -d- -f2 | paste -s -d ' ' >> orders; answer; answer)");
  const Device gpu{.id = "GPU-a",
                   .backend = "cuda",
                   .memory_bytes = 8LL << 30,
                   .compute_units = 80,
                   .numa_nodes = {0},
                   .memory_kinds = "GP"};
  std::vector<Task> tasks;
  for (const char* path : {"host-to-device", "on-device", "on-device-kernel", "device-to-host"}) {
    const std::string name = "job-" + std::to_string(tasks.size());
    tasks.push_back(
        {{ReadJob(jobs::BuiltInKinds(), name, "transfer", TextMap{{"transfer", path}}), gpu},
         3min});
  }
  RunLoop(launcher_.Run(tasks, {{.id = "cpu", .backend = "cpu", .numa_nodes = {0}}, gpu},
                        [](std::size_t /*task*/, const Measurement& /*result*/) {}, {}));
  EXPECT_EQ(ReadTextFile(folder_.File("orders")), "0 1\n2 3\n");
}

TEST_F(LauncherTest, ACrashFailsOneJobAndTheRestGetAFreshWorker) {
  WorkerDoes("if mkdir crashed 2>/dev/null; then answer; echo oops >&2; kill -KILL $$; fi; answer");
  const auto results = Run({3min, 3min, 3min}, cpu_);
  ASSERT_THAT(results, SizeIs(3));
  EXPECT_EQ(results[0].outcome, Outcome::kOk);
  EXPECT_EQ(results[1].outcome, Outcome::kFailed);
  EXPECT_EQ(results[1].detail, "the worker was killed by signal 9 (Killed); its last output: oops");
  EXPECT_EQ(results[1].key.params.at("m"), "64");
  EXPECT_EQ(results[2].outcome, Outcome::kOk);
}

TEST_F(LauncherTest, AFreshWorkerGoesOnWithTheStepAfterTheOneThatBroke) {
  WorkerDoes(
      R"(order | grep -o '"first_step":[0-9]*' >> orders; if mkdir broke; then answer; exit 1; fi; answer)");
  const Job job =
      ReadJob(jobs::BuiltInKinds(), "", "transfer",
              TextMap{{"transfer", "1 1 C0 C0 C0\n2 1 C0 C0 C0 C0 C0 N0\n1 2 C0 C0 C0"}});
  std::vector<Outcome> outcomes;
  RunLoop(launcher_.Run(
      std::vector<Task>{{{job, cpu_}}}, {cpu_},
      [&](std::size_t /*task*/, const Measurement& result) { outcomes.push_back(result.outcome); },
      {}));
  EXPECT_THAT(outcomes, ElementsAre(Outcome::kOk, Outcome::kFailed, Outcome::kFailed,
                                    Outcome::kFailed, Outcome::kOk));
  EXPECT_EQ(ReadTextFile(folder_.File("orders")), "\"first_step\":0\n\"first_step\":2\n");
}

TEST_F(LauncherTest, AHangIsATimeout) {
  WorkerDoes("sleep 600");
  const auto results = Run({50ms, 50ms}, cpu_);
  ASSERT_THAT(results, SizeIs(2));
  EXPECT_EQ(results[1].outcome, Outcome::kTimeout);
  EXPECT_EQ(results[1].detail, "the worker gave no answer within 50ms");
}

TEST_F(LauncherTest, NoMisbehaviourPassesForAResult) {
  EXPECT_THAT(Run({3min}, cpu_).at(0).detail, HasSubstr("cannot be started"));
  for (const char* bash : {"exit 0", "echo garbage >&3", R"(printf '\3bad' >&3)",
                           R"(printf '\0' >&3)", R"(report '{"error": "no memory"}')",
                           R"(report '{"result": {"key": {"benchmark": "gemm"}}}')"}) {
    WorkerDoes(bash);
    EXPECT_EQ(Run({3min}, cpu_).at(0).outcome, Outcome::kFailed) << bash;
  }
}

TEST_F(LauncherTest, AWorkerThatReportsWithoutEndFails) {
  WorkerDoes(R"(printf '\377\377\377\177' >&3; cat /dev/zero >&3)");
  EXPECT_EQ(Run({3min}, cpu_).at(0).detail,
            "one of the worker's results is over the limit of 16 MiB of output");
}

TEST_F(LauncherTest, AnUnusableDeviceGivesASkippedResult) {
  const auto results = Run({3min}, {.id = "gpu", .problem = "this machine has no GPU"});
  EXPECT_EQ(results.at(0).outcome, Outcome::kSkipped);
  EXPECT_EQ(results.at(0).detail, "this machine has no GPU");
}

TEST_F(LauncherTest, StoppingBlamesNoJob) {
  WorkerDoes("answer; sleep 600");
  stop_after_first_ = true;
  EXPECT_THAT(Run({1h, 1h}, cpu_), SizeIs(1));
}

TEST_F(LauncherTest, AProbeThatHangsIsReportedAndLeavesTheCpu) {
  WorkerDoes("sleep 600");
  const std::vector<Device> devices = RunLoop(launcher_.Probe(50ms, {}));
  ASSERT_THAT(devices, SizeIs(2));
  EXPECT_EQ(devices[0], cpu_);
  EXPECT_EQ(devices[1].problem, "cannot look for GPUs: the worker gave no answer within 50ms");
}

TEST_F(LauncherTest, AWrongAnswerOutlastsGivingWayInTheMiddleOfItsStep) {
  const Job job = ReadJob(jobs::BuiltInKinds(), "job", "units", TextMap());
  Measurement wrong = Steps(job, {cpu_, {cpu_}}).at(0).results.at(1);
  wrong.outcome = Outcome::kWrong;
  wrong.detail = "SM 5 was wrong";
  // The port comes last, and tells the test that the wrong answer has been read.
  WriteFile(folder_.File("frames"), EncodeWorkerMessage({.result = wrong, .provisional = true}) +
                                        EncodeWorkerMessage({.listening_port = 1}));
  WorkerDoes("cat frames >&3; sleep 600");
  Launcher::Progress progress;
  progress.on_listening = [&](int /*port*/) {
    progress.disturbance = "a user came";
    stop_.request_stop();
  };
  std::vector<Measurement> results;
  const std::vector<Task> tasks{{{job, cpu_}}};
  RunLoop(launcher_.Run(
      tasks, {cpu_}, [&](std::size_t /*task*/, const Measurement& one) { results.push_back(one); },
      stop_.get_token(), &progress));
  ASSERT_THAT(results, SizeIs(5));
  EXPECT_EQ(results[0].outcome, Outcome::kDisturbed);
  EXPECT_EQ(results[1].outcome, Outcome::kWrong);
  EXPECT_EQ(results[1].detail, "SM 5 was wrong; then it was cut short: a user came");
}

}  // namespace
}  // namespace benchwatch::launcher_test
