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
};

// How runs scatter around their levels, on the scale of a RunWindow.
struct Noise {
  double spread = 0;    // Like a standard deviation.
  double burst = 0;     // The farthest that two runs in a row have strayed to one side.
  double farthest = 0;  // The farthest that one has.
};

// The runs of a ring, oldest first, on a scale where 0.01 is about 1%: logarithms if all are
// positive, because timing noise is proportional to the level, and otherwise shares of the largest.
class RunWindow {
 public:
  // `runs` is how many the ring has ever been given: at least one.
  RunWindow(const RunRing& ring, std::int64_t runs);

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] std::int64_t RunAt(int position) const { return first_run_ + position; }
  // Of a run that may have left the window, which then counts as its first.
  [[nodiscard]] int PositionOf(std::int64_t run) const;

  [[nodiscard]] double operator[](int position) const { return scaled_[position]; }
  [[nodiscard]] std::span<const double> Scaled(int from, int to) const;
  [[nodiscard]] std::span<const double> Raw(int from, int to) const;
  [[nodiscard]] double Scale(double raw) const;
  // The value that lies `distance` from `raw` on the scale.
  [[nodiscard]] double Moved(double raw, double distance) const;

  // Of the runs before `end`. Each counts by its distance from its own level, so that what was
  // learned outlasts a change.
  [[nodiscard]] Noise NoiseBefore(int end) const;
  // A low quantile of the distances between neighbours before `end`. Neither steps nor a second
  // level of noise raise it.
  [[nodiscard]] double JitterBefore(int end) const;

 private:
  std::int64_t first_run_;
  int size_;
  double unit_ = 0;  // 0 for logarithms.
  std::array<double, kWindowRuns> raw_{};
  std::array<double, kWindowRuns> scaled_{};
  std::array<bool, kWindowRuns> starts_level_{};
};

}  // namespace benchwatch
