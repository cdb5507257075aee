#pragma once

#include "worker/devices/backend.h"

namespace benchwatch::worker {

// Ways to make a sound device go wrong. Each hook runs in place of the work, and is given a
// function that does the work properly.
struct Tampering {
  using Proper = std::function<void()>;
  std::function<void(Queue&, const Proper&, const std::string& gpu_id, void* to, std::size_t bytes)>
      copy;
  std::function<void(Queue&, const Proper&, const GemmCall&)> gemm;
  std::function<void(Queue&, const Proper&, const DistanceWork&)> distance;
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
  void PortableGemm(const GemmCall& call) override {
    Do(
        tampering_.gemm, [&] { real_->PortableGemm(call); }, call);
  }
  void ShortestDistance(const DistanceWork& work) override {
    Do(
        tampering_.distance, [&] { real_->ShortestDistance(work); }, work);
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
    return real_->Allocate(kind, bytes);
  }
  std::size_t FreeBytes() override { return real_->FreeBytes(); }
  void EnablePeerAccess(const std::string& gpu_id) override { real_->EnablePeerAccess(gpu_id); }
  void Set(void* data, std::uint8_t byte, std::size_t bytes) override {
    real_->Set(data, byte, bytes);
  }
  void Touch(std::uint32_t* word, std::uint32_t value) override { real_->Touch(word, value); }
  void Fill(void* data, std::size_t words, const Contents& contents) override {
    real_->Fill(data, words, contents);
  }
  Tally Check(const void* data, std::size_t words, const Contents& contents) override {
    return real_->Check(data, words, contents);
  }
  std::unique_ptr<TransferKernel> Prepare(const std::vector<TransferWork>& transfers,
                                          const KernelSettings& settings) override {
    return real_->Prepare(transfers, settings);
  }
  void FillMatrix(ElementType type, void* data, std::size_t count, std::uint64_t seed) override {
    real_->FillMatrix(type, data, count, seed);
  }
  Tally CheckMatrix(ElementType type, const void* data, std::size_t count,
                    std::uint64_t seed) override {
    return real_->CheckMatrix(type, data, count, seed);
  }
  void ReferenceGemm(const GemmWork& work) override { real_->ReferenceGemm(work); }
  GemmTally CheckGemm(const GemmWork& work) override { return real_->CheckGemm(work); }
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

}  // namespace benchwatch::worker
