#pragma once

// The two ends of a transfer between NICs, and which NIC each of them uses.

#include <optional>
#include <string>
#include <vector>

#include "jobs/transfer/kind.h"

namespace benchwatch::jobs::transfer {

enum class End { kSource, kDestination };

const Buffer& BufferAt(const Transfer& transfer, End end);

// The source writes, unless the executor is on the destination's rank only; that end then reads.
End ExecutingEnd(const Transfer& transfer);

// The numbers of the machine's NICs, nearest first. NICs that are equally near take turns, so that
// neighbouring GPUs get different ones. Ports that are down are left out.
std::vector<int> NicsNearestTo(const Buffer& buffer, const Machine& machine);

// How many NICs are equally near to a GPU and nearer than the rest. A * among slots means these.
int CountSlots(const Machine& machine);

// The NIC of an end that is on this machine's rank. Throws InputError if there is no such NIC.
std::string NicAt(const Transfer& transfer, End end, const Machine& machine);

// Why this rank cannot be its ends of a transfer between NICs, if it cannot.
std::optional<Problem> FindNicFault(const Transfer& transfer, const NicSettings& settings,
                                    const Machine& machine);

// What a series calls an end that is on this machine's rank: its NIC, or else the device that runs
// the transfer.
std::string NameOfEnd(const Transfer& transfer, End end, const Machine& machine);
std::string DeviceOfEnds(const std::string& source, const std::string& destination);

}  // namespace benchwatch::jobs::transfer
