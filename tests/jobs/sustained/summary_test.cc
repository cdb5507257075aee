#include "jobs/sustained/run/summary.h"

#include <functional>

#include "core/model/hardware/limiter.h"
#include "core/model/hardware/throttling.h"
#include "tests/support/helpers.h"

namespace benchwatch::jobs::sustained::summary_test {
namespace {

using testing::DoubleNear;
using testing::Each;

// Ten seconds of a GPU that is fast in its first second, and then steady at 700 TFLOP/s.
LoadRecord Load(const std::function<NumberMap(double time)>& read, double loss_each_second = 0) {
  LoadRecord record{.seconds = 10,
                    .limits = {{"power_limit_w", 700}, {"slowdown_temperature_c", 89}}};
  std::vector<Batch>& batches = record.threads.emplace_back();
  for (int i = 0; i < 100; ++i) {
    const double time = i / 10.0;
    const double rate = (i < 10 ? 800e12 : 700e12) * (1 - loss_each_second * time);
    batches.push_back({time, time + 0.1, 0.1, 0.1 * rate});
    record.readings.push_back({time + 0.05, read(time)});
  }
  return record;
}

std::vector<Measurement> ResultsOf(const LoadRecord& record) {
  std::vector<Measurement> results(2);
  Summarize(record, results);
  return results;
}

std::optional<Limiter> LimiterWith(const std::function<NumberMap(double time)>& read) {
  return LimiterOf(ResultsOf(Load(read)).front().telemetry);
}

std::optional<Limiter> LimiterWithReasons(unsigned bits, double from_time = 0) {
  return LimiterWith([=](double time) {
    return NumberMap{{"throttle_reasons", time >= from_time ? bits : kThrottlePowerCap}};
  });
}

NumberMap Healthy(double time) {
  return {{"power_w", time < 1 ? 300 : 693},
          {"clock_mhz", time < 1 ? 1980 : 1440},
          {"temperature_c", time < 9 ? 60 : 63},
          {"memory_temperature_c", 55},
          {"throttle_reasons", kThrottlePowerCap}};
}

TEST(SustainedSummary, SamplesLeaveOutTheStartAndAnOrdinaryPowerCapIsCalledNormal) {
  const std::vector<Measurement> results = ResultsOf(Load(Healthy));
  EXPECT_THAT(results[0].samples, AllOf(SizeIs(5), Each(DoubleNear(700, 1e-6))));
  EXPECT_THAT(results[1].samples, AllOf(SizeIs(5), Each(DoubleNear(0.99, 1e-6))));
  EXPECT_EQ(results[0].detail,
            "the power limit held it back, as is normal: 693 W of 700 W, 1440 MHz, 63 °C, 55 °C in "
            "the memory");
  EXPECT_EQ(results[1].telemetry.at("power_cap_percent"), 100);
}

TEST(SustainedSummary, HeatAndTheSupplyAreToldFromThePowerLimitAndFromNeither) {
  EXPECT_EQ(LimiterWithReasons(0), Limiter::kNeither);
  EXPECT_EQ(LimiterWithReasons(kThrottlePowerCap | kThrottleSoftwareThermal, 8), Limiter::kHeat);
  EXPECT_EQ(LimiterWithReasons(kThrottleHardware | kThrottleHardwareThermal), Limiter::kHeat);
  EXPECT_EQ(LimiterWithReasons(kThrottleHardware | kThrottlePowerBrake), Limiter::kPowerSupply);
  EXPECT_EQ(LimiterWithReasons(kThrottleHardware), Limiter::kPowerSupply);
}

TEST(SustainedSummary, AStrayThermalReadingIsNotHeat) {
  EXPECT_EQ(LimiterWithReasons(kThrottleSoftwareThermal, 9.85), Limiter::kPowerLimit);
}

TEST(SustainedSummary, WithoutReasonsItGoesByPowerAndTemperatureOrDoesNotSay) {
  const auto with = [](const NumberMap& values) {
    return LimiterWith([&values](double /*time*/) { return values; });
  };
  EXPECT_EQ(with({{"power_w", 690}, {"temperature_c", 70}}), Limiter::kPowerLimit);
  EXPECT_EQ(with({{"power_w", 500}, {"temperature_c", 88}}), Limiter::kHeat);
  EXPECT_EQ(with({{"power_w", 500}, {"temperature_c", 70}}), Limiter::kNeither);
  EXPECT_EQ(with({{"power_w", 500}}), std::nullopt);
}

TEST(SustainedSummary, EnergyIsSkippedWithoutAPowerSensor) {
  const std::vector<Measurement> results =
      ResultsOf(Load([](double /*time*/) { return NumberMap(); }));
  EXPECT_EQ(results[0].outcome, Outcome::kOk);
  EXPECT_EQ(results[1].outcome, Outcome::kSkipped);
  EXPECT_EQ(results[1].detail, "this GPU does not report its power");
}

TEST(SustainedSummary, ASpeedThatKeepsFallingIsNotSteady) {
  EXPECT_TRUE(IsSteady(Load(Healthy)));
  EXPECT_FALSE(IsSteady(Load(Healthy, 0.01)));
  EXPECT_THAT(ResultsOf(Load(Healthy, 0.01))[0].detail,
              HasSubstr("still falling at the end, by 2.7%"));
}

TEST(SustainedSummary, ALoadTooShortForThePowerControlToSettleIsNotCalledUnsteady) {
  LoadRecord record = Load(Healthy);
  record.seconds = 1.4;
  EXPECT_LT(ResultsOf(record)[0].telemetry.at("drift_percent"), -10);
  EXPECT_TRUE(IsSteady(record));
}

TEST(SustainedSummary, TheSpeedOfTheCpusIsTheSumOfTheirThreads) {
  std::vector<Measurement> results(1);
  Summarize({.seconds = 1, .threads = {{{0, 1, 1, 30e9}}, {{0, 2, 2, 100e9}}}}, results);
  EXPECT_THAT(results[0].samples, AllOf(SizeIs(3), Each(DoubleNear(80, 1e-9))));
}

}  // namespace
}  // namespace benchwatch::jobs::sustained::summary_test
