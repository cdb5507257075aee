// Both ends of a test in one process, with a real control connection and NICs in memory.

#include "jobs/network/run/end.h"

#include <future>

#include "core/analysis/incidents/differences.h"
#include "core/job/assignment.h"
#include "core/job/partner.h"
#include "core/model/diagnosis.h"
#include "core/model/partner_result.h"
#include "core/model/wording/series_names.h"
#include "core/os/environment.h"
#include "tests/jobs/steps_of.h"
#include "tests/stand_ins/memory_nic.h"
#include "tests/stand_ins/simulated_backend.h"
#include "tests/support/helpers.h"
#include "tests/support/rdma_sysfs.h"

namespace benchwatch::jobs::network::end_test {
namespace {

using testing::Each;
using testing::Field;

constexpr const char* kSecret = "the secret of this test";

auto Is(Outcome outcome, const std::string& detail = "") {
  return AllOf(Field(&Measurement::outcome, outcome),
               Field(&Measurement::detail, HasSubstr(detail)));
}

struct TestEnd {
  MemoryNicLibrary library;
  TextMap settings{{"seconds", "0.01"}};
  std::string secret = kSecret;  // Empty for a test by hand.
  int device = 0;
  Patience patience{.heartbeat = 10ms, .stalled_heartbeats = 100'000, .silence = 5min};
  std::vector<Measurement> results;

  void Run(const char* key, int port, const std::function<void(int)>& on_listening = {}) {
    const std::vector<Device> devices = SimulatedDevices();
    settings[key] = "127.0.0.1:" + std::to_string(port);
    const Job job = ReadJob(BuiltInKinds(), "", "network", settings, secret);
    const Site site{devices.at(device), devices};
    DevicePool pool(
        std::make_unique<worker::CpuQueue>(),
        {[](const std::string&) { return std::make_unique<worker::SimulatedBackend>(); },
         [](const Device&) { return nullptr; }});
    results = Steps(job, site).at(0).results;
    StepRun step{job, site, 0, pool, results};
    step.report_listening = on_listening;
    MeasureEnd(step, library, patience);
  }
};

class NetworkEndTest : public testing::Test {
 protected:
  NetworkEndTest() {
    sysfs_.AddAdapter("mlx5_0");
    sysfs_.AddAdapter("mlx5_1");
    sysfs_.AddAdapter("mlx5_2", "1: DOWN");
    for (TestEnd* end : {&listener_, &caller_}) end->settings["nic"] = "mlx5_0";
  }

  // Returns the port.
  int Listen() {
    listening_ = std::async(std::launch::async, [this] {
      listener_.Run(kListenKey, 0, [this](int port) { port_.set_value(port); });
    });
    return port_.get_future().get();
  }

  void RunBoth() {
    caller_.Run(kConnectKey, Listen());
    listening_.get();
  }

  static ControlChannel Call(int port, const ControlTerms& terms) {
    return ControlChannel::Connect({"127.0.0.1", port}, terms,
                                   std::chrono::steady_clock::now() + 5min, false);
  }

  RdmaSysfs sysfs_;
  MemoryWire wire_;
  TestEnd listener_{MemoryNicLibrary(wire_)};
  TestEnd caller_{MemoryNicLibrary(wire_)};
  std::promise<int> port_;
  std::future<void> listening_;
};

TEST_F(NetworkEndTest, EachEndGetsThreeFiguresUnderItsOwnNicAndNothingOfItsPartner) {
  listener_.settings["nic"] = "mlx5_1";
  listener_.device = 2;
  caller_.settings["size"] = "4K";
  RunBoth();
  ASSERT_THAT(caller_.results, AllOf(SizeIs(3), Each(Is(Outcome::kOk))));
  EXPECT_EQ(Label(caller_.results[0].key), "network send 4K");
  EXPECT_EQ(caller_.results[0].key.device, "mlx5_0:1");
  EXPECT_EQ(caller_.results[0].environment,
            (TextMap{{"nic_speed", "400 Gb/s"}, {"transport", "rc_mlx5"}, {"ucx", "0.0"}}));
  EXPECT_EQ(Label(listener_.results[1].key), "network receive 4K memory=gpu");
  EXPECT_EQ(listener_.results[1].key.device, "GPU-b>mlx5_1:1");
  EXPECT_EQ(listener_.results[1].environment.at("gpu_memory"),
            "staged through the host by benchwatch");
  EXPECT_THAT(caller_.results[0].samples, SizeIs(testing::Ge(5)));
  EXPECT_EQ(caller_.results[0].samples, listener_.results[1].samples);
  EXPECT_EQ(caller_.results[1].samples, listener_.results[0].samples);
  EXPECT_EQ(caller_.results[2].samples, listener_.results[2].samples);
}

TEST_F(NetworkEndTest, ByHandEachPairIsASeriesAndADeadLinkDoesNotEndTheOthers) {
  for (TestEnd* end : {&listener_, &caller_}) {
    end->secret = "";
    end->settings.erase("nic");
  }
  caller_.library.fault = [](const std::string& nic, std::string& /*bytes*/) {
    if (nic == "mlx5_0:1") throw NicError("retries exceeded");
    return true;
  };
  RunBoth();
  ASSERT_THAT(caller_.results, SizeIs(6));
  EXPECT_THAT(caller_.results[0], Is(Outcome::kFailed, "the link failed"));
  EXPECT_THAT(listener_.results[2], Is(Outcome::kFailed, "at the partner, retries exceeded"));
  EXPECT_THAT(caller_.results[3], Is(Outcome::kOk));
  EXPECT_EQ(caller_.results[3].key.params.at("partner"), HostName() + ":mlx5_1:1");
}

TEST_F(NetworkEndTest, ByHandEndsWithUnlikeMemoryHaveSeriesOfTheirOwn) {
  listener_.secret = caller_.secret = "";
  listener_.device = 2;
  RunBoth();
  EXPECT_EQ(listener_.results.at(2).key.params.at("partner_memory"), "host");
  EXPECT_EQ(caller_.results.at(2).key.params.at("partner_memory"), "gpu");
}

TEST_F(NetworkEndTest, OneWrongBitMakesThatDirectionWrongAtBothEnds) {
  caller_.library.fault = [count = 0](const std::string& /*nic*/, std::string& bytes) mutable {
    if (bytes.size() > 1000 && ++count == 7) bytes[999] ^= 4;
    return true;
  };
  RunBoth();
  EXPECT_THAT(caller_.results, ElementsAre(Is(Outcome::kWrong, "byte 999 of a message"),
                                           Is(Outcome::kOk), Is(Outcome::kOk)));
  EXPECT_THAT(listener_.results,
              ElementsAre(Is(Outcome::kOk), Is(Outcome::kWrong), Is(Outcome::kOk)));
}

TEST_F(NetworkEndTest, AMessageThatWritesNothingCannotPassOnOldData) {
  listener_.device = 1;
  caller_.settings["size"] = "4K";
  caller_.library.fault = [count = 0](const std::string& /*nic*/, std::string& bytes) mutable {
    if (bytes.size() == 4096 && ++count == 9) bytes.clear();
    return true;
  };
  RunBoth();
  EXPECT_THAT(listener_.results[1], Is(Outcome::kWrong, "byte 0 of a message"));
}

TEST_F(NetworkEndTest, ALinkThatLosesEverythingFailsAtBothEnds) {
  for (TestEnd* end : {&listener_, &caller_}) end->patience.stalled_heartbeats = 5;
  caller_.library.fault = [](const std::string& /*nic*/, std::string& /*bytes*/) { return false; };
  RunBoth();
  EXPECT_THAT(caller_.results, Each(Is(Outcome::kFailed, "no data has moved")));
  EXPECT_THAT(listener_.results, Each(Is(Outcome::kFailed, "both ends still answer")));
  for (const TestEnd* end : {&listener_, &caller_})
    EXPECT_THAT(end->results[0].detail, AllOf(StartsWith(kNoDataCrossed), HasSubstr("firewall")));
}

TEST_F(NetworkEndTest, ALinkThatFailsAfterDataHasCrossedIsNoFaultOfTheSetUp) {
  caller_.settings["size"] = "4K";
  caller_.library.fault = [count = 0](const std::string& /*nic*/, std::string& bytes) mutable {
    if (bytes.size() == 4096 && ++count == 4) throw NicError("retries exceeded");
    return true;
  };
  RunBoth();
  for (const TestEnd* end : {&listener_, &caller_})
    EXPECT_THAT(end->results[2].detail, StartsWith("the link failed"));
}

TEST_F(NetworkEndTest, AFallBackToTcpIsANamedCauseAtTheEndThatLacksRdma) {
  listener_.library.unusable = {"mlx5_0:1"};
  RunBoth();
  EXPECT_THAT(caller_.results,
              Each(Is(Outcome::kOk, "fell back from RDMA to TCP: on " + HostName())));
  EXPECT_EQ(caller_.results[0].environment.at("transport"), "tcp");
  EXPECT_FALSE(caller_.results[0].environment.contains("rdma_fallback"));
  EXPECT_EQ(listener_.results[0].key.device, "mlx5_0:1");

  PlacedRun good;
  good.measurement.environment = {{"transport", "rc_mlx5"}};
  PlacedRun bad;
  bad.measurement = listener_.results[0];
  const std::vector<Difference> differences = FindDifferences({&good, 1}, {&bad, 1});
  ASSERT_THAT(differences, SizeIs(2));
  EXPECT_EQ(Describe(differences[0], false),
            "the NIC has fallen back from RDMA to TCP, because UCX has no transport for mlx5_0:1");
}

TEST_F(NetworkEndTest, StrangersNeitherEndNorStallATest) {
  const int port = Listen();
  const Descriptor silent = Connect({"127.0.0.1", port}, 1min);
  const Descriptor browser = Connect({"127.0.0.1", port}, 1min);
  WriteAll(browser.get(), "GET / HTTP/1.1\r\n\r\n", "the browser");
  Connect({"127.0.0.1", port}, 1min);
  EXPECT_THAT(ErrorOf([&] { Call(port, {kProtocol, "a guess"}); }), HasSubstr("another secret"));
  EXPECT_THAT(ErrorOf([&] { Call(port, {"network 99", ""}); }), HasSubstr("another secret"));
  caller_.Run(kConnectKey, port);
  listening_.get();
  EXPECT_THAT(listener_.results, Each(Is(Outcome::kOk)));
  EXPECT_THAT(ErrorOf([&] {
                Call(port, {kProtocol, kSecret});
              }),
              HasSubstr("nothing is listening"));
}

TEST_F(NetworkEndTest, APartnerOfAnotherVersionIsSkipped) {
  const int port = Listen();
  EXPECT_THAT(ErrorOf([&] { Call(port, {"network 99", kSecret}); }), HasSubstr("another version"));
  listening_.get();
  EXPECT_THAT(listener_.results, Each(Is(Outcome::kSkipped, "it speaks \"network 99\"")));
}

TEST_F(NetworkEndTest, APartnerThatNeverComesOrHasGoneBlamesNobody) {
  listener_.settings["wait"] = "10ms";
  const int port = Listen();
  listening_.get();
  EXPECT_THAT(listener_.results, Each(Is(Outcome::kDisturbed, "no partner came")));
  caller_.Run(kConnectKey, port);
  EXPECT_THAT(caller_.results, Each(Is(Outcome::kDisturbed, "nothing is listening")));
  for (const TestEnd* end : {&listener_, &caller_})
    EXPECT_THAT(end->results[0].detail, AllOf(StartsWith(kNoDataCrossed), HasSubstr("`address`")));
}

TEST_F(NetworkEndTest, AnEndThatMeetsNobodyHasFailedIfItsOwnNicIsDown) {
  listener_.settings["nic"] = "mlx5_2";
  listener_.settings["wait"] = "10ms";
  Listen();
  listening_.get();
  EXPECT_THAT(listener_.results, Each(Is(Outcome::kFailed, "mlx5_2:1 is down: no partner came")));
}

TEST_F(NetworkEndTest, APartnerThatFailsByItselfIsNotABrokenLink) {
  caller_.library.fault = [](const std::string& /*nic*/, std::string& /*bytes*/) -> bool {
    throw Error({"the GPU has fallen off the bus"});
  };
  const int port = Listen();
  EXPECT_THAT(ErrorOf([&] { caller_.Run(kConnectKey, port); }), HasSubstr("off the bus"));
  listening_.get();
  EXPECT_THAT(listener_.results, Each(Is(Outcome::kDisturbed, "the partner left: the GPU has")));
}

TEST_F(NetworkEndTest, ASilentPartnerMayHaveDiedAndOnlyDisturbsAnAgentsTest) {
  listener_.patience.silence = 50ms;
  const ControlChannel hanging = Call(Listen(), {kProtocol, kSecret});
  listening_.get();
  EXPECT_THAT(listener_.results, Each(Is(Outcome::kDisturbed, kPartnerIsSilent)));
}

TEST_F(NetworkEndTest, ByHandAPartnerThatHangsIsATimeout) {
  listener_.secret = "";
  listener_.patience.silence = 50ms;
  const ControlChannel hanging = Call(Listen(), {kProtocol, ""});
  listening_.get();
  EXPECT_THAT(listener_.results, Each(Is(Outcome::kTimeout, "or the link is down")));
}

TEST_F(NetworkEndTest, AnAgentsJobListsActivePortsAndKeepsItsSecretOutOfItsCommand) {
  const Job job = ReadJob(BuiltInKinds(), "fabric", "network", TextMap());
  EXPECT_TRUE(job.claims().partner);
  EXPECT_THAT(job.spec->Nics(), ElementsAre("mlx5_0:1", "mlx5_1:1"));
  const Job end = PairedJob(BuiltInKinds(), job, {false, "rig-07:7412", "mlx5_1:1", kSecret});
  EXPECT_THAT(
      ReproduceCommandFor({end, SimulatedDevices().front()}),
      ElementsAre("benchwatch", "run", "network", "--connect", "rig-07:7412", "--nic", "mlx5_1:1"));
}

TEST_F(NetworkEndTest, EveryMistakeIsRefusedByName) {
  const std::vector<std::pair<TextMap, std::string>> cases{
      {{{"listen", "7412"}}, "not a host and a port"},
      {{{"connect", "rig-07:0"}}, "not a host and a port"},
      {{{"listen", "a:1"}, {"connect", "b:1"}}, "both listen and connect"},
      {{{"size", "2G"}}, "give 8 to 1G"},
      {{{"seconds", "0"}}, "not in range"},
      {{{"nic", "../x"}}, "not the name of a NIC"},
      {{{"nic", "mlx5_O:1"}}, "did you mean \"mlx5_0:1\"?"}};
  for (const auto& test : cases)
    EXPECT_THAT(ErrorOf([&] { StepsOf("network", test.first); }), HasSubstr(test.second));
}

}  // namespace
}  // namespace benchwatch::jobs::network::end_test
