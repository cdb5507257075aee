#include "core/model/hardware/limiter.h"

#include <array>
#include <cstddef>

#include "core/base/lookup.h"

namespace benchwatch {
namespace {

constexpr std::array<std::string_view, 4> kLimiterNames{"neither power nor heat", "the power limit",
                                                        "heat", "the power supply"};

}  // namespace

std::optional<Limiter> LimiterOf(const NumberMap& telemetry) {
  const std::optional<double> code = FindValue(telemetry, kLimitedBy);
  // An imported result may have any number there.
  for (std::size_t i = 0; i < kLimiterNames.size(); ++i) {
    if (code == static_cast<double>(i)) return static_cast<Limiter>(i);
  }
  return std::nullopt;
}

std::string_view ToString(Limiter limiter) {
  return kLimiterNames.at(static_cast<std::size_t>(limiter));
}

}  // namespace benchwatch
