#include "core/compare/significance.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/analysis/detection/detector.h"
#include "core/analysis/distributions.h"
#include "core/analysis/statistics.h"
#include "core/base/collect.h"
#include "core/model/change.h"

namespace benchwatch {
namespace {

constexpr std::size_t kRunsForNoise = 60;
constexpr std::size_t kRunsForLevel = 20;
// With this many runs, a robust estimate of the spread can ignore an outlier.
constexpr std::size_t kRunsForRobustness = 20;
// With this many samples on each side, Mood's test can always reach its threshold.
constexpr std::size_t kSamplesForMood = 8;
// A run is slow if it is this many times further from the reference's level than any reference run.
constexpr double kTimesWidestForSlow = 3;
// A p-value below this is significant in a suite of any size.
constexpr double kConclusivePValue = 1e-6;

double ErrorOfMedian(std::span<const double> samples) {
  return 1.2533 * ScaledMad(samples) / std::sqrt(static_cast<double>(samples.size()));
}

// Whether Mood's test would be significant if each of `high` samples lay above each of `low`.
bool MoodCanTell(std::size_t low, std::size_t high) {
  if (std::min(low, high) >= kSamplesForMood) return true;
  std::vector<double> ranks(low + high);
  std::iota(ranks.begin(), ranks.end(), 0);
  const std::span<const double> all = ranks;
  return MoodMedianPValue(all.first(low), all.last(high)) < kMoodThreshold;
}

// Makes differences relative: by logarithms if all is positive, and otherwise by division.
class Scale {
 public:
  Scale(std::span<const double> a, std::span<const double> b) {
    for (const auto values : {a, b}) {
      for (const double value : values) {
        logarithmic_ = logarithmic_ && value > 0;
        size_ = std::max(size_, std::abs(value));
      }
    }
    if (size_ == 0) size_ = 1;
  }

  [[nodiscard]] double To(double value) const {
    return logarithmic_ ? std::log(value / size_) : value / size_;
  }
  [[nodiscard]] double From(double value) const {
    return size_ * (logarithmic_ ? std::exp(value) : value);
  }

 private:
  bool logarithmic_ = true;
  double size_ = 0;
};

// One side, on a Scale.
struct Group {
  double mean = 0;
  double count = 0;
  double squares = 0;  // About the mean, with `freedom` degrees of freedom.
  double freedom = 0;
  double error_within = 0;  // How well its own samples fix a run's median.
};

Group SummarizeGroup(const RunSamples& runs, std::vector<double> medians, const Scale& scale) {
  std::vector<double> errors;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    errors.push_back(scale.To(medians[i] + ErrorOfMedian(runs[i])) - scale.To(medians[i]));
    medians[i] = scale.To(medians[i]);
  }
  const auto count = static_cast<double>(medians.size());
  Group group{
      .mean = Mean(medians), .count = count, .freedom = count - 1, .error_within = Median(errors)};
  for (const double median : medians)
    group.squares += (median - group.mean) * (median - group.mean);
  return group;
}

Evidence Test(const Group& a, const Group& b, const HistorySummary& past, const Scale& scale,
              double card_spread = 0) {
  const double freedom = a.freedom + b.freedom + past.freedom;
  const double pooled =
      std::sqrt((a.squares + b.squares + past.spread * past.spread * past.freedom) / freedom);
  // A quiet history must not make the test trust two sides that are noisy.
  const double own_freedom = a.freedom + b.freedom;
  const double own = own_freedom > 0 ? std::sqrt((a.squares + b.squares) / own_freedom) : 0;
  const double spread =
      std::max({pooled, own, kLeastSpread, std::min(a.error_within, b.error_within)});
  const double error = std::hypot(spread * std::sqrt(1 / a.count + 1 / b.count), card_spread);
  const double margin = error * StudentThreshold(0.025, freedom);
  return {.before = scale.From(a.mean),
          .after = scale.From(b.mean),
          .after_low = scale.From(b.mean - margin),
          .after_high = scale.From(b.mean + margin),
          .p_value = std::min(1.0, 2 * StudentTail(std::abs(b.mean - a.mean) / error, freedom)),
          .has_low_power = freedom < kFreedomForPower};
}

// `runs` are sorted by their medians.
Evidence TestWithNearestRun(const RunTest& test, const RunSamples& runs) {
  Evidence all = test(runs);
  const bool rose = all.after > all.before;
  const Evidence nearest = test({rose ? runs.front() : runs.back()});
  if ((nearest.after > nearest.before) != rose || nearest.p_value >= all.p_value) return all;
  all.p_value = nearest.p_value;
  if (rose) all.after_low = std::max(all.after_low, nearest.after_low);
  if (!rose) all.after_high = std::min(all.after_high, nearest.after_high);
  return all;
}

// The position at which each level begins, followed by the number of medians.
std::vector<std::size_t> LevelBounds(std::span<const double> medians) {
  Detector detector(Better::kLower, {});
  std::vector<std::size_t> bounds{0};
  for (const double median : medians) {
    const Detector::Update news = detector.Add(median);
    // A shift that did not last counts as noise.
    if (news.withdrawn && bounds.size() > 1) bounds.pop_back();
    if (!news.shift) continue;
    const auto start = static_cast<std::size_t>(news.shift->index);
    if (start > bounds.back() && start < medians.size()) bounds.push_back(start);
  }
  bounds.push_back(medians.size());
  return bounds;
}

}  // namespace

std::vector<double> AllSamples(const RunSamples& runs) {
  std::vector<double> all;
  for (const std::vector<double>& run : runs) all.insert(all.end(), run.begin(), run.end());
  return all;
}

std::vector<double> Logarithms(std::vector<double> values) {
  for (double& value : values) value = std::log(value);
  return values;
}

std::vector<double> LevelsOfHistory(std::span<const double> medians) {
  const std::vector<std::size_t> bounds = LevelBounds(medians);
  std::vector<double> levels;
  for (std::size_t i = 1; i < bounds.size(); ++i)
    levels.push_back(Median(medians.subspan(bounds[i - 1], bounds[i] - bounds[i - 1])));
  return levels;
}

HistorySummary SummarizeHistory(std::span<const double> medians) {
  return SummarizeHistory(medians, medians.size());
}

HistorySummary SummarizeHistory(std::span<const double> medians, std::size_t count) {
  if (count == 0) return {};
  std::vector<std::size_t> bounds = LevelBounds(medians);
  std::erase_if(bounds, [count](std::size_t bound) { return bound >= count; });
  bounds.push_back(count);
  medians = medians.first(count);
  const auto latest =
      medians.last(std::min(kRunsForLevel, medians.size() - bounds[bounds.size() - 2]));
  HistorySummary past{.level = Median(latest), .runs_at_level = static_cast<int>(latest.size())};
  const std::size_t first = medians.size() - std::min(kRunsForNoise, medians.size());
  std::vector<double>& residuals = past.residuals;
  double squares = 0;
  for (std::size_t i = 1; i < bounds.size(); ++i) {
    const std::size_t start = std::max(bounds[i - 1], first);
    if (bounds[i] < start + 2) continue;
    const auto level = medians.subspan(start, bounds[i] - start);
    const Scale scale(level, {});
    const double centre = scale.To(Median(level));
    for (const double median : level)
      squares += std::pow(residuals.emplace_back(scale.To(median) - centre), 2);
    past.freedom += static_cast<int>(level.size()) - 1;
  }
  if (past.freedom == 0) return past;
  for (const double residual : residuals)
    past.widest = std::max(past.widest, std::expm1(std::abs(residual)));
  past.spread = residuals.size() < kRunsForRobustness ? std::sqrt(squares / past.freedom)
                                                      : RobustSpread(residuals);
  return past;
}

Evidence TestSamples(const RunSamples& before, const RunSamples& after) {
  std::vector<double> a = AllSamples(before);
  std::vector<double> b = AllSamples(after);
  Evidence evidence{.before = Median(a), .after = Median(b), .p_value = MoodMedianPValue(a, b)};
  const double margin = 1.96 * std::hypot(ErrorOfMedian(a), ErrorOfMedian(b));
  if (std::isnan(evidence.p_value)) {
    for (std::vector<double>* side : {&a, &b}) {
      for (double& sample : *side) sample = -sample;
    }
    const double mirrored = MoodMedianPValue(a, b);
    evidence.p_value = std::isnan(mirrored) ? 1 : mirrored;
  }
  const auto [low, high] = evidence.after < evidence.before ? std::pair(b.size(), a.size())
                                                            : std::pair(a.size(), b.size());
  evidence.has_no_power = evidence.p_value >= kMoodThreshold && !MoodCanTell(low, high);
  if (!evidence.has_no_power) {
    evidence.after_low = evidence.after - margin;
    evidence.after_high = evidence.after + margin;
  }
  return evidence;
}

Evidence TestRuns(const RunSamples& before, const RunSamples& after, const HistorySummary& past,
                  double card_spread) {
  if (before.size() + after.size() == 2 && past.freedom == 0) {
    Evidence evidence = TestSamples(before, after);
    evidence.weak = true;
    evidence.has_low_power = true;
    return evidence;
  }
  const std::vector<double> a = Collect(before, Median);
  const std::vector<double> b = Collect(after, Median);
  const Scale scale(a, b);
  return Test(SummarizeGroup(before, a, scale), SummarizeGroup(after, b, scale), past, scale,
              card_spread);
}

Evidence TestAgainst(double baseline, const HistorySummary& past, const RunSamples& after) {
  const std::vector<double> b = Collect(after, Median);
  const Scale scale({&baseline, 1}, b);
  const Group base{.mean = scale.To(baseline), .count = static_cast<double>(past.runs_at_level)};
  return Test(base, SummarizeGroup(after, b, scale), past, scale);
}

Evidence TestUnsteadyRuns(const RunTest& test, RunSamples runs, Better better, double widest) {
  if (runs.size() < 2 || test({runs.front()}).weak) return test(runs);
  std::ranges::sort(runs, {}, [](const std::vector<double>& run) { return Median(run); });
  Evidence all = TestWithNearestRun(test, runs);
  const auto is_worse = [&](double level) {
    return better == Better::kLower ? level > all.before : level < all.before;
  };
  if (is_worse(all.after) && all.p_value < kConclusivePValue) return all;

  const double slow_percent = std::max(kLargeChangePercent, 100 * kTimesWidestForSlow * widest);
  RunSamples slow;
  std::ranges::copy_if(runs, std::back_inserter(slow), [&](const std::vector<double>& run) {
    const double median = Median(run);
    return is_worse(median) && RatioPercent(all.before, median) >= slow_percent;
  });
  // One slow run may be an accident, but the test can no longer rule out a large loss.
  all.has_low_power = all.has_low_power || !slow.empty();
  if (slow.size() < 2 || slow.size() == runs.size()) return all;
  Evidence part = TestWithNearestRun(test, slow);
  part.p_value *= static_cast<double>(runs.size());  // The slow runs were picked from this many.
  part.slow_runs = static_cast<int>(slow.size());
  return part.p_value < (is_worse(all.after) ? all.p_value : kConclusivePValue) ? part : all;
}

std::vector<double> QValues(std::span<const double> p_values) {
  std::vector<std::size_t> order(p_values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](auto a, auto b) { return p_values[a] < p_values[b]; });
  std::vector<double> q_values(order.size());
  double least = 1;
  for (std::size_t rank = order.size(); rank > 0; --rank) {
    const std::size_t i = order[rank - 1];
    least = std::min(least,
                     p_values[i] * static_cast<double>(order.size()) / static_cast<double>(rank));
    q_values[i] = least;
  }
  return q_values;
}

}  // namespace benchwatch
