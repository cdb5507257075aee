#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "core/model/change.h"

namespace benchwatch {

// A run that looks bad, and the extra runs that test it. The suspect itself is no evidence, since
// it was chosen for looking bad. It may be copied as bytes.
class Suspicion {
 public:
  static constexpr int kExtraRuns = 4;

  enum class Verdict { kPending, kConfirmed, kRefuted };

  // The suspect is ok run `index`. To confirm it, every extra run must lie on the same side of
  // `bar` as `value`.
  Suspicion(RunPlace place, std::int64_t index, double value, double bar)
      : place_(place), index_(index), bar_(bar), above_(value > bar) {}

  Verdict Add(double extra_run) {
    if (!IsBad(extra_run)) return Verdict::kRefuted;
    extra_runs_[count_++] = extra_run;
    return count_ == kExtraRuns ? Verdict::kConfirmed : Verdict::kPending;
  }

  [[nodiscard]] bool IsBad(double value) const { return above_ ? value > bar_ : value < bar_; }
  [[nodiscard]] RunPlace place() const { return place_; }
  [[nodiscard]] std::int64_t index() const { return index_; }
  [[nodiscard]] std::span<const double> extra_runs() const {
    return std::span(extra_runs_).first(count_);
  }

 private:
  RunPlace place_;
  std::int64_t index_;
  double bar_;
  bool above_;
  int count_ = 0;
  std::array<double, kExtraRuns> extra_runs_{};
};

}  // namespace benchwatch
