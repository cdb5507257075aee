#include <array>
#include <stdexcept>

#include "core/os/cpus.h"
#include "tests/gpu/gpu_fixture.h"

namespace benchwatch::jobs::units::units_test {
namespace {

class Units : public GpuTest {
 protected:
  // After each run of `work`, changes what the sixth unit has reported. Returns that work's result.
  Measurement Tampered(Work work, const std::function<void(UnitRecord&, int run)>& change) {
    int runs = 0;
    tampering_.units = [&](Queue& queue, const auto& proper, const RunOnUnits& run) {
      proper();
      if (run.work != work) return;
      std::vector<UnitRecord> records(kUnitIds);
      queue.CopyNow(records.data(), run.records, kUnitIds * sizeof(UnitRecord));
      int reached = 0;
      for (UnitRecord& record : records) {
        if (record.state != UnitState::kNotReached && reached++ == 5) change(record, runs);
      }
      ++runs;
      queue.CopyNow(run.records, records.data(), kUnitIds * sizeof(UnitRecord));
    };
    const std::vector<Measurement> results = Measured(gpu(), "units", {});
    const Measurement& tampered = results.at(static_cast<std::size_t>(work));
    for (const Measurement& result : results) {
      if (&result == &tampered) continue;
      EXPECT_NE(result.outcome, Outcome::kWrong) << result.detail;
    }
    return tampered;
  }

  // AMD numbers its units with gaps, which differ from card to card.
  [[nodiscard]] std::string Sixth() const { return gpu().backend == "hip" ? ")" : "SM 5"; }

  static constexpr std::array kWorks{Work::kInteger, Work::kF32, Work::kF64, Work::kMatrix,
                                     Work::kSharedMemory};
};
INSTANTIATE_TEST_SUITE_P(Gpu, Units, testing::Values("Simulated", "Real"),
                         [](const auto& test) { return test.param; });

TEST_P(Units, EveryUnitOfAGpuAndEveryCpuIsReachedAndRight) {
  for (const Device& device : {gpu(), cpu()}) {
    const auto count = device.is_gpu() ? device.compute_units : std::ssize(AllowedCpus());
    const std::vector<Measurement> results = Measured(device, "units", {});
    ASSERT_THAT(results, testing::SizeIs(5));
    for (const Measurement& result : results) {
      if (result.outcome == Outcome::kSkipped && is_real() && device.is_gpu()) {
        EXPECT_EQ(result.key.params.at("work"), "matrix");
        continue;
      }
      EXPECT_EQ(result.outcome, Outcome::kOk) << result.detail;
      EXPECT_EQ(result.telemetry.at("units_reached"), count);
      EXPECT_THAT(result.samples,
                  testing::AllOf(testing::SizeIs(8), testing::Each(testing::Gt(0))));
    }
  }
}

TEST_P(Units, OneWrongBitOfOneUnitInOneRunIsNamed) {
  for (const Work work : kWorks) {
    const Measurement result = Tampered(work, [](UnitRecord& record, int run) {
      if (run == 4) record.checksum ^= 1;
    });
    if (result.outcome == Outcome::kSkipped && work == Work::kMatrix && is_real()) continue;
    ExpectWrong(result, Sixth() + " computed a wrong checksum in 1 of ");
    EXPECT_EQ(result.telemetry.at("wrong_units"), 1);
  }
}

TEST_P(Units, OneUnitThatIsTwoPercentSlowIsNamed) {
  for (const Work work : kWorks) {
    const Measurement result = Tampered(
        work, [](UnitRecord& record, int /*run*/) { record.cycles += record.cycles / 50; });
    if (result.outcome == Outcome::kSkipped && work == Work::kMatrix && is_real()) continue;
    ExpectWrong(result, Sixth() + " is ");
    EXPECT_EQ(result.telemetry.at("slow_units"), 1);
    EXPECT_NEAR(result.telemetry.at("slowest_unit_percent"), 2, 0.3);
  }
}

TEST_P(Units, AUnitThatIsSlowOnlyForAWhileIsNotAccused) {
  const Measurement result = Tampered(Work::kF32, [](UnitRecord& record, int run) {
    if (run < 20) record.cycles *= 2;
  });
  EXPECT_EQ(result.outcome, Outcome::kOk) << result.detail;
}

TEST_P(Units, AUnitThatWasNotReachedIsSaidSo) {
  const Measurement never = Tampered(Work::kF64, [](UnitRecord& record, int) { record = {}; });
  EXPECT_THAT(never.detail, HasSubstr(std::to_string(gpu().compute_units - 1) + " of "));
  EXPECT_EQ(never.telemetry.at("units_reached"), gpu().compute_units - 1);
  const Measurement late = Tampered(Work::kF64, [](UnitRecord& record, int run) {
    if (run < 15) record = {};
  });
  EXPECT_EQ(late.detail, "");
}

TEST_P(Units, UnitsThatAllAgreeOnAWrongAnswerAreWrong) {
  tampering_.units = [](Queue& queue, const auto& /*proper*/, RunOnUnits run) {
    ++run.seed;
    queue.Launch(run);
  };
  const Measurement result = Measured(gpu(), "units", {}).at(0);
  ExpectWrong(result, "where the reference has 0x");
  EXPECT_EQ(result.telemetry.at("wrong_units"), gpu().compute_units);
}

TEST_P(Units, ACardWithoutMatrixUnitsSkipsOnlyThatWork) {
  tampering_.units = [](Queue& queue, const auto& proper, const RunOnUnits& run) {
    if (run.work != Work::kMatrix) return proper();
    const UnitRecord cannot{0, 100, UnitState::kCannotDoWork};
    queue.CopyNow(run.records, &cannot, sizeof(cannot));
  };
  for (const Measurement& result : Measured(gpu(), "units", {})) {
    const bool is_matrix = result.key.params.at("work") == "matrix";
    EXPECT_EQ(result.outcome, is_matrix ? Outcome::kSkipped : Outcome::kOk);
    EXPECT_THAT(result.detail, HasSubstr(is_matrix ? "has no matrix units" : ""));
  }
}

TEST_P(Units, AWrongUnitIsReportedThoughTheGpuThenFails) {
  const Measurement result = Tampered(Work::kF32, [](UnitRecord& record, int run) {
    if (run == 2) record.checksum ^= 1;
    if (run == 3) throw std::runtime_error("it fell off the bus");
  });
  ExpectWrong(result, Sixth() + " computed a wrong checksum");
  ExpectWrong(result, "; then it failed: it fell off the bus");
}

}  // namespace
}  // namespace benchwatch::jobs::units::units_test
