// Stands in for NCCL on simulated GPUs, in one process or several. The ranks share a file in
// memory, and each group of calls is carried out when it ends.
//
// STAND_IN_NCCL_VERSION is the version's code. STAND_IN_NCCL_FAULT is "WHAT RANK", which makes that
// rank misbehave in each operation on more than one element:
//   output   its last element is wrong          input    its input is changed
//   idle     it writes no output                error    its calls fail
//   crash    its process is killed              freeze   its whole process stops

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "jobs/common/run/nccl_api.h"

namespace {

using benchwatch::jobs::NcclUniqueId;

constexpr std::size_t kSlotFloats = 16U << 20U;
constexpr std::size_t kMostRanks = 8;
constexpr int kSystemError = 2;
constexpr int kInvalidArgument = 4;

struct Shared {
  std::atomic<long> arrivals;
  std::array<std::array<float, kSlotFloats>, kMostRanks> slots;
};

struct Communicator {
  Shared* shared;
  int rank;
  int ranks;
  long barriers = 0;

  [[nodiscard]] const float* SlotOf(int other) const { return shared->slots.at(other).data(); }
};

// One call. It puts its input into its rank's slot, and then makes its output from all the slots.
struct Call {
  Communicator* own;
  const float* input;
  std::size_t input_count;
  std::size_t slot_offset;
  float* output;
  std::size_t output_count;
  std::function<float(std::size_t)> element;
};

thread_local std::vector<Call> pending;

bool HasFault(const Call& call, const std::string& what) {
  const char* fault = std::getenv("STAND_IN_NCCL_FAULT");
  return fault != nullptr && call.input_count + call.output_count > 2 &&
         fault == what + " " + std::to_string(call.own->rank);
}

void Barrier(const std::set<Communicator*>& ranks) {
  for (Communicator* own : ranks) {
    ++own->shared->arrivals;
    ++own->barriers;
  }
  for (const Communicator* own : ranks) {
    while (own->shared->arrivals < own->barriers * own->ranks) usleep(100);
  }
}

void Publish(const Call& call) {
  if (HasFault(call, "crash")) std::raise(SIGKILL);
  if (HasFault(call, "freeze")) std::raise(SIGSTOP);
  if (call.input == nullptr) return;
  if (HasFault(call, "input")) const_cast<float*>(call.input)[0] += 1;
  std::memcpy(call.own->shared->slots.at(call.own->rank).data() + call.slot_offset, call.input,
              call.input_count * sizeof(float));
}

void Deliver(const Call& call) {
  if (call.output == nullptr || HasFault(call, "idle")) return;
  for (std::size_t i = 0; i < call.output_count; ++i) call.output[i] = call.element(i);
  if (HasFault(call, "output")) call.output[call.output_count - 1] += 1;
}

int Add(int type, Call call) {
  if (type != benchwatch::jobs::kNcclFloat32 || call.slot_offset + call.input_count > kSlotFloats)
    return kInvalidArgument;
  if (HasFault(call, "error")) return kSystemError;
  pending.push_back(std::move(call));
  return 0;
}

float SumAt(const Communicator* own, std::size_t index) {
  float sum = 0;
  for (int rank = 0; rank < own->ranks; ++rank) sum += own->SlotOf(rank)[index];
  return sum;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int ncclGetVersion(int* version) {
  const char* code = std::getenv("STAND_IN_NCCL_VERSION");
  *version = code != nullptr ? std::stoi(code) : 22'803;
  return 0;
}

const char* ncclGetErrorString(int status) {
  return status == kSystemError ? "unhandled system error" : "invalid argument";
}

int ncclGetUniqueId(NcclUniqueId* id) {
  const int file = memfd_create("nccl", MFD_CLOEXEC);
  std::snprintf(id->bytes.data(), id->bytes.size(), "/proc/%d/fd/%d", getpid(), file);
  return ftruncate(file, sizeof(Shared)) == 0 ? 0 : kSystemError;
}

int ncclCommInitRank(Communicator** own, int ranks, NcclUniqueId id, int rank) {
  const int file = open(id.bytes.data(), O_RDWR | O_CLOEXEC);
  if (file < 0) return kSystemError;
  void* shared = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (shared == MAP_FAILED) return kSystemError;
  *own = new Communicator{static_cast<Shared*>(shared), rank, ranks};
  return 0;
}

int ncclCommGetAsyncError(Communicator* /*own*/, int* status) { return *status = 0; }

int ncclCommDestroy(Communicator* own) {
  munmap(own->shared, sizeof(Shared));
  delete own;
  return 0;
}

int ncclGroupStart() { return 0; }

int ncclGroupEnd() {
  const std::vector<Call> calls = std::exchange(pending, {});
  std::set<Communicator*> ranks;
  for (const Call& call : calls) {
    ranks.insert(call.own);
    Publish(call);
  }
  Barrier(ranks);
  for (const Call& call : calls) Deliver(call);
  Barrier(ranks);
  return 0;
}

int ncclAllReduce(const float* in, float* out, std::size_t count, int type, int /*sum*/,
                  Communicator* own, void* /*stream*/) {
  return Add(type, {own, in, count, 0, out, count, [=](std::size_t i) { return SumAt(own, i); }});
}

int ncclReduceScatter(const float* in, float* out, std::size_t count, int type, int /*sum*/,
                      Communicator* own, void* /*stream*/) {
  return Add(type, {own, in, count * own->ranks, 0, out, count,
                    [=](std::size_t i) { return SumAt(own, own->rank * count + i); }});
}

int ncclAllGather(const float* in, float* out, std::size_t count, int type, Communicator* own,
                  void* /*stream*/) {
  return Add(type, {own, in, count, 0, out, count * own->ranks, [=](std::size_t i) {
                      return own->SlotOf(static_cast<int>(i / count))[i % count];
                    }});
}

int ncclBroadcast(const float* in, float* out, std::size_t count, int type, int root,
                  Communicator* own, void* /*stream*/) {
  return Add(type,
             {own, in, count, 0, out, count, [=](std::size_t i) { return own->SlotOf(root)[i]; }});
}

int ncclSend(const float* in, std::size_t count, int type, int peer, Communicator* own,
             void* /*stream*/) {
  return Add(type, {own, in, count, peer * count, nullptr, 0, nullptr});
}

int ncclRecv(float* out, std::size_t count, int type, int peer, Communicator* own,
             void* /*stream*/) {
  return Add(type, {own, nullptr, 0, 0, out, count,
                    [=](std::size_t i) { return own->SlotOf(peer)[own->rank * count + i]; }});
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
