#pragma once

#include <optional>

#include "core/analysis/detection/point.h"

namespace benchwatch {

// Since when a series has been giving wrong answers, or failing.
struct FailureStreak {
  RunPlace first_bad;
  Duration run_spacing{};
};

// Follows the outcomes of one series.
class FailureCounter {
 public:
  // `run_spacing` is the time since the series' previous run.
  void Add(const Point& point, Duration run_spacing);

  [[nodiscard]] const std::optional<FailureStreak>& wrong_answers() const { return wrong_answers_; }
  [[nodiscard]] const std::optional<FailureStreak>& failures() const { return failures_; }
  // Whether the latest run that says anything about the device was ok.
  [[nodiscard]] bool recovering() const { return oks_in_a_row_ > 0; }

 private:
  friend struct CheckpointFields;

  int oks_in_a_row_ = 0;
  int failures_in_a_row_ = 0;
  FailureStreak first_failure_;
  std::optional<FailureStreak> wrong_answers_;
  std::optional<FailureStreak> failures_;
};

}  // namespace benchwatch
