#include "agent/worker/devices/cpu/cpu_gemm.h"

#include <algorithm>
#include <cmath>

namespace benchwatch {

void PortableGemm(const GemmShape& shape, const GemmBuffers& buffers) {
  const std::size_t m = shape.m;
  const std::size_t k = shape.k;
  const auto* a = static_cast<const float*>(buffers.a);
  const auto* b = static_cast<const float*>(buffers.b);
  for (std::size_t j = 0; j < static_cast<std::size_t>(shape.n); ++j) {
    float* column = static_cast<float*>(buffers.c) + j * m;
    std::fill_n(column, m, 0);
    for (std::size_t p = 0; p < k; ++p) {
      const float factor = b[p + j * k];
      for (std::size_t i = 0; i < m; ++i) column[i] += a[i + p * m] * factor;
    }
  }
}

void CpuReferenceGemm(const GemmShape& shape, const GemmBuffers& buffers, ErrorBound bound) {
  const std::size_t m = shape.m;
  const std::size_t k = shape.k;
  const auto* a = static_cast<const float*>(buffers.a);
  const auto* b = static_cast<const float*>(buffers.b);
  for (std::size_t j = 0; j < static_cast<std::size_t>(shape.n); ++j) {
    std::vector<double> sums(m);
    std::vector<float> scales(m);
    for (std::size_t p = 0; p < k; ++p) {
      const float factor = b[p + j * k];
      for (std::size_t i = 0; i < m; ++i) {
        sums[i] += static_cast<double>(a[i + p * m]) * factor;
        scales[i] += std::abs(a[i + p * m] * factor);
      }
    }
    for (std::size_t i = 0; i < m; ++i)
      buffers.expected[i + j * m] = Expect(sums[i], scales[i], bound);
  }
}

}  // namespace benchwatch
