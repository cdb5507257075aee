#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include "core/analysis/detection/point.h"

namespace benchwatch {

// The part of a run that decides its place in its series.
struct CommitRun {
  RunPlace measured;  // When it was measured, and its order of arrival.
  std::string commit;
  std::shared_ptr<const CommitFacts> facts;  // May be null.
  std::optional<bool> tip;
  std::optional<double> median;  // Absent unless the run is ok.
  bool confirmation = false;
  bool excluded = false;
  bool history = false;

  // These two are 0 and nothing if they are not known.
  [[nodiscard]] std::int64_t position() const { return facts ? facts->position : 0; }
  // No commit is newer than its run, whatever its committer's clock said.
  [[nodiscard]] std::optional<TimePoint> date() const {
    return facts && facts->date ? std::optional(std::min(*facts->date, measured.time))
                                : std::nullopt;
  }

  // How well the facts place the commit: 2 by position, 1 only by date, and 0 not at all.
  [[nodiscard]] int precision() const {
    return position() > 0 ? 2 : static_cast<int>(date().has_value());
  }

  // The order in which runs were measured. Runs of one moment are taken to be in their commits'.
  using Turn = std::tuple<TimePoint, std::int64_t, std::optional<TimePoint>, std::int64_t>;
  [[nodiscard]] Turn turn() const { return {measured.time, position(), date(), measured.sequence}; }
};

// `point` is that of `measurement`, at the time of its measuring.
inline CommitRun CommitRunOf(const Measurement& measurement, const Point& point) {
  const auto& facts = measurement.commit_facts;
  const bool has_facts = facts && !measurement.commit.empty();
  return {
      .measured = point.place,
      .commit = measurement.commit,
      .facts = has_facts ? std::make_shared<const CommitFacts>(*facts) : nullptr,
      .tip = has_facts ? facts->tip : std::nullopt,
      .median = point.outcome == Outcome::kOk ? std::optional(point.samples.median) : std::nullopt,
      .confirmation = point.confirmation,
      .excluded = point.excluded,
      .history = point.history};
}

// Makes the analysis take a run as its placement says.
inline void ApplyPlacement(Placement placement, Point& point) {
  point.excluded = point.excluded || placement == Placement::kSetAside;
  point.history = point.history || placement == Placement::kBackfillOfHistory;
}

}  // namespace benchwatch
