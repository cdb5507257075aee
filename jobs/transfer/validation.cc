#include "jobs/transfer/validation.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "jobs/transfer/nic_ends.h"
#include "jobs/transfer/presets.h"

namespace benchwatch::jobs::transfer {
namespace {

constexpr int kMostThreads = 1024;

bool IsAmd(const Device& gpu) { return gpu.backend == "hip"; }

InputError TransferError(const Transfer& transfer, const std::string& place,
                         const Problem& problem) {
  return {place, {fmt::format("{}: {}", ToString(transfer), problem.cause), problem.remedy}};
}

std::optional<Problem> FindShapeFault(const Transfer& transfer) {
  if (BuffersOf(transfer).empty()) return Problem{"it neither reads nor writes", "name a buffer"};
  if (transfer.executor == Executor::kEngine &&
      (transfer.sources.size() != 1 || transfer.destinations.size() != 1)) {
    return Problem{"a copy engine takes one source and one destination", "use the executor G"};
  }
  if (IsNic(transfer.executor) &&
      (transfer.sources.size() != 1 || transfer.destinations.size() != 1)) {
    return Problem{"a NIC takes one source and one destination", "name one of each"};
  }
  if (transfer.executor != Executor::kKernel && transfer.sub_executors <= 0) {
    return Problem{"only a kernel's sub-executors can be searched for or automatic",
                   "give 1 or more"};
  }
  if (transfer.executor == Executor::kCpu && transfer.sub_executors > kMostThreads) {
    return Problem{fmt::format("it asks for more than {} threads", kMostThreads), "give fewer"};
  }
  return std::nullopt;
}

std::optional<Problem> FindAbsence(bool is_gpu, int index, const LineContext& context) {
  const std::vector<int>& present = is_gpu ? context.gpus : context.nodes;
  if (std::ranges::count(present, index) > 0) return std::nullopt;
  const char* what = is_gpu ? "GPU" : "NUMA node";
  return Problem{fmt::format("there is no {} {}", what, index),
                 fmt::format("this machine has {}, numbered from 0",
                             Count(std::ssize(present), is_gpu ? "usable GPU" : what))};
}

std::optional<Problem> FindKindFault(const Buffer& buffer, const std::vector<Device>& devices) {
  if (buffer.kind == MemoryKind::kPinned || buffer.kind == MemoryKind::kPageable)
    return std::nullopt;
  const Device* gpu = FindGpu(devices, IsIndexedByGpu(buffer.kind) ? buffer.index : 0);
  const auto letter = static_cast<char>(buffer.kind);
  if (gpu != nullptr && gpu->memory_kinds.find(letter) != std::string::npos) return std::nullopt;
  return Problem{fmt::format("{} has no memory of kind {}",
                             gpu != nullptr ? gpu->model : "a machine without a GPU", letter),
                 "use one of the kinds " + (gpu != nullptr ? gpu->memory_kinds : "CH")};
}

// What is wrong on every machine, and in TransferBench too, beyond the shape of the transfer.
std::optional<Problem> FindPlacementFault(const Transfer& transfer) {
  const std::vector<Buffer> buffers = BuffersOf(transfer);
  if (transfer.executor == Executor::kKernel &&
      std::ranges::count(buffers, MemoryKind::kPageable, &Buffer::kind) > 0) {
    return Problem{"a kernel cannot reach pageable memory",
                   "use pinned memory, C, or the executor D"};
  }
  if (IsNic(transfer.executor) &&
      std::ranges::count(buffers, transfer.executor_rank, &Buffer::rank) == 0) {
    return Problem{"its executor is on neither end's rank", "put it on one of them"};
  }
  return std::nullopt;
}

// Looks for a number beyond a count that the settings give.
std::optional<Problem> FindCountFault(const Transfer& transfer, const TransferSettings& settings) {
  struct Named {
    const char* what;
    int index;
    std::optional<int> count;
  };
  const auto device = [&settings](bool is_gpu, int index) {
    return is_gpu ? Named{"GPU", index, settings.preset.gpu_count}
                  : Named{"NUMA node", index, settings.preset.node_count};
  };
  std::vector<Named> all;
  for (const Buffer& buffer : BuffersOf(transfer))
    all.push_back(device(IsIndexedByGpu(buffer.kind), buffer.index));
  if (transfer.executor == Executor::kNic) {
    all.push_back(
        {"NIC", std::max(transfer.executor_index, transfer.other_index), settings.nic.nic_count});
  } else if (!IsNic(transfer.executor)) {
    all.push_back(device(transfer.executor != Executor::kCpu, transfer.executor_index));
  }
  for (const Named& named : all) {
    if (!named.count || named.index < *named.count) continue;
    return Problem{fmt::format("there is no {} {}", named.what, named.index),
                   fmt::format("the machine is said to have {}, numbered from 0",
                               Count(*named.count, named.what))};
  }
  return std::nullopt;
}

std::optional<Problem> FindRankFault(const Transfer& transfer, int ranks) {
  const std::vector<Buffer> buffers = BuffersOf(transfer);
  const auto own = std::ranges::count(buffers, transfer.executor_rank, &Buffer::rank);
  if (!IsNic(transfer.executor) && own < std::ssize(buffers)) {
    return Problem{"through UCX, only a NIC reaches the memory of another rank",
                   "use the executor I or N"};
  }
  if (own == 0) return FindPlacementFault(transfer);
  if (HighestRank(transfer) >= ranks) {
    return Problem{fmt::format("there is no rank {}", HighestRank(transfer)),
                   fmt::format("start {} with srun, mpirun or torchrun",
                               Count(HighestRank(transfer) + 1, "rank"))};
  }
  if (ranks > 1 && transfer.sub_executors == kSearchedCount)
    return Problem{"sub-executors cannot be searched for on several ranks", "give 1 or more"};
  return std::nullopt;
}

std::optional<Problem> FindBufferFault(const Transfer& transfer, const TransferSettings& settings,
                                       const std::vector<Device>& devices, int rank) {
  const LineContext context = ContextOf(devices);
  for (const Buffer& buffer : BuffersOf(transfer)) {
    if (buffer.rank != rank) continue;
    if (auto fault = FindAbsence(IsIndexedByGpu(buffer.kind), buffer.index, context)) return fault;
    if (auto fault = FindKindFault(buffer, devices)) return fault;
    if (settings.validate_direct && IsOnGpu(buffer.kind) &&
        !IsAmd(*FindGpu(devices, buffer.index))) {
      return Problem{"only an AMD GPU's memory can be read in place by the host",
                     "leave out validate_direct"};
    }
  }
  return std::nullopt;
}

// Each rank looks at its own parts of a transfer only, since other machines may differ.
std::optional<Problem> FindMachineFault(const Transfer& transfer, const TransferSettings& settings,
                                        const Machine& machine) {
  const std::vector<Device>& devices = machine.devices;
  if (auto fault = FindRankFault(transfer, machine.ranks)) return fault;
  if (IsNic(transfer.executor)) {
    const auto fault = FindBufferFault(transfer, settings, devices, machine.rank);
    return fault ? fault : FindNicFault(transfer, settings.nic, machine);
  }
  if (transfer.executor_rank != machine.rank) return std::nullopt;
  if (auto fault = FindAbsence(transfer.executor != Executor::kCpu, transfer.executor_index,
                               ContextOf(devices)))
    return fault;
  if (auto fault = FindBufferFault(transfer, settings, devices, machine.rank)) return fault;
  if (transfer.executor == Executor::kKernel && !settings.cu_mask.empty()) {
    const Device& gpu = *FindGpu(devices, transfer.executor_index);
    if (!IsAmd(gpu)) return Problem{"only AMD GPUs have a CU mask", "leave out cu_mask"};
    if (settings.cu_mask.back() >= gpu.compute_units) {
      return Problem{
          fmt::format("cu_mask goes beyond the GPU's {} compute units", gpu.compute_units),
          "name lower ones"};
    }
  }
  return FindReachFault(transfer, devices);
}

}  // namespace

std::vector<Buffer> BuffersOf(const Transfer& transfer) {
  std::vector<Buffer> buffers = transfer.sources;
  buffers.insert(buffers.end(), transfer.destinations.begin(), transfer.destinations.end());
  return buffers;
}

void CheckTransfers(const std::vector<Transfer>& transfers, const std::string& place) {
  for (const Transfer& transfer : transfers) {
    if (const auto fault = FindShapeFault(transfer)) throw TransferError(transfer, place, *fault);
    if ((transfer.sub_executors == kSearchedCount) !=
        (transfers.front().sub_executors == kSearchedCount)) {
      throw InputError(place, {"only some transfers of this line have 0 sub-executors",
                               "search for all of them, or for none"});
    }
  }
}

std::optional<Problem> FindReachFault(const Transfer& transfer,
                                      const std::vector<Device>& devices) {
  if (auto fault = FindPlacementFault(transfer)) return fault;
  for (const Buffer& buffer : BuffersOf(transfer)) {
    if (!IsOnGpu(buffer.kind)) continue;
    const Device& owner = *FindGpu(devices, buffer.index);
    if (transfer.executor == Executor::kCpu) {
      if (IsAmd(owner) || buffer.kind == MemoryKind::kManaged) continue;
      return Problem{"CPU threads cannot reach this GPU's memory", "use the executor G or D"};
    }
    const Device& executor = *FindGpu(devices, transfer.executor_index);
    if (executor.backend != owner.backend)
      return Problem{"these GPUs are of different makes", "go through host memory"};
    if (transfer.executor == Executor::kKernel && owner.index != executor.index &&
        std::ranges::count(executor.peers, owner.index) == 0) {
      return Problem{
          fmt::format("GPU {} has no peer access to GPU {}", executor.index, owner.index),
          "use the executor D"};
    }
  }
  return std::nullopt;
}

double BytesOn(const Device& device, const TransferTest& test, const TransferSettings& settings,
               int rank) {
  double bytes = 0;
  for (const Transfer& transfer : test.transfers) {
    for (const Buffer& buffer : BuffersOf(transfer)) {
      const bool is_here = IsOnGpu(buffer.kind)
                               ? device.is_gpu() && device.usable() && device.index == buffer.index
                               : !device.is_gpu();
      if (is_here && buffer.rank == rank)
        bytes += static_cast<double>(transfer.bytes + settings.byte_offset);
    }
  }
  return bytes;
}

void CheckTestForAnotherMachine(const TransferTest& test, const TransferSettings& settings) {
  CheckTransfers(test.transfers, test.place);
  for (const Transfer& transfer : test.transfers) {
    std::optional<Problem> fault = FindPlacementFault(transfer);
    if (!fault) fault = FindCountFault(transfer, settings);
    if (fault) throw TransferError(transfer, test.place, *fault);
  }
}

void CheckTest(const TransferTest& test, const TransferSettings& settings, const Machine& machine) {
  CheckTransfers(test.transfers, test.place);
  for (const Transfer& transfer : test.transfers) {
    if (const auto fault = FindMachineFault(transfer, settings, machine))
      throw TransferError(transfer, test.place, *fault);
  }
  for (const Device& device : machine.devices)
    CheckFits(BytesOn(device, test, settings, machine.rank), device, test.place);
}

}  // namespace benchwatch::jobs::transfer
