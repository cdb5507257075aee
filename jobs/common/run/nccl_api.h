#pragma once

// Our declarations of the part of NCCL that we call. RCCL has the same functions.
// tests/stand_ins/nccl_header_check.cc compares them with nccl.h.

#include <array>
#include <cstddef>
#include <type_traits>

namespace benchwatch::jobs {

struct NcclUniqueId {
  std::array<char, 128> bytes;
};

inline constexpr int kNcclSuccess = 0;
inline constexpr int kNcclInProgress = 7;
inline constexpr int kNcclSum = 0;
inline constexpr int kNcclFloat32 = 7;

// A communicator and a stream are each a void*, and every enumeration is an int.
#define BENCHWATCH_NCCL_FUNCTIONS(F)                                                 \
  F(ncclGetVersion, int(int*))                                                       \
  F(ncclGetErrorString, const char*(int))                                            \
  F(ncclGetUniqueId, int(NcclUniqueId*))                                             \
  F(ncclCommInitRank, int(void**, int, NcclUniqueId, int))                           \
  F(ncclCommGetAsyncError, int(void*, int*))                                         \
  F(ncclCommDestroy, int(void*))                                                     \
  F(ncclGroupStart, int())                                                           \
  F(ncclGroupEnd, int())                                                             \
  F(ncclAllReduce, int(const void*, void*, std::size_t, int, int, void*, void*))     \
  F(ncclReduceScatter, int(const void*, void*, std::size_t, int, int, void*, void*)) \
  F(ncclAllGather, int(const void*, void*, std::size_t, int, void*, void*))          \
  F(ncclBroadcast, int(const void*, void*, std::size_t, int, int, void*, void*))     \
  F(ncclSend, int(const void*, std::size_t, int, int, void*, void*))                 \
  F(ncclRecv, int(void*, std::size_t, int, int, void*, void*))

// ncclGetLastError, which releases before 2.13 lack.
using NcclLastError = const char*(void*);

struct NcclApi {
#define BENCHWATCH_NCCL_MEMBER(name, type) std::add_pointer_t<type> name = nullptr;
  BENCHWATCH_NCCL_FUNCTIONS(BENCHWATCH_NCCL_MEMBER)
#undef BENCHWATCH_NCCL_MEMBER
};

}  // namespace benchwatch::jobs
