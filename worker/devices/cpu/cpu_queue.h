#pragma once

#include <utility>

#include "worker/devices/backend.h"

namespace benchwatch::worker {

// Does each piece of work at once, on the calling thread. Its memory is of one kind, whatever is
// asked for; it has no gate, and marks time with the host's clock.
class CpuQueue : public Queue {
 public:
  void* Activate() override { return nullptr; }
  void Finish() override {}

  Memory Allocate(MemoryKind kind, std::size_t bytes) override;
  std::size_t FreeBytes() override;
  void EnablePeerAccess(const std::string& /*gpu_id*/) override {}
  void Copy(void* to, const void* from, std::size_t bytes) override;
  void Set(void* data, std::uint8_t byte, std::size_t bytes) override;
  void Touch(std::uint32_t* word, std::uint32_t value) override { *word = value; }

  void Fill(void* data, std::size_t words, const Contents& contents) override;
  Tally Check(const void* data, std::size_t words, const Contents& contents) override;
  std::unique_ptr<TransferKernel> Prepare(const std::vector<TransferWork>& transfers,
                                          const KernelSettings& settings) override;

  void FillMatrix(ElementType type, void* data, std::size_t count, std::uint64_t seed) override;
  Tally CheckMatrix(ElementType type, const void* data, std::size_t count,
                    std::uint64_t seed) override;
  void PortableGemm(const GemmCall& call) override;
  void ReferenceGemm(const GemmWork& work) override;
  GemmTally CheckGemm(const GemmWork& work) override;

  void ShortestDistance(const DistanceWork& work) override;

  void CloseGate(std::chrono::microseconds /*duration*/) override { gate_is_open_ = false; }
  void WaitAtGateOf(Queue& /*other*/) override {}
  // Closed when it is first asked, which is to say that the host was never late.
  bool GateIsOpen() override { return std::exchange(gate_is_open_, true); }
  void MarkStart() override { start_ = std::chrono::steady_clock::now(); }
  void MarkEnd() override { end_ = std::chrono::steady_clock::now(); }
  double MicrosBetweenMarks() override;

 private:
  bool gate_is_open_ = true;
  std::chrono::steady_clock::time_point start_;
  std::chrono::steady_clock::time_point end_;
};

// Does one part of a transfer on the calling thread.
void TransferSlice(const TransferWork& work, Slice slice);

}  // namespace benchwatch::worker
