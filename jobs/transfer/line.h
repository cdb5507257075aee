#pragma once

// TransferBench's language for describing transfers. docs/reference/transfers.md defines it.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "jobs/device/memory_kind.h"
#include "jobs/transfer/kernel_settings.h"

namespace benchwatch::jobs::transfer {

enum class Executor : char { kCpu = 'C', kKernel = 'G', kEngine = 'D' };

// These two stand in for a number of sub-executors.
inline constexpr int kSearchedCount = 0;    // The fastest number, which is searched for.
inline constexpr int kAutomaticCount = -1;  // As many blocks as there are tiles of data.

struct Buffer {
  MemoryKind kind;
  int index;  // Of a NUMA node or of a GPU, as the kind says.

  bool operator==(const Buffer&) const = default;
};

bool IsIndexedByGpu(MemoryKind kind);
bool IsOnGpu(MemoryKind kind);

// One executor adds up the sources, and writes the sum to each destination.
struct Transfer {
  std::vector<Buffer> sources;
  Executor executor = Executor::kEngine;
  int executor_index = 0;
  std::vector<Buffer> destinations;
  int sub_executors = 1;
  std::uint64_t bytes = 0;  // 0 stands for the job's size.

  bool operator==(const Transfer&) const = default;
};

// Spells a transfer as in a line, such as "C0->D1->G1".
std::string ToString(const Transfer& transfer);

// What a line's wildcards and its letter U stand for.
struct LineContext {
  std::vector<int> nodes;
  std::vector<int> gpus;
  std::optional<MemoryKind> meaning_of_u;
};

// The transfers of one line, which run at the same time. Throws InputError, blaming `place`.
// It does not check that the devices exist.
std::vector<Transfer> ParseTransferLine(std::string_view line, const LineContext& context,
                                        const std::string& place);

// The refusal of something that only TransferBench itself does.
Problem OnlyInTransferBench(const std::string& what);

}  // namespace benchwatch::jobs::transfer
