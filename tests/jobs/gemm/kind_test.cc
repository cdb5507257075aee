#include "core/base/text.h"
#include "core/model/wording/series_names.h"
#include "tests/jobs/steps_of.h"
#include "tests/support/helpers.h"

namespace benchwatch::jobs::gemm::kind_test {
namespace {

std::string GemmLabel(const std::string& geometry, TextMap settings = {}) {
  settings["geometry"] = geometry;
  return Label(StepsOf("gemm", settings, 1).at(0).results.at(0).key);
}

TEST(GemmGeometry, HasOneSeriesHoweverItIsSpelled) {
  EXPECT_EQ(GemmLabel("bf16:64"), "gemm bf16 64");
  EXPECT_EQ(GemmLabel("f64_ws0_tC0_tA1_tB0_colMaj1_m3_n2_k4_lda6_ldb4_ldc3"),
            "gemm f64 k=4 lda=6 m=3 n=2 transpose_a=1");
  EXPECT_EQ(
      GemmLabel("3x2x4", {{"layout", "row-major"}, {"transpose_b", "1"}, {"transpose_c", "1"}}),
      GemmLabel("3X2X4", {{"transpose_a", "true"}}));
}

TEST(GemmGeometry, EveryMistakeIsRefusedByName) {
  const std::string most = "tC0_tA1_tB0_colMaj1_m3_n2_k4_ldb4_ldc5_ws0";
  const std::vector<std::pair<std::string, std::string>> cases{
      {most + "_f32_lda3", "lda 3 is less than the 4 elements"},
      {most + "_f32", "lacks lda"},
      {most + "_f32_lda6_m3", "gives m twice"},
      {most + "_f32_lad6", "unknown key \"lad\""},
      {most + "_f8_lda6", "unknown type \"f8\""},
      {"4x4", "not a GEMM geometry"},
      {"0x4x4", "not in range"},
      {"99999", "GiB of memory on GPU-a"}};
  for (const auto& test : cases)
    EXPECT_THAT(ErrorOf([&] { GemmLabel(test.first); }), HasSubstr(test.second)) << test.first;
}

TEST(GemmGeometry, RealOnesAreRead) {
  const auto file = RecordedFile("formats/miopengemm/geometries.txt");
  if (!file) GTEST_SKIP() << "BENCHWATCH_TEST_DATA is not set";
  for (const std::string& line : Split(ReadTextFile(*file), "\n"))
    EXPECT_THAT(GemmLabel(line), StartsWith("gemm f32 ")) << line;
}

TEST(GemmGeometry, EightBitTypesLieAlongKUnlessToldOtherwise) {
  EXPECT_EQ(GemmLabel("fp8:64"), "gemm fp8 64 transpose_a=1");
  EXPECT_EQ(GemmLabel("int8:64", {{"layout", "row-major"}}),
            "gemm int8 64 transpose_a=1 transpose_c=1");
  EXPECT_EQ(GemmLabel("tf32:63"), "gemm tf32 63");
}

TEST(GemmGeometry, WhatTheLibrariesCannotDoInEightBitsIsRefusedUnlessOurKernelRuns) {
  EXPECT_THAT(ErrorOf([] { GemmLabel("fp8:64x64x100"); }),
              HasSubstr("fp8 needs k to be a multiple of 16, and it is 100"));
  EXPECT_THAT(ErrorOf([] {
                GemmLabel("int8:64", {{"transpose_a", "0"}});
              }),
              HasSubstr("to run along k"));
  EXPECT_THAT(ErrorOf([] {
                GemmLabel("int8:64", {{"alpha", "0.5"}});
              }),
              HasSubstr("cannot be scaled"));
  EXPECT_THAT(ErrorOf([] { GemmLabel("int8:64", {{"beta", "2"}}); }), HasSubstr("give 0 or 1"));
  EXPECT_THAT(GemmLabel("fp8:100", {{"library", "portable"}}), StartsWith("gemm fp8 100"));
  EXPECT_THAT(StepsOf("gemm", {{"geometry", "fp8:100"}}), SizeIs(1));
}

}  // namespace
}  // namespace benchwatch::jobs::gemm::kind_test
