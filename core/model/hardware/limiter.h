#pragma once

#include <optional>
#include <string_view>

#include "core/model/series.h"

namespace benchwatch {

// What held a GPU back under a lasting load. A result gives the number as its telemetry kLimitedBy.
enum class Limiter {
  kNeither = 0,     // Neither power nor heat did.
  kPowerLimit = 1,  // This is normal.
  kHeat = 2,
  kPowerSupply = 3,  // It has asked the GPU to slow down.
};

inline constexpr const char* kLimitedBy = "limited_by";

// Nothing if the result does not say.
std::optional<Limiter> LimiterOf(const NumberMap& telemetry);

// The subject of "... held it back", such as "heat".
std::string_view ToString(Limiter limiter);

}  // namespace benchwatch
