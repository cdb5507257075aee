#include "jobs/collective/run/communicator.h"

#include <algorithm>
#include <utility>

namespace benchwatch::jobs::collective {
namespace {

constexpr int kRoot = 0;

// The library's queues are finite, so beyond this many operations the gate need not wait.
constexpr int kOperationsBehindGate = 16;

// As floats, these bytes are NaN.
constexpr std::uint8_t kPoisonByte = 0xFF;

Contents InputOf(int rank, const Exchange& exchange, int round) {
  return {Contents::Source::kOneRank, rank, 0, 0, exchange.ranks, round};
}

Contents OutputOf(int rank, const Exchange& exchange, int round) {
  const Operation operation = exchange.operation;
  if (operation == Operation::kBroadcast) return InputOf(kRoot, exchange, round);
  const bool sums = operation == Operation::kAllReduce || operation == Operation::kReduceScatter;
  const bool scatters = operation == Operation::kReduceScatter || operation == Operation::kAllToAll;
  return {.source = sums ? Contents::Source::kSum : Contents::Source::kEachRank,
          .rank = 0,
          .block = exchange.count(),
          .offset = scatters ? rank * exchange.count() : 0,
          .ranks = exchange.ranks,
          .round = round};
}

float* FloatsOf(const Memory& memory) { return static_cast<float*>(memory.get()); }

// `fault` already says which buffer it is.
void AddFault(Queue& queue, const Memory& buffer, const Contents& contents, BufferFault fault,
              std::vector<BufferFault>& faults) {
  const Tally tally = queue.LaunchAndTally(CheckContents{FloatsOf(buffer), fault.count, contents});
  if (tally.bad == 0) return;
  fault.bad = tally.bad;
  fault.index = tally.first_bad;
  fault.expected = ElementOf(contents, fault.index);
  queue.CopyNow(&fault.found, FloatsOf(buffer) + fault.index, sizeof(float));
  if (contents.source == Contents::Source::kEachRank) {
    fault.sender = static_cast<int>(fault.index / contents.block);
  } else if (contents.source == Contents::Source::kOneRank && !fault.is_input) {
    fault.sender = contents.rank;
  }
  faults.push_back(fault);
}

}  // namespace

Communicator::Communicator(DevicePool& pool, std::vector<Device> gpus, int first_rank, int ranks)
    : pool_(pool), gpus_(std::move(gpus)), first_rank_(first_rank), ranks_(ranks) {}

// One thread may drive several GPUs only if it makes their calls as a group.
template <typename Call>
void Communicator::AsGroup(const char* doing, const Call& call) {
  library_->Require(library_->ncclGroupStart(), doing);
  for (Member& member : members_) call(member, member.queue->Activate());
  library_->Require(library_->ncclGroupEnd(), doing);
}

void Communicator::Open(std::size_t bytes, const std::string& place) {
  library_.emplace(gpus_.front().backend);
  for (const Device& gpu : gpus_) pool_.RequireFree(gpu, 2 * bytes, place);
  for (const Device& gpu : gpus_) {
    Queue& queue = pool_.QueueOf(gpu);
    members_.push_back({first_rank_ + static_cast<int>(members_.size()), &queue,
                        queue.Allocate(MemoryKind::kDevice, bytes),
                        queue.Allocate(MemoryKind::kDevice, bytes),
                        queue.Allocate(MemoryKind::kDevice, sizeof(float))});
    queue.Set(members_.back().scratch.get(), 0, sizeof(float));
  }
  Finish();
}

std::string Communicator::NewId() const {
  NcclUniqueId id{};
  library_->Require(library_->ncclGetUniqueId(&id), "to start");
  return {id.bytes.begin(), id.bytes.end()};
}

void Communicator::Join(const std::string& id) {
  constexpr const char* kDoing = "to connect the GPUs";
  NcclUniqueId unique{};
  id.copy(unique.bytes.data(), unique.bytes.size());
  AsGroup(kDoing, [&](Member& member, void* /*stream*/) {
    library_->Require(library_->ncclCommInitRank(&member.communicator, ranks_, unique, member.rank),
                      kDoing);
  });
  has_joined_ = true;
  // The first call of each kind makes connections, which must not happen behind a gate.
  LineUp();
  Finish();
}

void Communicator::Leave() {
  has_joined_ = false;
  for (Member& member : members_) {
    member.queue->Activate();
    library_->Require(library_->ncclCommDestroy(member.communicator), "to end");
  }
  members_.clear();
}

void Communicator::Enqueue(const Exchange& exchange, const Member& member, void* stream) const {
  const Nccl& nccl = *library_;
  const auto require = [&nccl](int status) { nccl.Require(status, "to queue an operation"); };
  const float* in = FloatsOf(member.input);
  float* out = FloatsOf(member.output);
  const std::size_t count = exchange.count();
  void* own = member.communicator;
  switch (exchange.operation) {
    case Operation::kAllReduce:
      return require(nccl.ncclAllReduce(in, out, count, kNcclFloat32, kNcclSum, own, stream));
    case Operation::kReduceScatter:
      return require(nccl.ncclReduceScatter(in, out, count, kNcclFloat32, kNcclSum, own, stream));
    case Operation::kAllGather:
      return require(nccl.ncclAllGather(in, out, count, kNcclFloat32, own, stream));
    case Operation::kBroadcast:
      return require(nccl.ncclBroadcast(in, out, count, kNcclFloat32, kRoot, own, stream));
    case Operation::kAllToAll:
      for (int peer = 0; peer < ranks_; ++peer) {
        require(nccl.ncclSend(in + peer * count, count, kNcclFloat32, peer, own, stream));
        require(nccl.ncclRecv(out + peer * count, count, kNcclFloat32, peer, own, stream));
      }
  }
}

void Communicator::Start(const Exchange& exchange, int repeats) {
  for (int i = 0; i < repeats; ++i) {
    AsGroup("to start an operation",
            [&](const Member& member, void* stream) { Enqueue(exchange, member, stream); });
  }
}

void Communicator::Finish() {
  for (const Member& member : members_) member.queue->Finish();
}

// No GPU gets past an all-reduce until all have reached it. One of a single element therefore keeps
// the wait for a process that starts late out of the others' times.
void Communicator::LineUp() {
  constexpr const char* kDoing = "to line the GPUs up";
  AsGroup(kDoing, [&](const Member& member, void* stream) {
    library_->Require(library_->ncclAllReduce(member.scratch.get(), member.scratch.get(), 1,
                                              kNcclFloat32, kNcclSum, member.communicator, stream),
                      kDoing);
  });
}

Iteration Communicator::Iterate(const Exchange& exchange, int round, Duration gate, int repeats) {
  for (const Member& member : members_) {
    member.queue->Launch(FillContents{FloatsOf(member.input), exchange.input_count(),
                                      InputOf(member.rank, exchange, round)});
    member.queue->Set(member.output.get(), kPoisonByte, exchange.output_count() * sizeof(float));
  }
  Finish();

  Queue& gate_owner = *members_.front().queue;
  gate_owner.CloseGate(gate);
  for (const Member& member : members_) {
    if (member.queue != &gate_owner) member.queue->WaitAtGateOf(gate_owner);
  }
  LineUp();
  for (const Member& member : members_) member.queue->MarkStart();
  const int behind_gate = std::min(repeats, kOperationsBehindGate);
  Start(exchange, behind_gate);
  Iteration iteration{.is_late = gate_owner.GateIsOpen()};
  Start(exchange, repeats - behind_gate);
  for (const Member& member : members_) member.queue->MarkEnd();
  for (const Member& member : members_)
    iteration.micros = std::max(iteration.micros, member.queue->MicrosBetweenMarks() / repeats);

  for (const Member& member : members_) {
    AddFault(*member.queue, member.input, InputOf(member.rank, exchange, round),
             {.rank = member.rank, .is_input = true, .count = exchange.input_count()},
             iteration.faults);
    AddFault(*member.queue, member.output, OutputOf(member.rank, exchange, round),
             {.rank = member.rank, .count = exchange.output_count()}, iteration.faults);
  }
  return iteration;
}

void Communicator::CheckForErrors() const {
  if (!has_joined_) return;
  for (const Member& member : members_) {
    int status = kNcclSuccess;
    library_->Require(library_->ncclCommGetAsyncError(member.communicator, &status),
                      "to give its state");
    if (status != kNcclInProgress) library_->Require(status, "during an operation");
  }
}

}  // namespace benchwatch::jobs::collective
