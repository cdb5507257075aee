#pragma once

// The statistical tests of a comparison.

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/model/series.h"

namespace benchwatch {

// The samples of each run of one side. There is at least one run, and no run is empty.
using RunSamples = std::vector<std::vector<double>>;

std::vector<double> AllSamples(const RunSamples& runs);
std::vector<double> Logarithms(std::vector<double> values);

// The floor for a relative spread, since a few runs can agree by chance or through a coarse timer.
inline constexpr double kLeastSpread = 0.002;

// The p-value below which Mood's test is significant, as in rrperf.
inline constexpr double kMoodThreshold = 0.05;

// A change of this size matters even if the evidence for it is poor.
inline constexpr double kLargeChangePercent = 5;

// With fewer degrees of freedom, the tails of Student's distribution hide large changes.
inline constexpr double kFreedomForPower = 4;

struct Evidence {
  double before = 0;
  double after = 0;
  // A 95% interval for `after`, taking `before` as exact.
  std::optional<double> after_low;
  std::optional<double> after_high;
  double p_value = 1;
  bool weak = false;           // The test could not allow for run-to-run noise.
  bool has_no_power = false;   // No difference could have been significant.
  bool has_low_power = false;  // Even a large change may fail to be significant.
  int slow_runs = 0;  // If not 0, the figures describe only this many of the candidate's runs.
};

// The level and the noise of a series' earlier runs.
struct HistorySummary {
  double level = 0;               // The median of its latest runs since its last change.
  int runs_at_level = 0;          // The number of runs behind `level`.
  double spread = 0;              // From run to run, as a fraction of the level.
  double widest = 0;              // The largest distance of a run from its level, as a fraction.
  int freedom = 0;                // The degrees of freedom of the spread; 0 if nothing is known.
  std::vector<double> residuals;  // Of the runs behind `spread`, oldest first.
};

// `medians` are those of the runs, oldest first. Lasting changes among them are not noise.
HistorySummary SummarizeHistory(std::span<const double> medians);
// The same for the first `count` runs. The later ones only help to find the changes.
HistorySummary SummarizeHistory(std::span<const double> medians, std::size_t count);

// The median of the runs between each lasting change and the next.
std::vector<double> LevelsOfHistory(std::span<const double> medians);

// Mood's test on all samples, as rrperf does it. Where SciPy gives no p-value because nothing lies
// above the grand median, ties count as above instead.
Evidence TestSamples(const RunSamples& before, const RunSamples& after);

// A t-test on the logarithms of run medians, whose variance is pooled with that of `past`. With one
// run a side and no past, it is TestSamples, marked as weak. `card_spread` is the relative noise
// that all the runs of `after` share, because they are of one card.
Evidence TestRuns(const RunSamples& before, const RunSamples& after, const HistorySummary& past,
                  double card_spread = 0);

// The t-test of TestRuns against a fixed baseline. `past` must have degrees of freedom.
Evidence TestAgainst(double baseline, const HistorySummary& past, const RunSamples& after);

// Tests some runs of a candidate against the reference.
using RunTest = std::function<Evidence(const RunSamples&)>;

// Applies `test` so that a candidate's own scatter cannot excuse a loss. If all its runs lie on one
// side of the reference, the evidence is at least that of the nearest run. If two or more are far
// worse than any run of the reference, those are tested alone. `widest` is as in HistorySummary.
Evidence TestUnsteadyRuns(const RunTest& test, RunSamples runs, Better better, double widest);

// The Benjamini-Hochberg procedure: for each p-value, the least false discovery rate that admits
// it.
std::vector<double> QValues(std::span<const double> p_values);

}  // namespace benchwatch
