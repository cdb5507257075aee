#pragma once

// The statistics of a comparison. docs/comparing.md describes them.

#include <optional>
#include <span>
#include <vector>

namespace benchwatch {

// The samples of each run of one side. There is at least one run, and no run is empty.
using RunSamples = std::vector<std::vector<double>>;

// A few runs can agree by luck, or because the timer is coarse. No spread is believed to be less.
inline constexpr double kLeastSpread = 0.002;

// The p-value below which Mood's test is significant, as in rrperf.
inline constexpr double kMoodThreshold = 0.05;

struct Evidence {
  double before = 0;
  double after = 0;
  // A 95% interval for `after`, were `before` exact.
  std::optional<double> after_low;
  std::optional<double> after_high;
  double p_value = 1;
  bool weak = false;   // It cannot tell a change from one run's luck.
  bool blind = false;  // No difference, however large, would have been significant.
  bool scant = false;  // So little is known of the noise that even a large change may go unproven.
};

// What a series' past says.
struct Past {
  double level = 0;       // The median of its latest runs since its last change.
  int runs_at_level = 0;  // How many those are.
  double spread = 0;      // From run to run, as a fraction of the level.
  int freedom = 0;        // The degrees of freedom of the spread; 0 if nothing is known.
};

// `medians` are those of the runs, oldest first. Lasting changes among them are not noise.
Past Recall(std::span<const double> medians);

// Mood's test on all samples, as rrperf does it. Where SciPy gives no p-value because nothing lies
// above the grand median, ties count as above instead.
Evidence TestSamples(const RunSamples& before, const RunSamples& after);

// A t-test on the logarithms of run medians, whose variance is pooled with that of `past`. With one
// run a side and no past, it is TestSamples, marked as weak. `card_spread` is the relative noise
// that all the runs of `after` share, because they are of one card.
Evidence TestRuns(const RunSamples& before, const RunSamples& after, const Past& past,
                  double card_spread = 0);

// The same against a baseline, with the noise of `past`, which must know it.
Evidence TestAgainst(double baseline, const Past& past, const RunSamples& after);

// Benjamini and Hochberg's: for each p-value, the least false discovery rate that admits it.
std::vector<double> QValues(std::span<const double> p_values);

}  // namespace benchwatch
