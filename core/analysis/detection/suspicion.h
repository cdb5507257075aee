#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "core/model/change.h"

namespace benchwatch {

// A run that looks bad, and the extra runs that test it. The suspect itself is no evidence, since
// it was chosen for looking bad.
class Suspicion {
 public:
  static constexpr int kExtraRuns = 4;

  enum class Verdict { kPending, kConfirmed, kRefuted };

  Suspicion() = default;

  // The suspect is ok run `index`. To confirm it, every extra run must lie on the same side of
  // `threshold` as `value`.
  Suspicion(RunPlace place, std::int64_t index, double value, double threshold)
      : place_(place), index_(index), threshold_(threshold), above_(value > threshold) {}

  Verdict Add(double extra_run) {
    if (!IsBad(extra_run)) return Verdict::kRefuted;
    extra_runs_[count_++] = extra_run;
    return count_ == kExtraRuns ? Verdict::kConfirmed : Verdict::kPending;
  }

  [[nodiscard]] bool IsBad(double value) const {
    return above_ ? value > threshold_ : value < threshold_;
  }
  [[nodiscard]] RunPlace place() const { return place_; }
  [[nodiscard]] std::int64_t index() const { return index_; }
  [[nodiscard]] std::span<const double> extra_runs() const {
    return std::span(extra_runs_).first(count_);
  }

 private:
  friend struct CheckpointFields;

  RunPlace place_;
  std::int64_t index_ = 0;
  double threshold_ = 0;
  bool above_ = false;
  int count_ = 0;
  std::array<double, kExtraRuns> extra_runs_{};
};

}  // namespace benchwatch
