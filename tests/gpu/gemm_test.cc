#include <fmt/core.h>

#include "tests/gpu/gpu_fixture.h"

namespace benchwatch::jobs::gemm::gemm_test {
namespace {

class Gemm : public GpuTest {
 protected:
  // C is 3 by 2 in f32: 2 elements of offset, lines of 5, and 3 of tail. `tamper` follows each
  // product.
  Measurement Tampered(const std::function<void(Queue&, const GemmCall&)>& tamper) {
    tampering_.gemm = [&tamper](Queue& queue, const auto& proper, const GemmCall& call) {
      proper();
      tamper(queue, call);
    };
    return Measured(gpu(), "gemm",
                    {{"geometry", "tC0_tA1_tB0_colMaj1_m3_n2_k4_lda6_ldb4_ldc5_ws0_f32"},
                     {"offset_c", "2"},
                     {"tail_c", "3"},
                     {"library", "portable"}})
        .at(0);
  }

  // Changes the element `distance` from C's first.
  static void Change(Queue& queue, const GemmCall& call, int distance,
                     const std::function<float(float)>& change) {
    float* element = static_cast<float*>(call.c) + distance;
    float value = 0;
    queue.CopyNow(&value, element, sizeof(value));
    value = change(value);
    queue.CopyNow(element, &value, sizeof(value));
  }

  Measurement With(int distance, const std::function<float(float)>& change) {
    return Tampered(
        [&](Queue& queue, const GemmCall& call) { Change(queue, call, distance, change); });
  }

  static float Nudge(float value) { return std::nextafter(value, 9.0F); }
};
INSTANTIATE_TEST_SUITE_P(Gpu, Gemm, testing::Values("Simulated", "Real"),
                         [](const auto& test) { return test.param; });

TEST_P(Gemm, EveryTypeAndLayoutIsRightByLibraryAndByOurKernel) {
  for (const char* type : {"f64", "f32", "f16", "bf16"}) {
    for (int way = 0; way < 16; ++way) {
      const TextMap settings{
          {"geometry", fmt::format("tC{}_tA{}_tB{}_colMaj{}_m81_n71_k{}_lda90_ldb91_ldc93_ws0_f32",
                                   way & 1, way >> 1 & 1, way >> 2 & 1, way >> 3, 58 + way)},
          {"type", type},
          {"alpha", "0.415693029182345929"},
          {"beta", "-0.31415011010010110"},
          {"offset_a", "11"},
          {"offset_b", "17"},
          {"offset_c", "13"},
          {"tail_a", "67"},
          {"tail_c", "29"}};
      for (const char* library : {"vendor", "portable"}) {
        TextMap chosen = settings;
        chosen["library"] = library;
        // The simulation has no library, so the CPU shows its own.
        ExpectRight(!is_real() && library[0] == 'v' ? cpu() : gpu(), "gemm", chosen);
      }
    }
  }
}

TEST_P(Gemm, ExtremeShapesAreRight) {
  for (const char* type : {"f64", "f32", "f16", "bf16"}) {
    for (const char* geometry : {"1", "1x300x1", "3x2x50000", is_real() ? "1024x8x500000" : "2",
                                 is_real() ? "4097x4099x64" : "3"}) {
      ExpectRight(gpu(), "gemm", {{"geometry", geometry}, {"type", type}});
    }
  }
}

TEST_P(Gemm, TypesWithAWiderAnswerAreRightInAnyLayoutByOurKernel) {
  for (const char* type : {"tf32", "fp8", "int8"}) {
    for (int way = 0; way < 8; ++way) {
      ExpectRight(
          way == 0 ? cpu() : gpu(), "gemm",
          {{"geometry", fmt::format("tC{}_tA{}_tB{}_colMaj1_m41_n31_k{}_lda90_ldb91_ldc93_ws0_f32",
                                    way & 1, way >> 1 & 1, way >> 2, 58 + way)},
           {"type", type},
           {"beta", "1"},
           {"offset_a", "11"},
           {"offset_c", "13"},
           {"tail_c", "29"},
           {"library", "portable"}});
    }
  }
}

TEST_P(Gemm, TypesWithAWiderAnswerAreRightByLibraryOrElseSkippedWithTheReason) {
  const std::vector<TextMap> shapes{{{"geometry", "16"}},
                                    {{"geometry", "96x71x48"},
                                     {"lda", "128"},
                                     {"ldc", "112"},
                                     {"offset_a", "16"},
                                     {"offset_c", "48"},
                                     {"tail_c", "29"},
                                     {"beta", "1"}},
                                    {{"geometry", "71x96x48"}, {"layout", "row-major"}},
                                    {{"geometry", is_real() ? "4096x4096x128" : "32"}},
                                    {{"geometry", is_real() ? "1024x8x500000" : "16x1x16"}}};
  for (const char* type : {"tf32", "fp8", "int8"}) {
    for (TextMap settings : shapes) {
      settings["type"] = type;
      SCOPED_TRACE(testing::PrintToString(settings));
      const Measurement result = Measured(gpu(), "gemm", settings).at(0);
      if (is_real() && result.outcome == Outcome::kOk) {
        EXPECT_THAT(result.environment.at("blas"), HasSubstr("BLASLt"));
        continue;
      }
      EXPECT_EQ(result.outcome, Outcome::kSkipped) << result.detail;
      EXPECT_THAT(result.detail, HasSubstr(type));
    }
  }
}

TEST_P(Gemm, AnAnswerThatLacksItsLastTermIsWrongInEveryType) {
  tampering_.gemm = [](Queue& queue, const auto& /*proper*/, GemmCall call) {
    --call.k;
    queue.Launch(PortableGemm{call});
  };
  for (const char* type : {"f16", "bf16", "tf32", "fp8", "int8"}) {
    ExpectWrong(
        Measured(gpu(), "gemm", {{"geometry", "8x8x8192"}, {"type", type}, {"library", "portable"}})
            .at(0),
        "matrix: ");
  }
}

TEST_P(Gemm, AFaultInEachZoneIsNamedWithItsPlaceAndValues) {
  ExpectWrong(With(-1, Nudge), "offset: 1 bad, first element 1, which is ");
  ExpectWrong(With(12, Nudge), "tail: 1 bad, first element 2, which is ");
  ExpectWrong(With(9, Nudge), "padding: 1 bad, first element 4 of line 1, which is ");
  ExpectWrong(With(7, [](float /*value*/) { return 42.5F; }),
              "matrix: 1 bad, first C(2, 1), which is 42.5 and should be ");
  ExpectWrong(With(7, [](float value) { return value + 2e-5F; }), "matrix: 1 bad");
}

TEST_P(Gemm, NanFailsAndStaysOutOfTheErrorFigures) {
  const Measurement result = With(0, [](float /*value*/) { return std::nanf(""); });
  ExpectWrong(result, "first C(0, 0), which is nan");
  EXPECT_LT(result.verification.at("max_error_over_bound"), 1);
}

TEST_P(Gemm, OneBitThatDiffersBetweenIterationsIsAWrongAnswer) {
  int products = 0;
  ExpectWrong(Tampered([&](Queue& queue, const GemmCall& call) {
                if (++products == 2) Change(queue, call, 1, Nudge);
              }),
              "matrix, against iteration 1: 1 bad, first C(1, 0)");
}

TEST_P(Gemm, AChangedInputOrAnIdleIterationIsAWrongAnswer) {
  ExpectWrong(Tampered([](Queue& queue, const GemmCall& call) {
                queue.Set(const_cast<void*>(call.b), 0, 4);
              }),
              "input B: 1 bad, first element 0, which is 0 and was");
  tampering_.gemm = [](auto&&... /*ignored*/) {};
  ExpectWrong(Measured(gpu(), "gemm", {{"geometry", "8"}, {"library", "portable"}}).at(0),
              "matrix: 64 bad");
}

TEST_P(Gemm, ADoubleProductWithTheAccuracyOfFloatIsAWrongAnswer) {
  tampering_.gemm = [](Queue& queue, const auto& /*proper*/, GemmCall call) {
    call.alpha = 1 + 0x1p-30;
    queue.Launch(PortableGemm{call});
  };
  ExpectWrong(Measured(gpu(), "gemm", {{"geometry", "f64:32"}, {"library", "portable"}}).at(0),
              "matrix: ");
}

}  // namespace
}  // namespace benchwatch::jobs::gemm::gemm_test
