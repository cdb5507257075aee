#pragma once

#include <cmath>

namespace benchwatch {

// The bits of the reading `throttle_reasons`. They are NVML's, and AMD's reasons are given in the
// same form.
inline constexpr unsigned kThrottlePowerCap = 0x4;
inline constexpr unsigned kThrottleHardware = 0x8;
inline constexpr unsigned kThrottleSoftwareThermal = 0x20;
inline constexpr unsigned kThrottleHardwareThermal = 0x40;
inline constexpr unsigned kThrottlePowerBrake = 0x80;

// Why a GPU has lowered its clocks.
struct Throttling {
  bool power_cap = false;          // This is normal under load.
  bool thermal = false;            // The core or the memory is too hot.
  bool hardware_slowdown = false;  // It usually comes with `thermal` or `power_brake`.
  bool power_brake = false;        // The machine's power supply has asked for it.
};

// `reasons` may be any number, since results can be imported.
inline Throttling ThrottlingOf(double reasons) {
  const auto bits =
      std::isfinite(reasons) ? static_cast<unsigned>(std::fmod(std::abs(reasons), 0x100)) : 0U;
  return {.power_cap = (bits & kThrottlePowerCap) != 0,
          .thermal = (bits & (kThrottleSoftwareThermal | kThrottleHardwareThermal)) != 0,
          .hardware_slowdown = (bits & kThrottleHardware) != 0,
          .power_brake = (bits & kThrottlePowerBrake) != 0};
}

}  // namespace benchwatch
