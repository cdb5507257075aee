// Machines made from one recorded run of `benchwatch qualify` on a healthy H100.

#include <string>
#include <vector>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/os/files.h"
#include "core/qualify/judge.h"
#include "core/report/verdict/verdict_report.h"
#include "tests/support/samples.h"

namespace benchwatch::recorded_card_test {
namespace {

class RecordedCards : public testing::Test {
 protected:
  // The cards are GPU-0, GPU-1 and so on. GPU-0 is the one that the other functions change.
  void Install(int cards) {
    results_.clear();
    for (int card = 0; card < cards; ++card) {
      for (Measurement result : recorded_) {
        result.key.device = "GPU-" + std::to_string(card);
        results_.push_back(result);
      }
    }
  }

  // An empty `benchmark` stands for all.
  void Report(const NumberMap& readings, const std::string& benchmark = "") {
    for (Measurement& result : std::span(results_).first(recorded_.size())) {
      if (!benchmark.empty() && result.key.benchmark != benchmark) continue;
      for (const auto& [name, value] : readings) result.telemetry[name] = value;
    }
  }

  void SlowDown(const std::string& benchmark, double factor) {
    for (Measurement& result : std::span(results_).first(recorded_.size())) {
      if (result.key.benchmark != benchmark) continue;
      for (double& sample : result.samples) {
        sample *= result.better == Better::kLower ? factor : 1 / factor;
      }
    }
  }

  [[nodiscard]] HostVerdict Host() const { return Qualify(results_, {}).at(0); }

  // "fail: REASON; REASON", for GPU-0. The others must pass without a remark.
  [[nodiscard]] std::string Outcome() const {
    const HostVerdict host = Host();
    for (const DeviceVerdict& other : std::span(host.devices).subspan(1)) {
      EXPECT_THAT(other.reasons, IsEmpty());
    }
    const DeviceVerdict& first = host.devices.at(0);
    return std::string(ToString(first.verdict)) + ": " + Join(first.reasons, "; ");
  }

  std::vector<Measurement> recorded_ =
      Parsed(ReadTextFile(TestFile("fixtures/qualify_h100.jsonl")));
  std::vector<Measurement> results_;
};

TEST_F(RecordedCards, ALoneCardPassesAndItsCopiesAreShownBesideItsSpecification) {
  Install(1);
  EXPECT_EQ(Outcome(), "pass: ");
  const std::vector<CheckVerdict> checks = Host().devices.at(0).checks;
  EXPECT_EQ(checks.at(0).compared, "73% of the 63.04 GB/s that its PCIe link can carry");
  EXPECT_EQ(checks.at(2).compared, "89% of its memory's peak of 3352 GB/s");
}

TEST_F(RecordedCards, AnyLinkBelowItsSlotsFailsUnlessCopiesTakeAnotherPath) {
  for (const NumberMap& link :
       {NumberMap{{"pcie_generation", 3}}, NumberMap{{"pcie_generation", 1}},
        NumberMap{{"pcie_width", 8}}, NumberMap{{"pcie_width", 1}}}) {
    Install(4);
    Report(link);
    EXPECT_THAT(Outcome(), StartsWith("fail: its PCIe link runs at"));
  }
  SlowDown("transfer", 0.15);
  EXPECT_EQ(Host().devices.at(0).verdict, Verdict::kPass);
}

TEST_F(RecordedCards, SignsOfPoorHealthAreNotOverlooked) {
  struct Case {
    NumberMap readings;
    std::string benchmark;
    std::string outcome;
  };
  for (const auto& [readings, benchmark, outcome] : std::vector<Case>{
           {{{"throttle_reasons", 8}}, "", "fail: its hardware cut its clocks"},
           {{{"throttle_reasons", 8}}, "memory", "pass: its hardware cut its clocks"},
           {{{"temperature_c", 90}}, "sustained", "fail: it reached 90 °C, and slows down at 89"},
           {{{"temperature_c", 86}}, "sustained", "pass: it reached 86 °C"},
           {{{"ecc_corrected_added", 900}}, "memory", "unknown: ECC had to correct 900 errors"},
           {{{"xid_events", 1}, {"last_xid", 109}}, "gemm", "fail: its driver reported Xid 109"},
           {{{"xid_events", 1}, {"last_xid", 13}}, "gemm", "unknown: its driver reported Xid 13"},
           {{{"xid_events", 1}}, "gemm", "unknown: its driver reported an Xid"}}) {
    Install(2);
    Report(readings, benchmark);
    EXPECT_THAT(Outcome(), StartsWith(outcome));
  }
}

TEST_F(RecordedCards, ASmallLossFailsAmongManyCardsAndIsARemarkAmongTwo) {
  for (const char* benchmark : {"gemm", "memory", "units"}) {
    Install(8);
    SlowDown(benchmark, 1.015);
    EXPECT_THAT(Outcome(), StartsWith("fail"));
    Install(2);
    SlowDown(benchmark, 1.08);
    EXPECT_THAT(Outcome(), AllOf(StartsWith("pass"), HasSubstr("may differ that much")));
  }
}

TEST_F(RecordedCards, TheReportSaysWhenComputeSpeedHadNothingToBeComparedWith) {
  Install(1);
  EXPECT_THAT(Join(Host().notes, " "), HasSubstr("The compute speed of GPU-0 was not judged"));
  Install(2);
  EXPECT_THAT(Join(Host().notes, " "), Not(HasSubstr("compute speed")));
}

TEST_F(RecordedCards, TheFaultyCardComesFirstOnThePageAndManyReasonsAreCutInText) {
  Install(3);
  for (const char* benchmark : {"gemm", "units"}) SlowDown(benchmark, 1.3);
  HostVerdict host = Host();
  std::swap(host.devices.front(), host.devices.back());
  const std::string page = RenderVerdictPage({&host, 1});
  EXPECT_LT(page.find("<h3>GPU-0"), page.find("<h3>GPU-1"));
  EXPECT_THAT(page, HasSubstr("84295148672"));
  EXPECT_THAT(RenderVerdicts({&host, 1}, false), HasSubstr("and 3 more, which --verbose lists"));
  EXPECT_THAT(RenderVerdicts({&host, 1}, true), HasSubstr("units shared-memory quick is 30%"));
}

}  // namespace
}  // namespace benchwatch::recorded_card_test
