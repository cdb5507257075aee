#pragma once

#include <cmath>

namespace benchwatch {

enum class Method {
  kAuto,    // The detector.
  kMood,    // Mood's median test of each run's samples against the previous run's.
  kLimits,  // Fixed limits.
};

// How one series is judged.
struct DetectorSettings {
  double min_change_percent = 0.5;  // As RatioPercent. Smaller shifts are never reported.
  double caution = 1;               // Scales the evidence that a change needs.
  Method method = Method::kAuto;
  double at_least = -HUGE_VAL;  // For kLimits, in the series' unit.
  double at_most = HUGE_VAL;
  bool notify_counters = false;

  bool operator==(const DetectorSettings&) const = default;
};

}  // namespace benchwatch
