#include "worker/telemetry/gpu_recorder.h"

#include "core/analysis/incidents/differences.h"
#include "core/analysis/incidents/peers.h"
#include "core/model/diagnosis.h"
#include "tests/support/helpers.h"
#include "tests/support/simulated_devices.h"

namespace benchwatch::worker::gpu_recorder_test {
namespace {

using testing::Contains;
using testing::Key;
using testing::Pair;

struct CardState {
  TextMap environment{{"driver", "580"}, {"power_limit_w", "700"}};
  NumberMap readings{{"clock_mhz", 1980},
                     {"pcie_generation", 5},
                     {"pcie_width", 16},
                     {"throttle_reasons", 0},
                     {"ecc_uncorrected", 0}};
  GpuUse use{.processes = {4711}, .utilisation_percent = 100};
};

class ScriptedSensors final : public Sensors {
 public:
  explicit ScriptedSensors(const CardState& state) : state_(state) {}
  TextMap Environment() override { return state_.environment; }
  NumberMap Read() override { return state_.readings; }

 private:
  const CardState& state_;
};

class GpuRecorderTest : public testing::Test {
 protected:
  GpuRecorderTest() { gpus_.erase(gpus_.begin()); }

  GpuRecorder Open() {
    return {gpus_,
            {.use = [this](const Device& gpu) { return cards_[gpu.id].use; },
             .sensors =
                 [this](const Device& gpu) {
                   return std::make_unique<ScriptedSensors>(cards_[gpu.id]);
                 }}};
  }

  // A result of a default `command` job, with the cards as they are now.
  Measurement Result() {
    GpuRecorder recorder = Open();
    recorder.Sample();
    const GpuRecord record = recorder.RecordFor("cpu");
    Measurement result{.key = {.benchmark = "train", .device = "cpu"},
                       .environment = record.environment,
                       .telemetry = record.telemetry};
    result.environment["cpu"] = "EPYC";
    return result;
  }

  // What an incident would say had changed, after `change` has been made to the third card.
  std::vector<std::string> EvidenceOf(const std::function<void(CardState&)>& change) {
    cards_.clear();
    const std::vector<PlacedRun> good{{.measurement = Result()}};
    change(cards_["GPU-c"]);
    const std::vector<PlacedRun> bad{{.measurement = Result()}};
    std::vector<std::string> evidence;
    for (const Difference& difference : FindDifferences(good, bad))
      evidence.push_back(Describe(difference, /*of_peers=*/false));
    return evidence;
  }

  static void Idle(CardState& card) {
    card.use = {};
    card.readings["clock_mhz"] = 345;
    card.readings["pcie_generation"] = 1;
  }

  std::vector<Device> gpus_ = SimulatedDevices();
  std::map<std::string, CardState> cards_;
};

TEST_F(GpuRecorderTest, AChangeInAnyOneCardIsEvidence) {
  EXPECT_THAT(EvidenceOf([](CardState& card) { card.readings["pcie_width"] = 8; }),
              ElementsAre("the PCIe link is x8, was x16"));
  EXPECT_THAT(EvidenceOf([](CardState& card) { card.environment["power_limit_w"] = "500"; }),
              ElementsAre("the power limit is 700, 700, 500, 700 W, was 700 W"));
  EXPECT_THAT(EvidenceOf([](CardState& card) { card.readings["throttle_reasons"] = 0x40; }),
              ElementsAre("throttling is on for heat (hardware), was off"));
  EXPECT_THAT(EvidenceOf([](CardState& card) { card.readings["clock_mhz"] = 1400; }),
              ElementsAre("the clock is 1400 MHz, was 1980 MHz"));
  EXPECT_THAT(EvidenceOf([](CardState& card) { card.readings["ecc_uncorrected"] = 2; }),
              ElementsAre("the count of uncorrected memory errors is 2, was 0"));
}

TEST_F(GpuRecorderTest, AnIdleCardIsRecordedButItsLowClocksAreNoEvidence) {
  EXPECT_THAT(EvidenceOf(Idle), IsEmpty());
  EXPECT_THAT(Result().telemetry, Contains(Pair("gpu2.clock_mhz", 345)));
  gpus_ = {gpus_[2]};
  EXPECT_THAT(Result().telemetry,
              AllOf(Contains(Pair("gpu0.clock_mhz", 345)), Contains(Pair("pcie_width", 16)),
                    Not(Contains(Key("pcie_generation")))));
}

TEST_F(GpuRecorderTest, OnlyTheSamplesUnderLoadCountAndAMomentsThrottlingDoesNot) {
  gpus_.resize(1);
  GpuRecorder recorder = Open();
  CardState& card = cards_["GPU-a"];
  for (const char phase : std::string("iiiiwtwiiii")) {
    card = {};
    if (phase == 'i') Idle(card);
    if (phase == 't') card.readings["throttle_reasons"] = 4;
    recorder.Sample();
  }
  EXPECT_EQ(recorder.RecordFor("cpu").telemetry, CardState().readings);
}

TEST_F(GpuRecorderTest, AResultThatNamesOneCardGetsOnlyThatCardsFacts) {
  cards_["GPU-b"].readings["pcie_width"] = 8;
  GpuRecorder recorder = Open();
  recorder.Sample();
  EXPECT_EQ(recorder.RecordFor("GPU-a").telemetry, CardState().readings);
  EXPECT_EQ(recorder.RecordFor("GPU-a").environment.at("gpu"), "Simulated GPU");
}

TEST_F(GpuRecorderTest, HostsArePeersOnlyIfTheirGpusAreAlike) {
  const auto group = [this] { return PeerGroupOf({.key = Result().key}, Result()); };
  const std::string four_alike = group();
  std::ranges::reverse(gpus_);
  EXPECT_EQ(group(), four_alike);
  gpus_[0].model = "Other GPU";
  EXPECT_EQ(ModelOf(Result()), "1 x Other GPU, 3 x Simulated GPU");
  EXPECT_NE(group(), four_alike);
  gpus_.erase(gpus_.begin());
  EXPECT_NE(group(), four_alike);
  gpus_.clear();
  EXPECT_EQ(ModelOf(Result()), "EPYC");
}

}  // namespace
}  // namespace benchwatch::worker::gpu_recorder_test
