#include "tests/worker/scripted_machine.h"
#include "worker/telemetry/nvml.h"

namespace benchwatch::worker::nvml_sensors_test {
namespace {

using testing::IsSupersetOf;

class NvmlSensorsTest : public ScriptedMachine {
 protected:
  std::unique_ptr<CardSensors> Open() { return OpenNvml(nvml_, kCard, sysfs_); }

  // Puts a card of PCIe 5 x16 below a port.
  void Plug(const TextMap& port, const std::string& present_width) {
    Write("devices/port", port);
    Write("devices/port/card", {{"max_link_speed", "32.0 GT/s PCIe"},
                                {"max_link_width", "16"},
                                {"current_link_speed", "2.5 GT/s PCIe"},
                                {"current_link_width", present_width}});
    std::filesystem::create_directories(sysfs_ + "/bus/pci/devices");
    std::filesystem::create_symlink(sysfs_ + "/devices/port/card",
                                    sysfs_ + "/bus/pci/devices/" + kCard);
  }
};

TEST_F(NvmlSensorsTest, GiveTheLoadInOurUnits) {
  NvmlSays({{"clock_mhz", "1410"},
            {"power_w", "698.5"},
            {"power_limit_w", "700"},
            {"energy_j", "123456.5"},
            {"utilisation_percent", "99"},
            {"temperature_margin_c", "-3"},
            {"field82", "71"},
            {"field74", "2500000000"},
            {"field269", "1000000000"},
            {"field270", "500000000"},
            {"field271", "0"}});
  EXPECT_EQ(Open()->ReadLoad(), (NumberMap{{"clock_mhz", 1410},
                                           {"energy_j", 123456.5},
                                           {"memory_temperature_c", 71},
                                           {"power_limit_w", 700},
                                           {"power_w", 698.5},
                                           {"temperature_margin_c", -3},
                                           {"throttle_brake_s", 0},
                                           {"throttle_power_s", 2.5},
                                           {"throttle_thermal_s", 1.5},
                                           {"utilisation_percent", 99}}));
}

TEST_F(NvmlSensorsTest, LeaveOutAMemoryTemperatureOfZero) {
  NvmlSays({{"field82", "0"}});
  EXPECT_THAT(Open()->ReadLoad(), IsEmpty());
}

TEST_F(NvmlSensorsTest, GiveTheStateOfTheMemory) {
  NvmlSays({{"field1", "1"},
            {"remapped_rows_uncorrected", "2"},
            {"remap_pending", "1"},
            {"field29", "3"},
            {"field30", "4"},
            {"field31", "0"},
            {"field230", "1"},
            {"pcie_replays", "2"}});
  EXPECT_EQ(Open()->ReadHealth(), (NumberMap{{"ecc_enabled", 1},
                                             {"pcie_replays", 2},
                                             {"pcie_width", 16},
                                             {"recovery_action", 1},
                                             {"remap_failed", 0},
                                             {"remap_pending", 1},
                                             {"remapped_rows_corrected", 0},
                                             {"remapped_rows_uncorrected", 2},
                                             {"retired_pages", 7},
                                             {"retirement_pending", 0}}));
}

TEST_F(NvmlSensorsTest, CountSleepingLinksAsUpAndSumTheErrorsOfThoseThatAreUp) {
  NvmlSays({{"field91", "4"},
            {"field165", "1 2 0 1"},
            {"field161", "1 0 100 0"},
            {"field163", "0 2 100 4"},
            {"field162", "0 0 100 1"}});
  EXPECT_THAT(Open()->ReadHealth(),
              IsSupersetOf(NumberMap{
                  {"links_up", 3}, {"links_down", 1}, {"link_errors", 7}, {"link_recoveries", 1}}));
}

TEST_F(NvmlSensorsTest, ReadBlackwellsOwnLinkCounters) {
  NvmlSays({{"field91", "2"}, {"field165", "1 1"}, {"field208", "5 6"}, {"field215", "0 2"}});
  EXPECT_THAT(Open()->ReadHealth(),
              IsSupersetOf(NumberMap{{"link_errors", 11}, {"link_recoveries", 2}}));
}

TEST_F(NvmlSensorsTest, SayNothingOfTheLinksOfACardWithoutABridge) {
  NvmlSays({{"field91", "2"}, {"field165", "0 0"}});
  EXPECT_EQ(Open()->ReadHealth(), (NumberMap{{"pcie_width", 16}}));
}

// These are the figures of an H100.
TEST_F(NvmlSensorsTest, WorkOutThePeakBandwidthAndThresholdsThatAreGivenAsMargins) {
  NvmlSays({{"max_memory_clock_mhz", "2619"},
            {"memory_bus_bits", "5120"},
            {"temperature_c", "36"},
            {"temperature_margin_c", "51"},
            {"field193", "-8"},
            {"field194", "-2"}});
  EXPECT_THAT(Open()->Limits(), IsSupersetOf(NumberMap{{"memory_peak_bytes_per_s", 3352.32e9},
                                                       {"slowdown_temperature_c", 89},
                                                       {"shutdown_temperature_c", 95}}));
}

TEST_F(NvmlSensorsTest, ExpectNoMoreOfTheLinkThanTheSlotCanDo) {
  NvmlSays({{"max_pcie_generation", "5"}});
  Plug({{"max_link_speed", "16.0 GT/s PCIe"}, {"max_link_width", "8"}}, "8");
  EXPECT_EQ(Open()->Limits(), (NumberMap{{"card_pcie_generation", 5},
                                         {"card_pcie_width", 16},
                                         {"max_pcie_generation", 4},
                                         {"max_pcie_width", 8},
                                         {"slot_pcie_generation", 4},
                                         {"slot_pcie_width", 8}}));
}

TEST_F(NvmlSensorsTest, DisbelieveAVirtualSlotThatIsNarrowerThanTheLink) {
  Plug({{"max_link_speed", "Unknown"}, {"max_link_width", "1"}}, "16");
  EXPECT_EQ(Open()->Limits(), (NumberMap{{"card_pcie_generation", 5},
                                         {"card_pcie_width", 16},
                                         {"max_pcie_generation", 5},
                                         {"max_pcie_width", 16}}));
}

TEST_F(NvmlSensorsTest, GiveASerialNumberUnlessItIsZeros) {
  NvmlSays({{"serial", "1650324000001"}});
  EXPECT_EQ(Open()->Serial(), "1650324000001");
  NvmlSays({{"serial", "0000000000000"}});
  EXPECT_EQ(Open()->Serial(), "");
}

}  // namespace
}  // namespace benchwatch::worker::nvml_sensors_test
