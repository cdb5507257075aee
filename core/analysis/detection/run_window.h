#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace benchwatch {

inline constexpr int kWindowRuns = 64;

// The medians of a series' latest runs, by run number modulo kWindowRuns.
struct RunRing {
  std::array<double, kWindowRuns> values{};
  std::array<bool, kWindowRuns> starts_level{};
  // Runs that say nothing about the level or its noise, such as those of a step that did not last.
  std::array<bool, kWindowRuns> set_aside{};

  void Put(std::int64_t run, double value) {
    values[run % kWindowRuns] = value;
    starts_level[run % kWindowRuns] = false;
    set_aside[run % kWindowRuns] = false;
  }
};

// The direction of a move. Its value is the sign of the move.
enum class Direction { kBelow = -1, kAbove = 1 };

constexpr Direction DirectionOf(double move) {
  return move < 0 ? Direction::kBelow : Direction::kAbove;
}
constexpr Direction Opposite(Direction side) {
  return side == Direction::kAbove ? Direction::kBelow : Direction::kAbove;
}
// How far `move` goes towards `side`; negative if it goes the other way.
constexpr double Towards(Direction side, double move) { return static_cast<int>(side) * move; }

// Like RobustSpread, but a long tail of values on the other side of the median does not widen it.
double SpreadTowards(std::span<const double> values, Direction side);

// How runs scatter around their levels, on the scale of a RunWindow.
struct Noise {
  double spread = 0;    // Like a standard deviation.
  double burst = 0;     // The farthest that two runs in a row have strayed.
  double farthest = 0;  // The farthest that one run has strayed.
};

// The runs of a ring that are not set aside, oldest first, on a scale where 0.01 is about 1%. The
// scale is logarithmic if all runs are positive, because timing noise is proportional to the level.
// Otherwise it gives each run as a share of the largest.
class RunWindow {
 public:
  // `runs` is how many the ring has ever been given. At least one of its runs must not be set
  // aside.
  RunWindow(const RunRing& ring, std::int64_t runs);

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] std::int64_t RunAt(int position) const { return runs_[position]; }
  // The position of `run`, or of the next run that the window holds.
  [[nodiscard]] int PositionOf(std::int64_t run) const;

  [[nodiscard]] double operator[](int position) const { return scaled_[position]; }
  [[nodiscard]] std::span<const double> Scaled(int from, int to) const;
  [[nodiscard]] std::span<const double> Raw(int from, int to) const;
  [[nodiscard]] double Scale(double raw) const;
  // The value that lies `distance` from `raw` on the scale.
  [[nodiscard]] double Moved(double raw, double distance) const;

  // The noise of the runs before `end`. Each run counts by its distance from its own level, so that
  // what was learned outlasts a change.
  [[nodiscard]] Noise NoiseBefore(int end) const;
  // The part of that noise which could be mistaken for a lasting move to `side`. Runs that stray
  // the other way add nothing to its spread or its burst. A few blips, which are stretches of runs
  // far outside the rest, are left out.
  [[nodiscard]] Noise NoiseTowards(Direction side, int end) const;
  // The farthest that a run before `end` has strayed to `side` of its level.
  [[nodiscard]] double FarthestTowards(Direction side, int end) const;
  // A low quantile of the distances between neighbours before `end`. Neither steps nor a second
  // level of noise raise it.
  [[nodiscard]] double JitterBefore(int end) const;

 private:
  // How far each run before `end` lies towards `side` from its own level.
  [[nodiscard]] std::vector<double> ResidualsBefore(int end, Direction side) const;

  int size_ = 0;
  double unit_ = 0;  // 0 for logarithms.
  std::array<std::int64_t, kWindowRuns> runs_{};
  std::array<double, kWindowRuns> raw_{};
  std::array<double, kWindowRuns> scaled_{};
  std::array<bool, kWindowRuns> starts_level_{};
};

}  // namespace benchwatch
