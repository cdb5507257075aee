#include "core/analysis/detection/lasting_step.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "core/analysis/detection/clear_step.h"
#include "core/analysis/statistics.h"

namespace benchwatch {
namespace {

// Distances here are on the scale of a RunWindow.

// A lasting step needs this much evidence, in nats. At least the second amount must be the lead of
// its start in the search.
constexpr double kEvidenceNats = 7.25;
constexpr double kLeastLeadNats = 1.1;
// The rest comes from its size, since noise makes small steps far more often than large ones. A
// step gains this many nats for each factor of e above the neutral size, within the two bounds.
constexpr double kNatsForSize = 1.9;
constexpr double kNeutralSize = 0.03;
constexpr double kSmallestSize = 0.005;
constexpr double kLargestSize = 0.3;
// The same for its size in scaled median absolute deviations of the runs around it.
constexpr double kNatsForDeviations = 1.8;
constexpr double kNeutralDeviations = 3;
constexpr double kMostDeviations = 8;
// It loses this many nats for each factor of e by which the level before it is short of these runs.
constexpr double kNatsForShortLevel = 0.6;
constexpr double kRunsToKnowLevel = 12;
// It began at most this many runs ago.
constexpr int kOldestStart = 40;

// A mixed step shows in the median of this many runs, and follows a level at least as long.
constexpr int kMixedRuns = 12;
// At least this share of the runs since its start are at the new level.
constexpr double kMixedShare = 0.6;
// At most this share of the runs before it were.
constexpr double kMixedShareBefore = 0.03;
// It is at least this large, and this many spreads.
constexpr double kMixedSize = 0.2;
constexpr double kMixedSpreads = 3;
constexpr int kMixedOldest = 24;

int CountNearer(std::span<const double> values, double near, double far) {
  return static_cast<int>(
      std::ranges::count_if(values, [=](double value) { return IsNearer(value, near, far); }));
}

// What the two levels add to the evidence of a step between them. It may be negative.
double NatsFromLevels(std::span<const double> before, std::span<const double> after) {
  const double size = std::abs(Median(after) - Median(before));
  const double deviation = std::hypot(ScaledMad(before), ScaledMad(after)) / std::numbers::sqrt2;
  const double deviations = size < kMostDeviations * deviation ? size / deviation : kMostDeviations;
  const double known = std::min(1.0, static_cast<double>(before.size()) / kRunsToKnowLevel);
  return kNatsForSize * std::log(std::clamp(size, kSmallestSize, kLargestSize) / kNeutralSize) +
         kNatsForDeviations * std::log(deviations / kNeutralDeviations) +
         kNatsForShortLevel * std::log(known);
}

bool IsStepWorthReporting(const RunWindow& window, int start, int split,
                          const DetectorSettings& settings) {
  return IsWorthReporting(Median(window.Raw(start, split)),
                          Median(window.Raw(split, window.size())), settings);
}

}  // namespace

std::optional<int> FindLastingStep(const RunWindow& window, int start, const StartSearch& search,
                                   const DetectorSettings& settings) {
  const auto [split, lead] = search.FindBest(window);
  const int end = window.size();
  if (lead <= kLeastLeadNats * settings.caution || split - start < kFewestBeforeStep ||
      end - split > kOldestStart || !IsStepWorthReporting(window, start, split, settings)) {
    return std::nullopt;
  }
  const auto before = window.Scaled(start, split);
  const auto after = window.Scaled(split, end);
  if (lead + NatsFromLevels(before, after) <= kEvidenceNats * settings.caution) return std::nullopt;
  // The search also reacts to a change in the noise alone, so most runs must really have moved.
  const int moved = CountNearer(after, Median(after), Median(before));
  const int stayed = end - split - moved;
  return moved - stayed >= kShortestLevel ? std::optional(split) : std::nullopt;
}

std::optional<int> FindMixedStep(const RunWindow& window, int start,
                                 const DetectorSettings& settings) {
  const int end = window.size();
  if (end - start < 2 * kMixedRuns) return std::nullopt;
  const double old_level = Median(window.Scaled(start, end - kMixedRuns));
  const double new_level = Median(window.Scaled(end - kMixedRuns, end));
  const double size = std::abs(new_level - old_level);
  if (size < kMixedSize) return std::nullopt;
  const int split = FindOnset(window, start, old_level, new_level);
  if (split - start < kMixedRuns || end - split < kMixedRuns || end - split > kMixedOldest)
    return std::nullopt;

  const auto before = window.Scaled(start, split);
  const auto after = window.Scaled(split, end);
  if (CountNearer(after, new_level, old_level) < kMixedShare * (end - split) ||
      CountNearer(before, new_level, old_level) > kMixedShareBefore * (split - start) ||
      !IsStepWorthReporting(window, start, split, settings)) {
    return std::nullopt;
  }
  const double spread = SpreadTowards(before, DirectionOf(new_level - old_level));
  return size > kMixedSpreads * spread * settings.caution ? std::optional(split) : std::nullopt;
}

int FindOnset(const RunWindow& window, int start, double before, double after) {
  int onset = window.size();
  int votes = 0;
  for (int position = onset - 1; position > start; --position) {
    votes += IsNearer(window[position], after, before) ? 1 : -1;
    if (votes <= 0) continue;
    onset = position;
    votes = 0;
  }
  return onset;
}

}  // namespace benchwatch
