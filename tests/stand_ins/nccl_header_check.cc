// Where nccl.h is found, this compiles only if our declarations of NCCL agree with it.

#include "jobs/common/run/nccl_api.h"

#if __has_include(<nccl.h>)
#include <nccl.h>

namespace benchwatch::jobs {

// Whether a value is passed alike under both types. Our void* stands for any handle.
template <typename Ours, typename Theirs>
constexpr bool IsPassedAlike() {
  if constexpr (std::is_void_v<Ours> || std::is_void_v<Theirs>) {
    return std::is_void_v<Ours> && std::is_const_v<Ours> == std::is_const_v<Theirs>;
  } else if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    return IsPassedAlike<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
  } else {
    return std::is_pointer_v<Ours> == std::is_pointer_v<Theirs> &&
           std::is_class_v<Ours> == std::is_class_v<Theirs> && sizeof(Ours) == sizeof(Theirs);
  }
}

template <typename Ours, typename Theirs>
inline constexpr bool kIsCalledAlike = false;

template <typename OurResult, typename... Ours, typename TheirResult, typename... Theirs>
inline constexpr bool kIsCalledAlike<OurResult(Ours...), TheirResult(Theirs...)> =
    IsPassedAlike<OurResult, TheirResult>() && (IsPassedAlike<Ours, Theirs>() && ...);

#define CHECK_FUNCTION(name, type) static_assert(kIsCalledAlike<type, decltype(::name)>, #name);
BENCHWATCH_NCCL_FUNCTIONS(CHECK_FUNCTION)
#if NCCL_VERSION_CODE >= 21300
CHECK_FUNCTION(ncclGetLastError, NcclLastError)
#endif
#if NCCL_VERSION_CODE >= 21400
static_assert(kNcclInProgress == ncclInProgress);
#endif
static_assert(kNcclSuccess == ncclSuccess && kNcclSum == ncclSum && kNcclFloat32 == ncclFloat32);

}  // namespace benchwatch::jobs
#endif
