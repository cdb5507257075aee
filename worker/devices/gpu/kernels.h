#pragma once

// Each Launch function queues one kernel. Tallies are in device memory, and are added to.

#include "worker/devices/distance_work.h"
#include "worker/devices/gemm_work.h"
#include "worker/devices/gpu/runtime.h"
#include "worker/devices/transfer_work.h"

namespace benchwatch::worker {

// Which part of which transfer a block or a warp does, and when it did it, in ticks of any length.
struct SubExecutor {
  int transfer;
  int number;
  unsigned long long start;
  unsigned long long stop;
};

// All of its pointers are to device memory.
struct TransferLaunch {
  const TransferWork* transfers;
  SubExecutor* table;  // Null if there is one transfer, whose parts need no looking up or timing.
  int sub_executors;
  KernelSettings settings;
  float* sink;  // Keeps the compiler from dropping the loads of a transfer that only reads.
};

void LaunchTransfers(Stream stream, const TransferLaunch& launch, int blocks);

// The same for the commonest case, with fewer registers and no lookups: one source and one
// destination in whole, aligned words, whose sub-executors are blocks in a single team.
void LaunchPlainCopy(Stream stream, const TransferWork& work, const KernelSettings& settings,
                     int warp_size);

void LaunchSpin(Stream stream, long long cycles);
void LaunchTouch(Stream stream, std::uint32_t* word, std::uint32_t value);
void LaunchFill(Stream stream, void* data, std::size_t words, const Contents& contents);
void LaunchCheck(Stream stream, const void* data, std::size_t words, const Contents& contents,
                 Tally* tally);

void LaunchFillMatrix(Stream stream, ElementType type, void* data, std::size_t count,
                      std::uint64_t seed);
void LaunchCheckMatrix(Stream stream, ElementType type, const void* data, std::size_t count,
                       std::uint64_t seed, Tally* tally);
void LaunchPortableGemm(Stream stream, const GemmCall& call);
void LaunchReferenceGemm(Stream stream, const GemmWork& work);
void LaunchCheckGemm(Stream stream, const GemmWork& work, GemmTally* tally);

void LaunchShortestDistance(Stream stream, const DistanceWork& work);

#ifndef BENCHWATCH_HIP
// Such as 800. A later GPU can compile those kernels for itself.
int OldestCudaArchitecture();
#endif

}  // namespace benchwatch::worker
