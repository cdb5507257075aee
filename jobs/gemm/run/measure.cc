#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/base/text.h"
#include "core/os/cpus.h"
#include "jobs/common/run/step_run.h"
#include "jobs/gemm/kind.h"
#include "jobs/gemm/run/blas.h"

namespace benchwatch::jobs::gemm {
namespace {

ErrorBound BoundFor(const GemmShape& shape) {
  if (shape.type == ElementType::kF64) return {16 * 0x1p-52, 0x1p-52, 0};
  if (shape.type == ElementType::kF32) return {16 * 0x1p-23, 0x1p-23, 0};
  // These are summed in f32 by matrix units, which truncate: the error leans one way, and so grows
  // faster with k.
  const double of_scale = 32 * 0x1p-23 * std::max(1.0, std::sqrt(shape.a.columns / 8192.0));
  return shape.type == ElementType::kF16 ? ErrorBound{of_scale, 0x1p-11, 0x1p-24}
                                         : ErrorBound{of_scale, 0x1p-8, 0};
}

GemmCall CallFor(const GemmWork& work) {
  const GemmShape& shape = work.shape;
  const auto start = [&shape](void* buffer, const MatrixLayout& layout) {
    return static_cast<char*>(buffer) + layout.offset * BytesOf(shape.type);
  };
  // A row-major C is the column-major product of the two transposes, in the other order.
  const bool as_is = shape.c.lines_are_columns;
  const MatrixLayout& left = as_is ? shape.a : shape.b;
  const MatrixLayout& right = as_is ? shape.b : shape.a;
  return {.type = shape.type,
          .transpose_a = left.lines_are_columns != as_is,
          .transpose_b = right.lines_are_columns != as_is,
          .m = static_cast<int>(shape.c.run()),
          .n = static_cast<int>(shape.c.lines()),
          .k = shape.a.columns,
          .alpha = shape.alpha,
          .a = start(as_is ? work.a : work.b, left),
          .lda = static_cast<int>(left.leading),
          .b = start(as_is ? work.b : work.a, right),
          .ldb = static_cast<int>(right.leading),
          .beta = shape.beta,
          .c = start(work.c, shape.c),
          .ldc = static_cast<int>(shape.c.leading)};
}

// The buffers of one product, and the check of each answer.
class Product {
 public:
  static std::size_t Bytes(const GemmShape& shape) {
    return (shape.a.length() + shape.b.length() + 2 * shape.c.length()) * BytesOf(shape.type) +
           ExpectedBytes(shape);
  }

  Product(const GemmShape& shape, Queue& queue)
      : queue_(queue),
        a_(Matrix(shape, shape.a, kSeedOfA)),
        b_(Matrix(shape, shape.b, kSeedOfB)),
        c_(Matrix(shape, shape.c, kSeedOfC)),
        first_c_(Matrix(shape, shape.c, kSeedOfC)),
        expected_(queue.Allocate(MemoryKind::kDevice, ExpectedBytes(shape))),
        work_{shape,
              BoundFor(shape),
              a_.get(),
              b_.get(),
              c_.get(),
              nullptr,
              static_cast<Expected*>(expected_.get())} {
    queue.Launch(ReferenceGemm{work_});
  }

  [[nodiscard]] const GemmWork& work() const { return work_; }

  void ResetOutput() {
    queue_.Launch(FillMatrix{work_.shape.type, work_.c, work_.shape.c.length(), kSeedOfC});
  }

  // Checks the answer and the inputs, and updates the largest errors in `verification`.
  std::optional<std::string> FindFault(NumberMap& verification) {
    const GemmTally tally = queue_.LaunchAndTally(CheckGemm{work_});
    for (const auto& [name, value] : {std::pair{"max_absolute_error", tally.absolute_error},
                                      {"max_relative_error", tally.relative_error},
                                      {"max_error_over_bound", tally.error_over_bound}}) {
      verification[name] = std::max<double>(verification[name], value);
    }
    std::vector<std::string> faults;
    for (int zone = 0; zone < kZoneCount; ++zone) {
      if (tally.zones[zone].bad > 0)
        faults.push_back(Describe(static_cast<Zone>(zone), tally.zones[zone]));
    }
    CheckInput("A", work_.a, work_.shape.a, kSeedOfA, faults);
    CheckInput("B", work_.b, work_.shape.b, kSeedOfB, faults);
    if (!faults.empty()) return Join(faults, "; ");
    if (work_.first_c == nullptr) {
      queue_.CopyNow(first_c_.get(), work_.c, work_.shape.c.length() * BytesOf(work_.shape.type));
      work_.first_c = first_c_.get();
    }
    return std::nullopt;
  }

 private:
  static std::size_t ExpectedBytes(const GemmShape& shape) {
    return shape.c.run() * shape.c.lines() * sizeof(Expected);
  }

  Memory Matrix(const GemmShape& shape, const MatrixLayout& layout, std::uint64_t seed) {
    Memory matrix = queue_.Allocate(MemoryKind::kDevice, layout.length() * BytesOf(shape.type));
    queue_.Launch(FillMatrix{shape.type, matrix.get(), layout.length(), seed});
    return matrix;
  }

  // Formats one element of a buffer, with just the digits that its type has.
  std::string ValueAt(const void* buffer, std::size_t index) {
    return WithElement(work_.shape.type, [&]<typename Element>(Element value) {
      queue_.CopyNow(&value, static_cast<const Element*>(buffer) + index, sizeof(value));
      return fmt::format("{}", Widen(value));
    });
  }

  [[nodiscard]] std::string ValueBefore(std::uint64_t seed, std::size_t index) const {
    return WithElement(work_.shape.type, [&]<typename Element>(Element /*zero*/) {
      return fmt::format("{}", Widen(RandomElement<Element>(seed, index)));
    });
  }

  std::string Describe(Zone zone, const Tally& tally) {
    constexpr std::array<const char*, kZoneCount> kNames{"offset", "tail", "matrix", "padding",
                                                         "matrix, against iteration 1"};
    const MatrixLayout& c = work_.shape.c;
    const std::size_t index = tally.first_bad;
    const std::size_t line = (index - c.offset) / c.leading;
    const std::size_t along = (index - c.offset) % c.leading;
    std::string place = c.lines_are_columns ? fmt::format("C({}, {})", along, line)
                                            : fmt::format("C({}, {})", line, along);
    std::string wanted = "was " + ValueBefore(kSeedOfC, index);
    if (zone == kOffsetZone) place = fmt::format("element {}", index);
    if (zone == kTailZone) place = fmt::format("element {}", index - (c.length() - c.tail));
    if (zone == kPaddingZone) place = fmt::format("element {} of line {}", along, line);
    if (zone == kChangedZone) wanted = "was " + ValueAt(work_.first_c, index);
    if (zone == kMatrixZone) {
      Expected expected{};
      queue_.CopyNow(&expected, work_.expected + line * c.run() + along, sizeof(expected));
      wanted = fmt::format("should be {} within {:.2g}", expected.value, expected.tolerance);
    }
    return fmt::format("{}: {} bad, first {}, which is {} and {}", kNames.at(zone), tally.bad,
                       place, ValueAt(work_.c, index), wanted);
  }

  void CheckInput(const char* name, void* buffer, const MatrixLayout& layout, std::uint64_t seed,
                  std::vector<std::string>& faults) {
    const Tally tally =
        queue_.LaunchAndTally(CheckMatrix{{work_.shape.type, buffer, layout.length(), seed}});
    if (tally.bad == 0) return;
    faults.push_back(fmt::format("input {}: {} bad, first element {}, which is {} and was {}", name,
                                 tally.bad, tally.first_bad, ValueAt(buffer, tally.first_bad),
                                 ValueBefore(seed, tally.first_bad)));
  }

  Queue& queue_;
  Memory a_;
  Memory b_;
  Memory c_;
  Memory first_c_;
  Memory expected_;
  GemmWork work_;
};

}  // namespace

void Measure(StepRun& step) {
  const auto& spec = step.spec<GemmSpec>();
  const CpuBinding binding(spec.sampling.cpus);
  Queue& queue = step.pool.QueueOf(step.site.device);
  Blas* blas = spec.portable ? nullptr : step.pool.LibraryOf(step.site.device, LoadBlas);
  if (blas != nullptr && !blas->Supports(spec.shape.type)) blas = nullptr;
  step.pool.RequireFree(step.site.device, Product::Bytes(spec.shape), spec.place);

  Product product(spec.shape, queue);
  const GemmCall call = CallFor(product.work());
  Measurement& result = step.results.front();
  result.environment["blas"] = blas != nullptr ? blas->Version() : "portable kernel";
  const Workload workload{
      .lanes = {step.pool.LaneOn(
          step.site.device, spec.sampling,
          [&] { blas != nullptr ? blas->Gemm(call) : queue.Launch(PortableGemm{call}); })},
      .poison_output = [&] { product.ResetOutput(); },
      .find_fault = [&] { return product.FindFault(result.verification); },
      .record =
          [&](const std::vector<double>& micros) { result.samples.push_back(micros.front()); }};
  TakeSamples(workload, spec.sampling).ApplyTo(result);
  step.pool.RecordTelemetry(workload, {&step.site.device}, step.results);
}

}  // namespace benchwatch::jobs::gemm
