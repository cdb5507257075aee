#include "worker/telemetry/amdgpu.h"

#include <cstring>

#include "core/model/hardware/throttling.h"
#include "tests/worker/scripted_machine.h"

namespace benchwatch::worker::amdgpu_test {
namespace {

using testing::Contains;
using testing::IsSupersetOf;
using testing::Key;
using testing::Pair;

// The file gpu_metrics, in which every field is absent until it is set.
class Table {
 public:
  explicit Table(char revision) { bytes_.replace(2, 2, {1, revision}); }

  template <typename Number>
  Table& Set(std::size_t offset, std::initializer_list<Number> numbers) {
    std::memcpy(&bytes_[offset], numbers.begin(), numbers.size() * sizeof(Number));
    return *this;
  }

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_ = std::string(2208, '\xFF');
};

class AmdgpuTest : public ScriptedMachine {
 protected:
  AmdgpuTest() {
    WriteCard({{"pp_dpm_sclk", "0: 500Mhz \n1: 1400Mhz *\n2: 2100Mhz \n"},
               {"pp_dpm_mclk", "0: 900Mhz\n1: 1300Mhz *\n"},
               {"gpu_busy_percent", "97\n"},
               {"serial_number", "692251001124\n"},
               {"vbios_version", "113-M3\n"},
               {"hwmon/hwmon4/temp2_input", "70000\n"},
               {"hwmon/hwmon4/temp2_crit", "100000\n"},
               {"hwmon/hwmon4/temp2_emergency", "110000\n"},
               {"hwmon/hwmon4/temp3_input", "80000\n"},
               {"hwmon/hwmon4/temp3_crit", "105000\n"},
               {"hwmon/hwmon4/power1_input", "742500000\n"},
               {"hwmon/hwmon4/power1_cap", "750000000\n"}});
  }

  // With the stand-in for that release of AMD SMI, or else with no library.
  std::unique_ptr<CardSensors> Open(const std::string& release = "absent") {
    return OpenAmdgpu(kCard, sysfs_, [this, release](const std::string& address) {
      ++libraries_opened_;
      return OpenAmdSmi(SharedLibrary({StandIn("libvendor_" + release + ".so")}), address);
    });
  }

  // Revision 7, with these counts of all cycles and of those at the power limit and too hot.
  void WriteMi300Table(std::uint32_t cycles, std::uint32_t power, std::uint32_t hot) {
    WriteCard({{"gpu_metrics", Table(7)
                                   .Set<std::uint64_t>(16, {5325, 3 << 16})
                                   .Set<std::uint32_t>(40, {cycles, 0, power, 0, 0, hot})
                                   .Set<std::uint16_t>(68, {16, 320})
                                   .Set<std::uint64_t>(112, {4})
                                   .Set<std::uint16_t>(266, {1, 1, 1, 0, 1, 1, 1})
                                   .bytes()}});
  }

  int libraries_opened_ = 0;
};

TEST_F(AmdgpuTest, AnMi300IsReadWithoutOpeningALibrary) {
  WriteMi300Table(9000, 2000, 500);
  WriteCard(
      {{"ras/umc_err_count", "ue: 1\nce: 7\nde: 0\n"},
       {"ras/aca_xgmi_wafl", "ue: 3\nce: 2\n"},
       {"ras/gpu_vram_bad_pages", "0x01 : 0x1000 : R\n0x02 : 0x1000 : R\n0x03 : 0x1000 : P\n"}});
  Write("class/kfd/kfd/topology/nodes/2", {{"gpu_id", "77"},
                                           {"properties", "location_id 49408\ndomain 0\n"},
                                           {"mem_banks/0/properties", "width 8192\n"}});
  const auto sensors = Open();
  EXPECT_EQ(sensors->ReadLoad(), (NumberMap{{"clock_mhz", 1400},
                                            {"energy_j", 3},
                                            {"memory_clock_mhz", 1300},
                                            {"memory_temperature_c", 80},
                                            {"power_limit_w", 750},
                                            {"power_w", 742.5},
                                            {"temperature_c", 70},
                                            {"temperature_margin_c", 25},
                                            {"throttle_power_s", 2},
                                            {"throttle_thermal_s", 0.5},
                                            {"utilisation_percent", 97}}));
  EXPECT_EQ(sensors->ReadHealth(), (NumberMap{{"ecc_corrected", 7},
                                              {"ecc_enabled", 1},
                                              {"ecc_uncorrected", 1},
                                              {"link_errors", 2},
                                              {"link_fault", 1},
                                              {"links_down", 1},
                                              {"links_up", 6},
                                              {"pcie_generation", 5},
                                              {"pcie_replays", 4},
                                              {"pcie_width", 16},
                                              {"retired_pages", 2},
                                              {"retirement_failed", 0},
                                              {"retirement_pending", 1}}));
  EXPECT_EQ(sensors->Limits(), (NumberMap{{"max_clock_mhz", 2100},
                                          {"max_memory_clock_mhz", 1300},
                                          {"max_memory_temperature_c", 105},
                                          {"memory_bus_bits", 8192},
                                          {"memory_peak_bytes_per_s", 5325e9},
                                          {"power_limit_w", 750},
                                          {"shutdown_temperature_c", 110},
                                          {"slowdown_temperature_c", 100}}));
  EXPECT_EQ(sensors->Serial(), "692251001124");
  EXPECT_EQ(libraries_opened_, 0);
}

TEST_F(AmdgpuTest, AnMi300sThrottleReasonsAreThoseOfATenthOfTheCyclesSinceTheLastReading) {
  WriteMi300Table(9000, 2000, 500);
  const auto sensors = Open();
  sensors->ReadLoad();
  WriteMi300Table(10'000, 2900, 510);
  EXPECT_THAT(sensors->ReadLoad(), Contains(Pair("throttle_reasons", kThrottlePowerCap)));
  WriteMi300Table(11'000, 2900, 900);
  EXPECT_THAT(sensors->ReadLoad(), Contains(Pair("throttle_reasons", kThrottleSoftwareThermal)));
}

TEST_F(AmdgpuTest, ACoolCardIsNotBelievedWhenItBlamesItsHotSpot) {
  WriteCard({{"gpu_metrics", Table(3).Set<std::uint64_t>(112, {1ULL << 36U | 1U}).bytes()}});
  EXPECT_THAT(Open()->ReadLoad(), Contains(Pair("throttle_reasons", kThrottlePowerCap)));
  WriteCard({{"hwmon/hwmon4/temp2_input", "99000\n"}});
  EXPECT_THAT(Open()->ReadLoad(),
              Contains(Pair("throttle_reasons", kThrottlePowerCap | kThrottleSoftwareThermal)));
}

TEST_F(AmdgpuTest, TheLinkIsFoundInEveryRevisionOfTheTableAndWithoutOne) {
  WriteCard({{"pp_dpm_pcie", "0: 2.5GT/s, x1 80Mhz\n1: 8.0GT/s, x4 308Mhz *\n"}});
  EXPECT_EQ(Open()->ReadHealth(), (NumberMap{{"pcie_generation", 3}, {"pcie_width", 4}}));
  for (const auto& [revision, offset] :
       {std::pair{1, 74}, {3, 74}, {4, 48}, {5, 112}, {6, 60}, {8, 68}}) {
    WriteCard({{"gpu_metrics",
                Table(static_cast<char>(revision)).Set<std::uint16_t>(offset, {8, 160}).bytes()}});
    EXPECT_EQ(Open()->ReadHealth(), (NumberMap{{"pcie_generation", 4}, {"pcie_width", 8}}))
        << revision;
  }
}

TEST_F(AmdgpuTest, ATableOfAnUnknownRevisionIsLeftToAmdSmiInEitherOfItsLayouts) {
  WriteCard({{"gpu_metrics", Table(9).bytes()}});
  for (const char* release : {"older", "newer"}) {
    const auto sensors = Open(release);
    EXPECT_EQ(sensors->ReadHealth(), (NumberMap{{"links_down", 1},
                                                {"links_up", 2},
                                                {"pcie_generation", 5},
                                                {"pcie_replays", 9},
                                                {"pcie_width", 16}}));
    EXPECT_THAT(sensors->ReadLoad(), Contains(Pair("throttle_power_s", 4)));
  }
  Readings readings;
  Open()->AddHealth(readings);
  EXPECT_THAT(readings.unreadable, ElementsAre(Pair("pcie_width", HasSubstr("amd-smi-lib"))));
}

TEST_F(AmdgpuTest, AmdSmiGivesAResultsTelemetryAndSysfsFillsItsGaps) {
  WriteMi300Table(9000, 0, 0);
  Write("module/amdgpu", {{"version", "6.12.12\n"}});
  WriteCard({{"current_compute_partition", "CPX\n"}, {"current_memory_partition", "NPS4\n"}});
  const auto sensors = Open("newer");
  EXPECT_EQ(sensors->Read(), (NumberMap{{"clock_mhz", 1700},
                                        {"ecc_corrected", 7},
                                        {"ecc_uncorrected", 0},
                                        {"memory_clock_mhz", 1300},
                                        {"pcie_generation", 5},
                                        {"pcie_width", 16},
                                        {"power_w", 743},
                                        {"temperature_c", 58}}));
  EXPECT_EQ(sensors->Environment(), (TextMap{{"driver", "6.12.12"},
                                             {"partition", "CPX NPS4"},
                                             {"power_limit_w", "750"},
                                             {"vbios", "113-M3"}}));
  EXPECT_EQ(sensors->LinkTo("0000:03:00.0"), "xgmi, 1 hops");
  EXPECT_EQ(sensors->LinkTo(kCard), "same card");
  EXPECT_EQ(libraries_opened_, 1);
}

TEST_F(AmdgpuTest, ACountThatTheDriverWithholdsIsUnreadableAndNotZero) {
  WriteCard({{"ras/umc_err_count", "Query currently inaccessible\n"}});
  Readings readings;
  Open()->AddHealth(readings);
  EXPECT_THAT(readings.values, IsEmpty());
  EXPECT_THAT(readings.unreadable, ElementsAre(Key("ecc_uncorrected")));
}

TEST_F(AmdgpuTest, ASleepingCardIsNotWoken) {
  WriteCard({{"power/runtime_status", "suspended\n"}});
  EXPECT_EQ(Open()->ReadLoad(), (NumberMap{{"utilisation_percent", 0}}));
}

TEST_F(AmdgpuTest, TheSlotIsThePortAboveTheCardsOwnSwitch) {
  const auto link = [](const char* vendor, const char* width) {
    return TextMap{{"vendor", vendor}, {"max_link_width", width}};
  };
  Write("devices/slot", link("0x8086", "8"));
  Write("devices/slot/upper", link("0x1002", "16"));
  Write("devices/slot/upper/lower", link("0x1002", "16"));
  const std::string card = sysfs_ + "/bus/pci/devices/" + kCard;
  std::filesystem::rename(card, sysfs_ + "/devices/slot/upper/lower/card");
  std::filesystem::create_symlink(sysfs_ + "/devices/slot/upper/lower/card", card);
  EXPECT_THAT(Open()->Limits(),
              IsSupersetOf(NumberMap{{"card_pcie_width", 16}, {"max_pcie_width", 8}}));
}

}  // namespace
}  // namespace benchwatch::worker::amdgpu_test
