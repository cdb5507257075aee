#include "tests/daemon/rig.h"

namespace benchwatch::daemon::heartbeats_test {
namespace {

using HeartbeatTest = DaemonRig;

Device Gpu(int index, const std::string& id) {
  return {.id = id,
          .backend = "cuda",
          .index = index,
          .model = "NVIDIA H200",
          .pci_address = "0000:0" + std::to_string(index) + ":00.0"};
}

TEST_F(HeartbeatTest, HostsThatFallSilentTogetherAreOneIncident) {
  for (const char* host : {"rig-07", "rig-08", "rig-09"}) RecordHeartbeat(host, {});
  Wait(9min);
  RecordHeartbeat("rig-09", {});
  EXPECT_THAT(Messages(), IsEmpty());
  Wait(5min);
  EXPECT_THAT(Messages(),
              ElementsAre(StartsWith("ALERT #1 rig-07 and 1 other host: the agent is silent")));
  RecordHeartbeat("rig-07", {});
  EXPECT_THAT(Messages(), IsEmpty());
  RecordHeartbeat("rig-08", {});
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("RESOLVED #1")));
}

TEST_F(HeartbeatTest, TheDaemonsOwnDowntimeMakesNoAgentSilent) {
  RecordHeartbeat("rig-07", {});
  Wait(5min);
  clock_.Advance(3h);  // Frozen.
  Wait(9min);
  clock_.Advance(3h);
  Restart();
  Wait(9min);
  EXPECT_THAT(Incidents(), IsEmpty());
  Wait(1min);
  EXPECT_THAT(Incidents(), SizeIs(1));
}

TEST_F(HeartbeatTest, AMissingGpuIsCriticalUntilItIsBackOrRetired) {
  RecordHeartbeat("rig-07", {.devices = {Gpu(0, "GPU-a"), Gpu(1, "GPU-b")}});
  RecordHeartbeat("rig-07", {.devices = {Gpu(0, "GPU-a")}});
  RecordHeartbeat("rig-07", {});  // A restarted agent has not looked yet.
  EXPECT_EQ(Incidents().at(0).severity, Severity::kCritical);
  EXPECT_THAT(Messages(), ElementsAre(AllOf(HasSubstr("rig-07 GPU-b (H200): a GPU is missing"),
                                            HasSubstr("benchwatch retire rig-07 --device GPU-b"))));

  Act({.kind = ActionKind::kRetire, .filter = {.host = "rig-07"}, .device = "GPU-b"});
  RecordHeartbeat("rig-07", {.devices = {Gpu(0, "GPU-a")}});
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("RESOLVED #1")));
}

TEST_F(HeartbeatTest, ACardThatIsSwappedMovedOrIgnoredIsNotMissing) {
  RecordHeartbeat("rig-07", {.devices = {Gpu(0, "GPU-a"), Gpu(1, "GPU-b"), Gpu(2, "GPU-c")}});
  RecordHeartbeat("rig-08", {.devices = {Gpu(0, "GPU-b")}});
  RecordHeartbeat("rig-07", {.devices = {Gpu(0, "GPU-new")}, .ignored_gpus = {"GPU-c"}});
  EXPECT_THAT(Incidents(), IsEmpty());
}

TEST_F(HeartbeatTest, ADriverThatDoesNotAnswerIsOneIncidentAndNoMissingGpu) {
  RecordHeartbeat("rig-07", {.devices = {Gpu(0, "GPU-a")}});
  RecordHeartbeat("rig-07",
                  {.devices = {{.id = std::string(kUnknownGpus), .problem = "no answer in 1m"}}});
  EXPECT_THAT(Messages(), ElementsAre(AllOf(HasSubstr("the GPU driver does not answer"),
                                            HasSubstr("no answer in 1m"))));
  RecordHeartbeat("rig-07", {.devices = {Gpu(0, "GPU-a")}});
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("RESOLVED #1")));
}

TEST_F(HeartbeatTest, AGpuThatCannotBeMeasuredIsOneIncidentThatNamesTheRemedy) {
  const Device stranded{.id = "GPU-1", .model = "MI300X", .problem = "use scripts/build-backend"};
  RecordHeartbeat("rig-07", {.devices = {stranded}});
  RecordHeartbeat("rig-07", {.devices = {stranded}});
  EXPECT_THAT(Messages(), ElementsAre("ALERT #1 rig-07 GPU-1 (MI300X): a GPU cannot be measured\n"
                                      "since 2026-03-01 00:00:00 UTC\nuse scripts/build-backend"));
  RecordHeartbeat("rig-07", {.devices = {{.id = "GPU-1"}}});
  EXPECT_TRUE(Incidents().at(0).resolved);
}

TEST_F(HeartbeatTest, AnOverdueJobIsAnIncidentOnlyOnAnIdleMachine) {
  const TimePoint wrong_clock = kStart - 8760h;
  AgentReport report{.time = wrong_clock + 4h,
                     .devices = {Gpu(0, "GPU-a")},
                     .jobs = {{"gemm", "GPU-a", {}, wrong_clock, "another process uses it"}}};
  RecordHeartbeat("rig-07", report);
  EXPECT_THAT(Incidents(), IsEmpty());
  report.jobs[0].deferred.clear();
  RecordHeartbeat("rig-07", report);
  EXPECT_EQ(Incidents().at(0).kind, IncidentKind::kOverdueJob);
  report.jobs[0].next_run = report.time;
  RecordHeartbeat("rig-07", report);
  EXPECT_TRUE(Incidents().at(0).resolved);
}

TEST_F(HeartbeatTest, AHostIsOnlineWhileConnectedAndHeard) {
  struct : ConnectedAgents::Stream {
    void Send(const Orders& orders) override { sent.push_back(orders); }
    void Disconnect() override { sent.clear(); }
    std::vector<Orders> sent;
  } line;
  const auto online = [this] { return queries_->GetStatus({}, 0).hosts.at(0).online; };
  RecordHeartbeat("rig-07", {});
  EXPECT_FALSE(online());

  ASSERT_TRUE(agents_.Join({"rig-07", "a"}, line));
  EXPECT_FALSE(agents_.Join({"rig-07", "b"}, line));
  agents_.Send("rig-07", {});
  EXPECT_THAT(line.sent, SizeIs(1));
  EXPECT_TRUE(online());
  clock_.Advance(46s);
  EXPECT_FALSE(online());
}

}  // namespace
}  // namespace benchwatch::daemon::heartbeats_test
