#pragma once

#include <chrono>
#include <optional>

#include "agent/worker/devices/backend.h"
#include "agent/worker/devices/cpu/openblas.h"

namespace benchwatch {

// Does each piece of work at once, on the calling thread, and times it with the host's clock.
class CpuQueue : public Queue {
 public:
  [[nodiscard]] TextMap Environment() const override { return {}; }

  Memory Allocate(MemoryKind kind, std::size_t bytes) override;
  void Copy(void* to, const void* from, std::size_t bytes) override;
  void ReadBack(void* to_host, const void* from, std::size_t bytes) override;
  void Poison(void* data, std::size_t bytes) override;
  void FillWords(void* data, std::size_t words, std::uint64_t seed) override;
  Tally CheckWords(const void* data, std::size_t words, std::uint64_t seed) override;

  std::string PrepareGemm() override;
  void FillMatrix(ElementType type, void* data, std::size_t count, std::uint64_t seed) override;
  void Gemm(const GemmShape& shape, const GemmBuffers& buffers) override;
  void ReferenceGemm(const GemmShape& shape, const GemmBuffers& buffers, ErrorBound bound) override;
  Tally CheckGemm(const GemmShape& shape, const GemmBuffers& buffers) override;

  void Hold(Duration /*duration*/) override {}
  void MarkStart() override { start_ = std::chrono::steady_clock::now(); }
  void MarkEnd() override { end_ = std::chrono::steady_clock::now(); }
  bool HasRunAhead() override { return false; }
  double MicrosBetweenMarks() override;
  void Finish() override {}

 private:
  std::optional<OpenBlas> blas_;
  std::chrono::steady_clock::time_point start_;
  std::chrono::steady_clock::time_point end_;
};

class CpuBackend final : public Backend {
 public:
  std::vector<Device> Devices() override;
  std::unique_ptr<Queue> Open(const Device& device) override;
};

}  // namespace benchwatch
