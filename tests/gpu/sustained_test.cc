#include <fmt/core.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>

#include "core/model/hardware/limiter.h"
#include "core/os/cpus.h"
#include "jobs/sustained/kind.h"
#include "tests/gpu/gpu_fixture.h"

namespace benchwatch::jobs::sustained::sustained_test {
namespace {

using gemm::GemmCall;
using testing::AllOf;
using testing::Each;
using testing::Field;
using testing::Gt;
using testing::SizeIs;

class Sustained : public GpuTest {
 protected:
  using Tamper = std::function<void(Queue&, const Tampering::Proper&, const GemmCall&)>;

  // Runs `tamper` in place of one product. The load is told to last an hour, but a fault ends it.
  std::vector<Measurement> WithProduct(int number, const Tamper& tamper) {
    int products = 0;
    tampering_.gemm = [&](Queue& queue, const Tampering::Proper& proper, const GemmCall& call) {
      ++products == number ? tamper(queue, proper, call) : proper();
    };
    return Measured(gpu(), "sustained",
                    {{"seconds", "3600"}, {"geometry", "48x32x16"}, {"library", "portable"}});
  }

  // Flips the lowest bit of a bf16 element of C.
  static Tamper Flip(int row, int column) {
    return [=](Queue& queue, const Tampering::Proper& proper, const GemmCall& call) {
      proper();
      auto* element = static_cast<std::uint16_t*>(call.c) + row + column * call.ldc;
      std::uint16_t bits = 0;
      queue.CopyNow(&bits, element, sizeof(bits));
      bits ^= 1U;
      queue.CopyNow(element, &bits, sizeof(bits));
    };
  }

  static void ExpectMeasured(const Measurement& result) {
    EXPECT_EQ(result.outcome, Outcome::kOk) << result.detail;
    EXPECT_THAT(result.samples, AllOf(SizeIs(3), Each(Gt(0))));
    EXPECT_GE(result.verification.at("products"), 1);
  }
};
INSTANTIATE_TEST_SUITE_P(Gpu, Sustained, testing::Values("Simulated", "Real"),
                         [](const auto& test) { return test.param; });

TEST_P(Sustained, EveryTypeStaysRight) {
  for (const char* type : {"f64", "f32", "tf32", "f16", "bf16", "fp8"}) {
    SCOPED_TRACE(type);
    TextMap settings{{"seconds", "0.1"}, {"type", type}};
    if (!is_real()) settings.insert({{"geometry", "32"}, {"library", "portable"}});
    const std::vector<Measurement> results = Measured(gpu(), "sustained", settings);
    ASSERT_THAT(results, SizeIs(2));
    if (is_real() && results[0].outcome == Outcome::kSkipped) continue;
    ExpectMeasured(results[0]);
    const bool knows_power = results[0].telemetry.contains("power_w");
    EXPECT_EQ(results[1].outcome, knows_power ? Outcome::kOk : Outcome::kSkipped);
  }
}

TEST_P(Sustained, OneBitOfOneProductIsFoundAndNamed) {
  // The first two products have no checksums to go by, and the last is far into a later batch.
  for (const int number : {1, 2, 3, 700}) {
    const int row = number % 2 == 0 ? 47 : 0;
    const int column = number > 2 ? 31 : 0;
    for (const Measurement& result : WithProduct(number, Flip(row, column))) {
      ExpectWrong(result, fmt::format("product {}, ", number));
      ExpectWrong(result, fmt::format("1 bad, such as C({}, {}), which is ", row, column));
    }
  }
}

TEST_P(Sustained, AProductThatDoesNothingCannotPassWithTheAnswerBeforeIt) {
  ExpectWrong(WithProduct(9, [](auto&&... /*ignored*/) {}).at(0), "product 9, ");
}

TEST_P(Sustained, AChangedInputIsNamed) {
  const auto clear_b = [](Queue& queue, const Tampering::Proper& proper, const GemmCall& call) {
    queue.Set(const_cast<void*>(call.b), 0, 2);
    proper();
  };
  ExpectWrong(WithProduct(5, clear_b).at(0), "input B: 1 bad, first element 0");
}

TEST_P(Sustained, ATypeThatTheGpuCannotDoIsSkipped) {
  if (is_real()) GTEST_SKIP() << "a real GPU may have every type";
  EXPECT_THAT(Measured(gpu(), "sustained", {{"type", "fp8"}, {"geometry", "16"}}),
              Each(AllOf(Field(&Measurement::outcome, Outcome::kSkipped),
                         Field(&Measurement::detail, HasSubstr("fp8 needs cuBLASLt")))));
}

TEST_P(Sustained, AllGpusAreLoadedTogetherAndEachHasItsOwnResults) {
  const std::vector<Measurement> results =
      Measured(cpu(), "sustained", {{"all_gpus", "1"}, {"seconds", "0.1"}, {"geometry", "32"}});
  ASSERT_THAT(results, SizeIs(2 * std::ranges::count_if(devices_, [](const Device& device) {
                                return device.is_gpu() && device.usable();
                              })));
  for (std::size_t i = 0; i < results.size(); i += 2) ExpectMeasured(results[i]);
}

TEST_P(Sustained, AGpuThatFailsAmongAllDoesNotTakeTheOthersResults) {
  if (is_real()) GTEST_SKIP() << "it needs several GPUs";
  std::atomic<bool> has_failed = false;
  tampering_.gemm = [&has_failed](Queue& /*queue*/, const Tampering::Proper& proper,
                                  const GemmCall& /*call*/) {
    if (!has_failed.exchange(true)) throw std::runtime_error("it fell off the bus");
    proper();
  };
  const std::vector<Measurement> results =
      Measured(cpu(), "sustained", {{"all_gpus", "1"}, {"seconds", "0.1"}, {"geometry", "32"}});
  EXPECT_EQ(std::ranges::count(results, "it fell off the bus", &Measurement::detail), 2);
  EXPECT_EQ(std::ranges::count(results, Outcome::kOk, &Measurement::outcome), 3);
}

TEST_P(Sustained, AWrongGpuAmongAllEndsALongLoadSoThatItIsReported) {
  if (is_real()) GTEST_SKIP() << "it needs several GPUs";
  std::atomic<bool> was_wrong = false;
  tampering_.gemm = [&](Queue& queue, const Tampering::Proper& proper, const GemmCall& call) {
    was_wrong.exchange(true) ? proper() : Flip(0, 0)(queue, proper, call);
  };
  Job job = ReadJob(BuiltInKinds(), "", "sustained",
                    TextMap{{"all_gpus", "1"}, {"seconds", "3600"}, {"geometry", "32"}});
  auto spec = std::make_shared<SustainedSpec>(dynamic_cast<const SustainedSpec&>(*job.spec));
  spec->seconds_despite_fault = 0;
  job.spec = spec;
  const std::vector<Measurement> results = Measured(cpu(), job);
  EXPECT_EQ(std::ranges::count(results, Outcome::kWrong, &Measurement::outcome), 2);
  EXPECT_EQ(std::ranges::count(results, Outcome::kSkipped, &Measurement::outcome), 6);
}

TEST_P(Sustained, OnTheHostItLoadsTheChosenCpusAndRefusesOthers) {
  const std::vector<Measurement> results = Measured(
      cpu(), "sustained",
      {{"seconds", "0.1"}, {"geometry", "64"}, {"cpus", std::to_string(AllowedCpus().front())}});
  ASSERT_THAT(results, SizeIs(1));
  ExpectMeasured(results[0]);
  EXPECT_EQ(results[0].environment.at("loaded_cpus"), "1");
  EXPECT_EQ(LimiterOf(results[0].telemetry), std::nullopt);
  EXPECT_THROW(Measured(cpu(), "sustained", {{"cpus", "1023"}}), InputError);
}

}  // namespace
}  // namespace benchwatch::jobs::sustained::sustained_test
