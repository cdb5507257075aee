#include <fmt/core.h>

#include <algorithm>

#include "agent/worker/jobs/run_job.h"
#include "agent/worker/jobs/sampler.h"

namespace benchwatch {
namespace {

// Both types accumulate in f32. Matrix units truncate as they add, so bf16 gets more room.
ErrorBound BoundFor(ElementType type) {
  constexpr float kEpsilon = 0x1p-23F;
  if (type == ElementType::kF32) return {.of_scale = 8 * kEpsilon, .of_value = kEpsilon};
  return {.of_scale = 32 * kEpsilon, .of_value = 0x1p-8F};
}

template <typename Element>
Element ReadElement(Queue& queue, const void* data, std::size_t index) {
  Element element{};
  queue.ReadBack(&element, static_cast<const Element*>(data) + index, sizeof(element));
  return element;
}

std::string DescribeFault(Queue& queue, const GemmShape& shape, const GemmBuffers& buffers,
                          const Tally& tally) {
  const std::size_t at = tally.first_bad;
  const float found = shape.type == ElementType::kF32
                          ? ReadElement<float>(queue, buffers.c, at)
                          : Widen(ReadElement<Bf16>(queue, buffers.c, at));
  const auto expected = ReadElement<Expected>(queue, buffers.expected, at);
  return fmt::format("{} of {} elements are wrong; C({}, {}) is {}, not {} within {:.2g}",
                     tally.bad, std::int64_t{shape.m} * shape.n, at % shape.m, at / shape.m, found,
                     expected.value, expected.tolerance);
}

}  // namespace

void Measure(const GemmSpec& spec, Queue& queue, Measurement& result) {
  const GemmShape& shape = spec.shape;
  result.environment["blas"] = queue.PrepareGemm();
  const std::size_t element_bytes = shape.type == ElementType::kF32 ? sizeof(float) : sizeof(Bf16);
  const auto random_matrix = [&](std::size_t rows, std::size_t columns, std::uint64_t seed) {
    Memory matrix = queue.Allocate(MemoryKind::kDevice, rows * columns * element_bytes);
    queue.FillMatrix(shape.type, matrix.get(), rows * columns, seed);
    return matrix;
  };
  const std::size_t outputs = static_cast<std::size_t>(shape.m) * shape.n;
  const Memory a = random_matrix(shape.m, shape.k, 1);
  const Memory b = random_matrix(shape.k, shape.n, 2);
  const Memory c = queue.Allocate(MemoryKind::kDevice, outputs * element_bytes);
  const Memory expected = queue.Allocate(MemoryKind::kDevice, outputs * sizeof(Expected));
  const GemmBuffers buffers{a.get(), b.get(), c.get(), static_cast<Expected*>(expected.get())};
  queue.ReferenceGemm(shape, buffers, BoundFor(shape.type));

  double& worst_share = result.verification["error_over_bound"];
  const auto find_fault = [&]() -> std::optional<std::string> {
    const Tally tally = queue.CheckGemm(shape, buffers);
    worst_share = std::max<double>(worst_share, tally.worst_share);
    if (tally.bad == 0) return std::nullopt;
    return DescribeFault(queue, shape, buffers, tally);
  };
  TakeSamples(queue, spec.sampling,
              {.spoil_output = [&] { queue.Poison(buffers.c, outputs * element_bytes); },
               .work = [&] { queue.Gemm(shape, buffers); },
               .find_fault = find_fault,
               .to_sample = [](double micros) { return micros; }},
              result);
}

}  // namespace benchwatch
