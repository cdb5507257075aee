#include <cmath>
#include <string>
#include <vector>

#include "jobs/gemm/run/product.h"
#include "tests/support/helpers.h"
#include "worker/devices/cpu_queue.h"

namespace benchwatch::jobs::gemm::run_test {
namespace {

TEST(Rocblas, IsCalledWithItsOwnConstants) {
  worker::CpuQueue queue;
  const auto blas = MakeRocblas(SharedLibrary({StandIn("libvendor_newer.so")}), queue);
  const std::vector<float> a{1, 2, 3, 4};
  const std::vector<float> b{5, 6};
  std::vector<float> c{1, 1};
  blas->Gemm({ElementType::kF32, /*transpose_a=*/true, false, 2, 1, 2, /*alpha=*/2, a.data(), 2,
              b.data(), 2, /*beta=*/10, c.data(), 2});
  EXPECT_THAT(c, ElementsAre(44, 88));
  EXPECT_EQ(blas->Version(), "rocBLAS 4.2.0");
}

TEST(Arithmetic, SixteenBitTypesRoundToNearestEven) {
  EXPECT_EQ(Narrow<F16>(1.0F), F16{0x3C00});
  EXPECT_EQ(Narrow<F16>(-65504.0F), F16{0xFBFF});
  EXPECT_EQ(Narrow<F16>(2049.0F), Narrow<F16>(2048.0F));
  EXPECT_EQ(Widen(Narrow<F16>(2051.0F)), 2052);
  EXPECT_EQ(Widen(Narrow<F16>(65520.0F)), INFINITY);
  EXPECT_EQ(Widen(Narrow<Bf16>(257.0F)), 256);
  for (std::uint16_t bits = 0; bits < 0x7C00; ++bits)
    ASSERT_EQ(Narrow<F16>(Widen(F16{bits})), F16{bits});
}

TEST(Arithmetic, Fp8AndTf32RoundToNearestEven) {
  EXPECT_EQ(Narrow<Fp8>(1.0F), Fp8{0x38});
  EXPECT_EQ(Narrow<Fp8>(-1000.0F), Fp8{0xFE});
  EXPECT_EQ(Widen(Narrow<Fp8>(17.0F)), 16);
  EXPECT_EQ(Widen(Narrow<Fp8>(19.0F)), 20);
  EXPECT_EQ(Widen(Fp8{1}), 0x1p-9F);
  EXPECT_EQ(Narrow<Fp8>(-1e-9F), Fp8{0});
  EXPECT_TRUE(std::isnan(Widen(Fp8{0x7F})));
  for (std::uint8_t bits = 0; bits < 0x7F; ++bits)
    ASSERT_EQ(Narrow<Fp8>(Widen(Fp8{bits})), Fp8{bits});
  EXPECT_EQ(Widen(Narrow<Tf32>(2051.0F)), 2052);
}

TEST(Arithmetic, NoF16InputIsASubnormalThatAnMi200WouldFlush) {
  int tiny = 0;
  for (std::size_t i = 0; i < 200'000; ++i) {
    const float size = std::abs(Widen(RandomElement<F16>(kSeedOfA, i)));
    ASSERT_TRUE(size == 0 || size >= 0x1p-14F) << i;
    if (size == 0) ++tiny;
  }
  EXPECT_GT(tiny, 0);
}

TEST(Cublas, IsNeverNewerThanTheDriver) {
  EXPECT_THAT(CublasVersionsFor(SharedLibrary({StandIn("libblas_lt_older.so")})),
              ElementsAre(12, 11));
  EXPECT_THAT(CublasVersionsFor(SharedLibrary({StandIn("libblas_lt_newer.so")})),
              ElementsAre(13, 12, 11));
}

// Returns why `blas` cannot do an 8-bit product of `type`, or what is wrong with its answer.
std::string TroubleOf(BlasLt& blas, Queue& queue, ElementType type) {
  Product product({.type = type,
                   .a = {.rows = 32, .columns = 64, .lines_are_columns = false, .leading = 80},
                   .b = {.rows = 64, .columns = 16, .leading = 64},
                   .c = {.rows = 32, .columns = 16, .leading = 48},
                   .beta = 1},
                  queue);
  if (const auto reason = blas.Prepare(product.call())) return *reason;
  blas.Gemm(product.call());
  NumberMap verification;
  return product.FindFault(verification).value_or("");
}

TEST(HipblasLt, IsRightInTheFp8OfAnMi300AndInThatOfAnMi350) {
  for (const char* library : {"libblas_lt_older.so", "libblas_lt_newer.so"}) {
    worker::CpuQueue queue;
    const auto blas = MakeHipblasLt(SharedLibrary({StandIn(library)}), queue);
    EXPECT_EQ(TroubleOf(*blas, queue, ElementType::kFp8), "") << library;
  }
}

TEST(HipblasLt, SaysWhatItDoesNotOffer) {
  worker::CpuQueue queue;
  const auto blas = MakeHipblasLt(SharedLibrary({StandIn("libblas_lt_older.so")}), queue);
  EXPECT_EQ(TroubleOf(*blas, queue, ElementType::kInt8),
            "hipBLASLt 0.12.1 offers no int8 product of this shape on this GPU");
}

}  // namespace
}  // namespace benchwatch::jobs::gemm::run_test
