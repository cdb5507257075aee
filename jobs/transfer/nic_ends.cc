#include "jobs/transfer/nic_ends.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/model/hardware/device_link.h"
#include "jobs/common/nics.h"

namespace benchwatch::jobs::transfer {
namespace {

constexpr std::uint64_t kMostRequests = 1U << 16U;

struct NearNic {
  int number;
  int closeness;
};

std::vector<NearNic> SortedByCloseness(const Buffer& buffer, const Machine& machine) {
  const Device* gpu =
      IsIndexedByGpu(buffer.kind) ? FindGpu(machine.devices, buffer.index) : nullptr;
  std::vector<NearNic> nics;
  for (int number = 0; number < std::ssize(machine.nics); ++number) {
    const std::string& nic = machine.nics[number];
    if (IsRdmaNic(nic) && !IsActiveRdmaNic(nic)) continue;
    nics.push_back({number, gpu != nullptr ? Closeness(nic, *gpu)
                                           : static_cast<int>(NumaNodeOfNic(nic) == buffer.index)});
  }
  std::ranges::stable_sort(nics, std::greater(), &NearNic::closeness);
  return nics;
}

std::ptrdiff_t CountNearest(const std::vector<NearNic>& nics) {
  return nics.empty() ? 0 : std::ranges::count(nics, nics.front().closeness, &NearNic::closeness);
}

}  // namespace

const Buffer& BufferAt(const Transfer& transfer, End end) {
  return (end == End::kSource ? transfer.sources : transfer.destinations).front();
}

End ExecutingEnd(const Transfer& transfer) {
  return transfer.executor_rank == transfer.sources.front().rank ? End::kSource : End::kDestination;
}

std::vector<int> NicsNearestTo(const Buffer& buffer, const Machine& machine) {
  std::vector<NearNic> nics = SortedByCloseness(buffer, machine);
  if (const std::ptrdiff_t nearest = CountNearest(nics); nearest > 0)
    std::rotate(nics.begin(), nics.begin() + buffer.index % nearest, nics.begin() + nearest);
  std::vector<int> numbers(nics.size());
  std::ranges::transform(nics, numbers.begin(), &NearNic::number);
  return numbers;
}

int CountSlots(const Machine& machine) {
  constexpr int kLetters = 26;
  const std::vector<NearNic> nics = SortedByCloseness({MemoryKind::kDevice, 0}, machine);
  return std::clamp(static_cast<int>(CountNearest(nics)), 1, kLetters);
}

std::string NicAt(const Transfer& transfer, End end, const Machine& machine) {
  const bool executes = end == ExecutingEnd(transfer);
  const int index = executes ? transfer.executor_index : transfer.other_index;
  const std::string present =
      fmt::format("this machine has {}, numbered from 0: {}",
                  Count(std::ssize(machine.nics), "NIC"), Join(machine.nics, ", "));
  if (transfer.executor == Executor::kNic) {
    if (index < std::ssize(machine.nics)) return machine.nics[index];
    throw InputError({fmt::format("there is no NIC {}", index), present});
  }
  if (index != kNearBuffer && FindGpu(machine.devices, index) == nullptr) {
    throw InputError({fmt::format("there is no GPU {} for a NIC to be near", index),
                      "write a bare N, which goes by the buffers"});
  }
  const std::vector<int> nearest = NicsNearestTo(
      index == kNearBuffer ? BufferAt(transfer, end) : Buffer{MemoryKind::kDevice, index}, machine);
  const int slot = executes ? transfer.slot : transfer.other_slot;
  if (slot < std::ssize(nearest)) return machine.nics[nearest[slot]];
  throw InputError(
      {fmt::format("no NIC that is up fills slot {}", static_cast<char>('A' + slot)), present});
}

std::optional<Problem> FindNicFault(const Transfer& transfer, const NicSettings& settings,
                                    const Machine& machine) {
  if (transfer.sub_executors > kMostQueuePairs)
    return Problem{fmt::format("it asks for more than {} queue pairs", kMostQueuePairs),
                   "give fewer"};
  if (transfer.bytes / settings.chunk_bytes > kMostRequests) {
    return Problem{fmt::format("it would take more than {} requests", kMostRequests),
                   "raise nic_chunk_bytes"};
  }
  for (const End end : {End::kSource, End::kDestination}) {
    if (BufferAt(transfer, end).rank != machine.rank) continue;
    try {
      const std::string nic = NicAt(transfer, end, machine);
      if (auto absence = FindNicAbsence(nic)) return absence;
      UcxVariablesFor(settings, nic);
    } catch (const InputError& error) {
      return error.problem();
    }
  }
  return std::nullopt;
}

std::string NameOfEnd(const Transfer& transfer, End end, const Machine& machine) {
  if (IsNic(transfer.executor)) return NicAt(transfer, end, machine);
  if (end == End::kDestination) return "";
  return transfer.executor == Executor::kCpu
             ? std::string(kCpuDevice)
             : FindGpu(machine.devices, transfer.executor_index)->id;
}

std::string DeviceOfEnds(const std::string& source, const std::string& destination) {
  return destination.empty() ? source : DeviceLink{{source, destination}}.ToString();
}

}  // namespace benchwatch::jobs::transfer
