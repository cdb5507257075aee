#pragma once

// The seam between jobs and devices. A GPU backend is a module that exports
// `benchwatch::worker::Backend* BenchwatchBackend1()`; the number rises whenever this file, or one
// that it includes, changes. A module needs nothing but these headers and its vendor's runtime, so
// that a site can build one with a single command. Its calls throw std::exception if the device
// fails.

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "worker/devices/distance_work.h"
#include "worker/devices/gemm_work.h"
#include "worker/devices/transfer_work.h"

namespace benchwatch::worker {

inline constexpr const char* kBackendEntry = "BenchwatchBackend1";

using Memory = std::unique_ptr<void, std::function<void(void*)>>;

// One kernel that does some transfers at the same time, ready to be queued again and again.
class TransferKernel {
 public:
  virtual ~TransferKernel() = default;
  virtual void Launch() = 0;

  // For each transfer, the part of the last finished launch during which it was running.
  virtual std::vector<double> SharesOfTime() = 0;
};

// Work on one device, done in the order given. A call may return before its work is done, unless
// it returns an answer. For one thread at a time.
class Queue {
 public:
  virtual ~Queue() = default;

  // Makes this the thread's device, and returns the stream for a BLAS library to use.
  virtual void* Activate() = 0;
  virtual void Finish() = 0;

  // Memory on a GPU is on this one. Pinned host memory can be reached by every GPU of the backend.
  virtual Memory Allocate(MemoryKind kind, std::size_t bytes) = 0;
  virtual std::size_t FreeBytes() = 0;
  virtual void EnablePeerAccess(const std::string& gpu_id) = 0;
  virtual void Copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void Set(void* data, std::uint8_t byte, std::size_t bytes) = 0;
  // The smallest piece of work: one thread writes one word.
  virtual void Touch(std::uint32_t* word, std::uint32_t value) = 0;

  virtual void Fill(void* data, std::size_t words, const Contents& contents) = 0;
  virtual Tally Check(const void* data, std::size_t words, const Contents& contents) = 0;
  // The kernel must not outlive the queue.
  virtual std::unique_ptr<TransferKernel> Prepare(const std::vector<TransferWork>& transfers,
                                                  const KernelSettings& settings) = 0;

  // These write, and compare with, RandomElement.
  virtual void FillMatrix(ElementType type, void* data, std::size_t count, std::uint64_t seed) = 0;
  virtual Tally CheckMatrix(ElementType type, const void* data, std::size_t count,
                            std::uint64_t seed) = 0;
  virtual void PortableGemm(const GemmCall& call) = 0;
  // Fills `work.expected` in more precision than the element type, sharing no code with the above.
  virtual void ReferenceGemm(const GemmWork& work) = 0;
  virtual GemmTally CheckGemm(const GemmWork& work) = 0;

  virtual void ShortestDistance(const DistanceWork& work) = 0;

  // A gate keeps the device busy for about `duration`, and then opens by itself. Queues of one
  // backend can wait at the gate of another.
  virtual void CloseGate(std::chrono::microseconds duration) = 0;
  virtual void WaitAtGateOf(Queue& other) = 0;
  virtual bool GateIsOpen() = 0;
  virtual void MarkStart() = 0;
  virtual void MarkEnd() = 0;
  virtual double MicrosBetweenMarks() = 0;

  // Copies, and waits until that is done.
  void CopyNow(void* to, const void* from, std::size_t bytes) {
    Copy(to, from, bytes);
    Finish();
  }
};

struct GpuInfo {
  std::string id;
  std::string model;
  std::string pci_address;  // As sysfs spells it.
  std::int64_t memory_bytes = 0;
  int compute_units = 0;
  std::vector<std::string> peer_ids;
  std::string memory_kinds;
  std::string missing_architecture;  // This GPU's, if the module has no kernels for it.
};

class Backend {
 public:
  virtual ~Backend() = default;

  // Creates no context on any of them.
  virtual std::vector<GpuInfo> Gpus() = 0;

  // Such as "CUDA 13.0".
  virtual std::string Runtime() = 0;

  // The backend must outlive the queue. An empty `cu_mask` allows all compute units.
  virtual std::unique_ptr<Queue> Open(const std::string& gpu_id,
                                      const std::vector<int>& cu_mask) = 0;
};

}  // namespace benchwatch::worker
