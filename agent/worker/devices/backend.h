#pragma once

// The seam between jobs and devices. A backend other than the CPU's is a module that exports
// `benchwatch::Backend* BenchwatchBackend1()`; the number rises whenever this file's types change.

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "agent/worker/devices/arithmetic.h"
#include "core/jobspec/gemm_spec.h"
#include "core/model/host.h"

namespace benchwatch {

inline constexpr const char* kBackendEntry = "BenchwatchBackend1";

enum class MemoryKind {
  kHost,    // Pinned, if the queue is a GPU's, which can then read and write it.
  kDevice,  // For the CPU, the same as kHost.
};

using Memory = std::unique_ptr<void, std::function<void(void*)>>;

struct GemmBuffers {
  void* a;
  void* b;
  void* c;
  Expected* expected;
};

// Work on one device, done in the order given. A call may return before its work is done, unless
// it returns an answer. Any call throws Error if the device fails. For one thread.
class Queue {
 public:
  virtual ~Queue() = default;

  // The device's model, and the versions of what drives it.
  [[nodiscard]] virtual TextMap Environment() const = 0;

  // Throws Error if there is not that much free.
  virtual Memory Allocate(MemoryKind kind, std::size_t bytes) = 0;
  virtual void Copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void ReadBack(void* to_host, const void* from, std::size_t bytes) = 0;
  // Sets every bit, which makes a NaN in each element type.
  virtual void Poison(void* data, std::size_t bytes) = 0;

  // These write and compare with RandomWord.
  virtual void FillWords(void* data, std::size_t words, std::uint64_t seed) = 0;
  virtual Tally CheckWords(const void* data, std::size_t words, std::uint64_t seed) = 0;

  // Loads the library that Gemm uses, and returns its name and version.
  virtual std::string PrepareGemm() = 0;
  virtual void FillMatrix(ElementType type, void* data, std::size_t count, std::uint64_t seed) = 0;
  virtual void Gemm(const GemmShape& shape, const GemmBuffers& buffers) = 0;
  // Fills `buffers.expected` in double precision, sharing no code with Gemm.
  virtual void ReferenceGemm(const GemmShape& shape, const GemmBuffers& buffers,
                             ErrorBound bound) = 0;
  virtual Tally CheckGemm(const GemmShape& shape, const GemmBuffers& buffers) = 0;

  // Keeps the device busy for about `duration`, and then ends by itself.
  virtual void Hold(Duration duration) = 0;
  virtual void MarkStart() = 0;
  virtual void MarkEnd() = 0;
  // Whether the device has passed the start mark, and so may have had to wait for the host since.
  // Never true where work is done during the call that gives it.
  virtual bool HasRunAhead() = 0;
  virtual double MicrosBetweenMarks() = 0;
  virtual void Finish() = 0;
};

class Backend {
 public:
  virtual ~Backend() = default;

  // Creates no context on any of them. Throws Error if the driver is absent or unfit.
  virtual std::vector<Device> Devices() = 0;

  // Finds the device by its id. The backend must outlive the queue. Throws Error.
  virtual std::unique_ptr<Queue> Open(const Device& device) = 0;
};

}  // namespace benchwatch
