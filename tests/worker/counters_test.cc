#include "worker/telemetry/counters.h"

#include "tests/worker/scripted_machine.h"
#include "worker/telemetry/infiniband.h"

namespace benchwatch::worker::counters_test {
namespace {

using testing::Contains;
using testing::Key;
using testing::Pair;

class CountersTest : public ScriptedMachine {
 protected:
  DeviceCounters Read(const char* backend, bool all = false) {
    return CounterReader(
               {.sysfs = sysfs_,
                .nvml = nvml_,
                .open_amd_library = [](const std::string& /*address*/) { return nullptr; },
                .longest_reset = 0s,
                .all = all})
        .Read({.id = "GPU-a", .backend = backend, .pci_address = kCard});
  }

  static void ExpectLost(const DeviceCounters& counters) {
    EXPECT_EQ(counters.values, (NumberMap{{"on_bus", 0}}));
    EXPECT_THAT(counters.problem, HasSubstr("fallen off the bus"));
  }

  static void ExpectOnlyAProblem(const DeviceCounters& counters, const std::string& text) {
    EXPECT_THAT(counters.values, IsEmpty());
    EXPECT_THAT(counters.problem, HasSubstr(text));
  }
};

TEST_F(CountersTest, AreReadAndThenNoGpuIsHeldOpen) {
  NvmlSays(
      {{"serial", "165"}, {"ecc_uncorrected", "2"}, {"power_w", "70"}, {"card_pcie_width", "16"}});
  EXPECT_EQ(Read("cuda"), (DeviceCounters{.device = "GPU-a",
                                          .pci_address = kCard,
                                          .serial = "165",
                                          .values = {{"ecc_uncorrected", 2},
                                                     {"max_pcie_width", 16},
                                                     {"on_bus", 1},
                                                     {"pcie_width", 16},
                                                     {"power_w", 70}}}));
  EXPECT_EQ(nvml_.Get<int()>("OpenSessions")(), 0);
}

TEST_F(CountersTest, OneThatFailsIsUnreadableAndOneThatIsNotSupportedIsLeftOut) {
  NvmlSays({{"ecc_uncorrected", "error 999"}, {"ecc_corrected", "error 3"}});
  const DeviceCounters counters = Read("cuda");
  EXPECT_THAT(counters.unreadable, ElementsAre(Pair("ecc_uncorrected", "NVML gives error 999")));
  EXPECT_THAT(counters.values, ElementsAre(Key("on_bus"), Key("pcie_width")));
}

TEST_F(CountersTest, ASumIsUnreadableIfAnyPartIs) {
  NvmlSays({{"field29", "0"}, {"field30", "error 4"}});
  EXPECT_THAT(Read("cuda").unreadable, ElementsAre(Pair("retired_pages", HasSubstr("denies"))));
}

TEST_F(CountersTest, ACardThatRefusesAReadingUntilItIsResetAsksForThatReset) {
  NvmlSays({{"ecc_uncorrected", "error 16"}});
  EXPECT_THAT(Read("cuda").values, Contains(Pair("recovery_action", 1)));
}

TEST_F(CountersTest, ACardIsOffTheBusIfNvmlSaysSoAtAnyPoint) {
  NvmlSays({{"power_w", "error 15"}});
  ExpectLost(Read("cuda"));
  NvmlSays({{"lost", "1"}});
  ExpectLost(Read("cuda"));
}

TEST_F(CountersTest, ACardIsOffTheBusIfItsRegistersReadAsOnesButAVirtualFunctionIsNot) {
  WriteCard({{"config", std::string(64, '\xFF')}});
  for (const char* backend : {"cuda", "hip"}) ExpectLost(Read(backend));
  WriteCard({{"config", std::string(4, '\xFF') + std::string(60, '\x02')}});
  EXPECT_THAT(Read("cuda").values, Contains(Pair("on_bus", 1)));
}

TEST_F(CountersTest, ACardThatHasLeftSysfsIsOffTheBusOnlyWhereSysfsShowsItsDriver) {
  NvmlSays({{"unknown", "1"}});
  ExpectOnlyAProblem(Read("cuda"), "does not list this card");
  ExpectOnlyAProblem(Read("hip"), "amdgpu does not drive");
  Write("bus/pci/drivers", {{"nvidia/bind", ""}, {"amdgpu/bind", ""}});
  for (const char* backend : {"cuda", "hip"}) ExpectLost(Read(backend));
}

TEST_F(CountersTest, ALibraryThatIsAbsentOrDoesNotStartBlamesNoCard) {
  WriteFile(root_.File("init"), "error 18");
  ExpectOnlyAProblem(Read("cuda"), "different versions; reboot");
  WriteFile(root_.File("init"), "error 15");
  ExpectOnlyAProblem(Read("cuda"), "error 15");
  nvml_ = SharedLibrary({"absent.so"});
  ExpectOnlyAProblem(Read("cuda"), "libnvidia-ml.so.1 does not load");
}

TEST_F(CountersTest, AmdsCardsNeedNoLibraryAndOnlyAFullReadingMissesIt) {
  WriteCard({{"hwmon/hwmon0/power1_average", "90000000"}, {"pcie_replay_count/folder", ""}});
  const DeviceCounters counters = Read("hip");
  EXPECT_EQ(counters.values, (NumberMap{{"on_bus", 1}, {"power_w", 90}}));
  EXPECT_THAT(counters.unreadable, ElementsAre(Pair("pcie_replays", HasSubstr("Is a directory"))));
  EXPECT_THAT(Read("hip", /*all=*/true).unreadable,
              Contains(Pair("link", HasSubstr("amd-smi-lib"))));
}

TEST_F(CountersTest, APortHasItsStateRateAndErrorsAndOneWithoutALinkHasNoRate) {
  Write("class/infiniband/mlx5_0/ports/1", {{"state", "4: ACTIVE\n"},
                                            {"phys_state", "5: LinkUp\n"},
                                            {"rate", "400 Gb/sec (4X NDR)\n"},
                                            {"counters/symbol_error", "12\n"},
                                            {"counters/link_downed", "N/A (no PMA)\n"},
                                            {"counters/port_rcv_errors", "?\n"}});
  std::filesystem::create_symlink("../../0000:1a:00.0", sysfs_ + "/class/infiniband/mlx5_0/device");
  Write("class/infiniband/mlx5_1/ports/1",
        {{"state", "1: DOWN\n"}, {"phys_state", "2: Polling\n"}, {"rate", "10 Gb/sec (4X SDR)\n"}});
  Write("class/infiniband/mlx5_2", {{"ports/1/state", "1: DOWN\n"}, {"device/physfn/class", ""}});

  const std::vector<DeviceCounters> ports = ReadPorts(sysfs_);
  ASSERT_THAT(ports, SizeIs(2));
  EXPECT_EQ(ports[0].device, "mlx5_0:1");
  EXPECT_TRUE(ports[0].is_port);
  EXPECT_EQ(ports[0].pci_address, "0000:1a:00.0");
  EXPECT_EQ(ports[0].values, (NumberMap{{"port_active", 1},
                                        {"port_disabled", 0},
                                        {"port_link_up", 1},
                                        {"port_rate_gbps", 400},
                                        {"symbol_errors", 12}}));
  EXPECT_THAT(ports[0].unreadable, ElementsAre(Key("receive_errors")));
  EXPECT_EQ(ports[1].values,
            (NumberMap{{"port_active", 0}, {"port_disabled", 0}, {"port_link_up", 0}}));
}

}  // namespace
}  // namespace benchwatch::worker::counters_test
