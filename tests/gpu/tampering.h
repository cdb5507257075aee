#pragma once

#include <optional>

#include "jobs/collective/run/kernels.h"
#include "jobs/device/backend.h"
#include "jobs/distance/run/kernels.h"
#include "jobs/gemm/run/kernels.h"
#include "jobs/memory/run/kernels.h"
#include "jobs/units/run/kernels.h"

namespace benchwatch::jobs {

// Ways to make a sound device go wrong. Each hook runs in place of the work, and is given a
// function that does the work properly.
struct Tampering {
  using Proper = std::function<void()>;
  std::function<void(Queue&, const Proper&, const std::string& gpu_id, void* to, std::size_t bytes)>
      copy;
  std::function<void(Queue&, const Proper&, const gemm::GemmCall&)> gemm;
  std::function<void(Queue&, const Proper&, const distance::DistanceWork&)> distance;
  // These apply to all work, timed or not.
  std::function<void(Queue&, const Proper&, const memory::WritePattern&)> write_pattern;
  std::function<void(Queue&, const Proper&, const units::RunOnUnits&)> units;
  std::function<void(Queue&, const Proper&, const collective::CheckContents&)> check_contents;
  std::function<void(std::size_t bytes)> before_allocating;
  std::optional<std::size_t> free_bytes;
};

// Only work between a queue's two marks, which is the timed work, is tampered with.
class TamperedQueue final : public Queue {
 public:
  TamperedQueue(std::unique_ptr<Queue> real, std::string gpu_id, const Tampering& tampering)
      : real_(std::move(real)), gpu_id_(std::move(gpu_id)), tampering_(tampering) {}

  void Copy(void* to, const void* from, std::size_t bytes) override {
    Do(
        tampering_.copy, [&] { real_->Copy(to, from, bytes); }, gpu_id_, to, bytes);
  }
  void LaunchKernel(const KernelCall& call) override {
    const auto proper = [&] { real_->LaunchKernel(call); };
    const std::string name = call.name;
    if (name == gemm::PortableGemm::kName) {
      Do(tampering_.gemm, proper, static_cast<const gemm::PortableGemm*>(call.arguments)->call);
    } else if (name == distance::DistanceWork::kName) {
      Do(tampering_.distance, proper, *static_cast<const distance::DistanceWork*>(call.arguments));
    } else if (name == memory::WritePattern::kName && tampering_.write_pattern) {
      tampering_.write_pattern(*real_, proper,
                               *static_cast<const memory::WritePattern*>(call.arguments));
    } else if (name == units::RunOnUnits::kName && tampering_.units) {
      tampering_.units(*real_, proper, *static_cast<const units::RunOnUnits*>(call.arguments));
    } else if (name == collective::CheckContents::kName && tampering_.check_contents) {
      tampering_.check_contents(*real_, proper,
                                *static_cast<const collective::CheckContents*>(call.arguments));
    } else {
      proper();
    }
  }
  void MarkStart() override {
    timed_ = true;
    real_->MarkStart();
  }
  void MarkEnd() override {
    timed_ = false;
    real_->MarkEnd();
  }

  void* Activate() override { return real_->Activate(); }
  void Finish() override { real_->Finish(); }
  Memory Allocate(MemoryKind kind, std::size_t bytes) override {
    if (tampering_.before_allocating) tampering_.before_allocating(bytes);
    return real_->Allocate(kind, bytes);
  }
  std::size_t FreeBytes() override {
    return tampering_.free_bytes ? *tampering_.free_bytes : real_->FreeBytes();
  }
  void EnablePeerAccess(const std::string& gpu_id) override { real_->EnablePeerAccess(gpu_id); }
  void Set(void* data, std::uint8_t byte, std::size_t bytes) override {
    real_->Set(data, byte, bytes);
  }
  int WarpSize() override { return real_->WarpSize(); }
  void CloseGate(std::chrono::microseconds duration) override { real_->CloseGate(duration); }
  void WaitAtGateOf(Queue& other) override {
    real_->WaitAtGateOf(*static_cast<TamperedQueue&>(other).real_);
  }
  bool GateIsOpen() override { return real_->GateIsOpen(); }
  double MicrosBetweenMarks() override { return real_->MicrosBetweenMarks(); }

 private:
  template <typename Hook, typename... Arguments>
  void Do(const Hook& hook, const Tampering::Proper& proper, const Arguments&... arguments) {
    timed_&& hook ? hook(*real_, proper, arguments...) : proper();
  }

  std::unique_ptr<Queue> real_;
  std::string gpu_id_;
  const Tampering& tampering_;
  bool timed_ = false;
};

class TamperedBackend final : public Backend {
 public:
  TamperedBackend(std::unique_ptr<Backend> real, const Tampering& tampering)
      : real_(std::move(real)), tampering_(tampering) {}

  std::vector<GpuInfo> Gpus() override { return real_->Gpus(); }
  std::string Runtime() override { return real_->Runtime(); }
  std::unique_ptr<Queue> Open(const std::string& gpu_id, const std::vector<int>& cu_mask) override {
    return std::make_unique<TamperedQueue>(real_->Open(gpu_id, cu_mask), gpu_id, tampering_);
  }

 private:
  std::unique_ptr<Backend> real_;
  const Tampering& tampering_;
};

}  // namespace benchwatch::jobs
