#pragma once

// The interface between jobs and devices. A GPU backend is a module that exports a BackendEntry
// named kBackendEntry; the number in that name rises whenever this file changes. A module needs
// only C++17 and its vendor's runtime, so that a site can build one with a single command. Its
// calls throw std::exception if the device fails.

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "jobs/device/memory_kind.h"

namespace benchwatch::jobs {

using Memory = std::unique_ptr<void, std::function<void(void*)>>;

// A kernel is a struct of its arguments, in the folder of its job kind, with two more members:
//
//   static constexpr const char* kName = "LaunchExample1";
//   void RunOnCpu() const;
//
// A .cu file beside it defines `extern "C" void LaunchExample1(Stream, const Example&)`, which GPU
// backends find by that name. Raise the number whenever the struct changes, so that a module that a
// site has built earlier is refused. KernelCall is such a struct with its type erased.
struct KernelCall {
  const char* name;
  const void* arguments;
  void (*run_on_cpu)(const void* arguments);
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

  virtual void LaunchKernel(const KernelCall& call) = 0;
  virtual int WarpSize() = 0;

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

  template <typename Kernel>
  void Launch(const Kernel& kernel) {
    LaunchKernel({Kernel::kName, &kernel,
                  [](const void* erased) { static_cast<const Kernel*>(erased)->RunOnCpu(); }});
  }

  // Launches a kernel that adds to what its member `tally` points to, and returns that tally.
  template <typename Kernel>
  auto LaunchAndTally(Kernel kernel) {
    std::remove_pointer_t<decltype(kernel.tally)> tally;
    static_assert(sizeof(tally) <= kLargestTally);
    if (!tally_) tally_ = Allocate(MemoryKind::kDevice, kLargestTally);
    kernel.tally = static_cast<decltype(kernel.tally)>(tally_.get());
    CopyNow(kernel.tally, &tally, sizeof(tally));
    Launch(kernel);
    CopyNow(&tally, kernel.tally, sizeof(tally));
    return tally;
  }

 private:
  static constexpr std::size_t kLargestTally = 256;

  Memory tally_;
};

// Copies `items` to device memory, which lives as long as `owner` keeps it.
template <typename Item>
Item* Upload(const std::vector<Item>& items, Queue& queue, std::vector<Memory>& owner) {
  // The spare item gives an empty list an address.
  void* data =
      owner.emplace_back(queue.Allocate(MemoryKind::kDevice, (items.size() + 1) * sizeof(Item)))
          .get();
  if (!items.empty()) queue.CopyNow(data, items.data(), items.size() * sizeof(Item));
  return static_cast<Item*>(data);
}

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

  // Lists the GPUs without creating a context on any.
  virtual std::vector<GpuInfo> Gpus() = 0;

  // The name and version of the runtime, such as "CUDA 13.0".
  virtual std::string Runtime() = 0;

  // The backend must outlive the queue. An empty `cu_mask` allows all compute units.
  virtual std::unique_ptr<Queue> Open(const std::string& gpu_id,
                                      const std::vector<int>& cu_mask) = 0;
};

// Returns the address of a function that the module exports, or null if it has none of that name.
using SymbolFinder = std::function<void*(const char* name)>;
using BackendEntry = Backend*(const SymbolFinder& find_symbol);
inline constexpr const char* kBackendEntry = "BenchwatchBackend2";

}  // namespace benchwatch::jobs
