#pragma once

#include <cstring>
#include <utility>

#include "jobs/device/backend.h"

namespace benchwatch::worker {

// Does each piece of work at once, on the calling thread. Its memory is of one kind, whatever is
// asked for; it has no gate, and marks time with the host's clock.
class CpuQueue : public jobs::Queue {
 public:
  void* Activate() override { return nullptr; }
  void Finish() override {}

  jobs::Memory Allocate(jobs::MemoryKind kind, std::size_t bytes) override;
  std::size_t FreeBytes() override;
  void EnablePeerAccess(const std::string& /*gpu_id*/) override {}
  void Copy(void* to, const void* from, std::size_t bytes) override {
    std::memcpy(to, from, bytes);
  }
  void Set(void* data, std::uint8_t byte, std::size_t bytes) override {
    std::memset(data, byte, bytes);
  }

  void LaunchKernel(const jobs::KernelCall& call) override { call.run_on_cpu(call.arguments); }
  // Only a simulated GPU is asked for this.
  int WarpSize() override { return 32; }

  void CloseGate(std::chrono::microseconds /*duration*/) override { gate_is_open_ = false; }
  void WaitAtGateOf(Queue& /*other*/) override {}
  // The gate is closed when it is first asked, which tells the sampler that the host was not late.
  bool GateIsOpen() override { return std::exchange(gate_is_open_, true); }
  void MarkStart() override { start_ = std::chrono::steady_clock::now(); }
  void MarkEnd() override { end_ = std::chrono::steady_clock::now(); }
  double MicrosBetweenMarks() override {
    return std::chrono::duration<double, std::micro>(end_ - start_).count();
  }

 private:
  bool gate_is_open_ = true;
  std::chrono::steady_clock::time_point start_;
  std::chrono::steady_clock::time_point end_;
};

}  // namespace benchwatch::worker
