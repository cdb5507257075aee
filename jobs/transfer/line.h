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

enum class Executor : char {
  kCpu = 'C',
  kKernel = 'G',
  kEngine = 'D',
  kNic = 'I',
  kNearestNic = 'N'
};

bool IsNic(Executor executor);

// These two stand in for a number of sub-executors.
inline constexpr int kSearchedCount = 0;    // The fastest number, which is searched for.
inline constexpr int kAutomaticCount = -1;  // As many blocks as there are tiles of data.

// Stands in for an index of the executor N: the NIC is the one nearest to that end's buffer.
inline constexpr int kNearBuffer = -1;

struct Buffer {
  MemoryKind kind;
  int index;  // Of a NUMA node or of a GPU, as the kind says.
  int rank = 0;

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
  int executor_rank = 0;
  // A NIC executor has a second index, for the end that does not execute. A slot of the executor N
  // counts from the nearest NIC.
  int other_index = 0;
  int slot = 0;
  int other_slot = 0;

  bool operator==(const Transfer&) const = default;
};

// Spells a transfer as in a line, such as "C0->D1->G1".
// Ranks are spelled if `with_ranks` asks for that, or if the transfer has any but rank 0.
std::string ToString(const Transfer& transfer, bool with_ranks = false);

// The same with its sub-executors and its size, such as "(C0->D1->G1 1 64M)".
std::string Description(const Transfer& transfer, bool with_ranks = false);
std::string CountText(int sub_executors);

int HighestRank(const Transfer& transfer);

// 0, 1 and so on.
std::vector<int> NumbersBelow(int count);

// What a line's wildcards and its letter U stand for.
struct LineContext {
  std::vector<int> nodes;
  std::vector<int> gpus;
  std::optional<MemoryKind> meaning_of_u;
  int nics = 1;
  int slots = 1;
  int ranks = 1;
  bool repeats_for_ranks = true;  // Otherwise a rank that is left out is rank 0.
};

// The transfers of one line, which run at the same time. Throws InputError, blaming `place`.
// It does not check that the devices exist.
std::vector<Transfer> ParseTransferLine(std::string_view line, const LineContext& context,
                                        const std::string& place);

// The refusal of something that only TransferBench itself does.
Problem OnlyInTransferBench(const std::string& what);

}  // namespace benchwatch::jobs::transfer
