#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "core/model/change.h"
#include "core/model/series.h"

namespace benchwatch {

struct DetectorSettings {
  // Smaller shifts are never reported. It applies to the ratio of the larger level to the smaller,
  // so that a time and the matching rate are judged alike.
  double min_change_percent = 0.5;

  bool operator==(const DetectorSettings&) const = default;
};

// How far apart two levels are, in the terms of `min_change_percent`. Infinite if they differ and
// are not of one sign.
double RatioPercent(double a, double b);

// Finds lasting shifts in one series, from one value for each run. It is a pure function of its
// settings and the values so far: it reads no clock, its size is fixed, and it may be copied as
// bytes. docs/detection.md describes the method.
class Detector {
 public:
  Detector(Better better, const DetectorSettings& settings)
      : better_(better), settings_(settings) {}

  // Takes the median of the next ok run, and returns the change that it reveals, if any.
  std::optional<Change> Add(RunPlace place, double value);

  [[nodiscard]] Better better() const { return better_; }
  [[nodiscard]] const DetectorSettings& settings() const { return settings_; }
  [[nodiscard]] std::int64_t runs() const { return runs_; }
  [[nodiscard]] std::int64_t runs_at_level() const { return runs_ - level_start_; }

  // These three need at least one run.

  // Follows the data: the median of the latest runs since the last change.
  [[nodiscard]] double Level() const;
  // The run-to-run spread in percent. Nothing for a series that is not all positive.
  [[nodiscard]] std::optional<double> NoisePercent() const;
  // The smallest step that three runs would reveal, in percent, if that can be said yet.
  [[nodiscard]] std::optional<double> VisiblePercent() const;

 private:
  class Window;

  static constexpr int kWindow = 64;
  static constexpr int kPlaces = 24;

  Better better_;
  DetectorSettings settings_;
  std::int64_t runs_ = 0;
  std::int64_t level_start_ = 0;
  // Rings, indexed by run number.
  std::array<double, kWindow> values_{};
  std::array<bool, kWindow> starts_level_{};
  std::array<RunPlace, kPlaces> places_{};
};

}  // namespace benchwatch
