#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "jobs/collective/exchange.h"
#include "jobs/collective/run/kernels.h"
#include "jobs/common/run/device_pool.h"
#include "jobs/common/run/nccl.h"

namespace benchwatch::jobs::collective {

// The elements of one GPU's buffer that are wrong, and the first of them.
struct BufferFault {
  int rank = 0;
  bool is_input = false;  // The operation must leave the input as it is.
  std::size_t bad = 0;
  std::size_t count = 0;
  std::size_t index = 0;
  float found = 0;
  float expected = 0;
  std::optional<int> sender;  // The rank whose input that element is a copy of, if there is one.
};

// One timed and checked iteration on the GPUs of this process.
struct Iteration {
  double micros = 0;     // For one operation, on the GPU that took longest.
  bool is_late = false;  // The gate opened before the work was queued, so the time is not valid.
  std::vector<BufferFault> faults;
};

// The GPUs of this process as ranks of the library, with their buffers. From Join on, every process
// must make the same calls, and a call may never return if another process fails.
class Communicator {
 public:
  // The GPUs become the ranks from `first_rank` on.
  Communicator(DevicePool& pool, std::vector<Device> gpus, int first_rank, int ranks);

  // Loads the library, and allocates two buffers of `bytes` on each GPU. Throws InputError, blaming
  // `place` if they do not fit.
  void Open(std::size_t bytes, const std::string& place);
  [[nodiscard]] const Nccl& library() const { return *library_; }

  // One process makes the id, and all of them join with it.
  [[nodiscard]] std::string NewId() const;
  void Join(const std::string& id);
  void Leave();

  // Queues the operation `repeats` times, and does not wait.
  void Start(const Exchange& exchange, int repeats);
  void Finish();

  // Fills the inputs with the numbers of `round`, times `repeats` operations behind a gate, and
  // checks every element of both buffers.
  Iteration Iterate(const Exchange& exchange, int round, Duration gate, int repeats);

  // Throws if the library has noticed an error in the background, as it does for a broken link.
  // Another thread may call this during any other call but Leave.
  void CheckForErrors() const;

 private:
  struct Member {
    int rank;
    Queue* queue;
    Memory input;
    Memory output;
    Memory scratch;  // One element.
    void* communicator = nullptr;
  };

  template <typename Call>
  void AsGroup(const char* doing, const Call& call);
  void Enqueue(const Exchange& exchange, const Member& member, void* stream) const;
  void LineUp();

  DevicePool& pool_;
  std::vector<Device> gpus_;
  int first_rank_;
  int ranks_;
  std::optional<Nccl> library_;
  std::vector<Member> members_;
  std::atomic<bool> has_joined_ = false;
};

}  // namespace benchwatch::jobs::collective
