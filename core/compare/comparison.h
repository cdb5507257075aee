#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/compare/labels.h"
#include "core/compare/matching.h"
#include "core/compare/significance.h"

namespace benchwatch {

// The commit at which a branch left the main branch. PlaceAtMergeBase fills this in.
struct MergeBase {
  std::string commit;  // Empty if no series is judged against it.
  std::string subject;
  std::set<SeriesKey> placed;  // The series that are judged against it.
  std::set<SeriesKey> hidden;  // The series in which a shallow clone hides its place.
};

struct ComparisonSettings {
  enum class Method {
    kRuns,
    kMood,      // rrperf's: p < 0.05.
    kBaseline,  // The reference is a branch's history, on the same machine.
    kCanary,    // The input is from SplitCanary.
  };

  Method method = Method::kRuns;
  // If these two are absent, kMood applies no limit, and the other methods use 0.5% and 5%.
  std::optional<double> min_change_percent;
  std::optional<double> false_discovery_rate;
  std::vector<std::string> priorities;
  // The baselines for kBaseline, in each series' unit. A series without one uses its latest level.
  std::map<SeriesKey, double> baselines;
  bool fail_on_missing = false;
  bool fail_on_unjudged = false;
  std::set<std::string> fail_on_counters;  // A rise of one of these is a finding.
  std::optional<MergeBase> merge_base;     // For kBaseline.
};

enum class Conclusion {
  kUnchanged,
  kRegression,
  kImprovement,
  kChanged,   // Significant, though the medians are equal.
  kWrong,     // The candidate failed verification.
  kUnjudged,  // A side has no usable run, a run broke, or the figures are too few to tell.
};

std::string_view ToString(Conclusion verdict);

// A kernel's use of the GPU, by the counter that holds it.
struct Resource {
  const char* counter;
  const char* title;
  const char* suffix = "";
};
inline constexpr std::array<Resource, 4> kResources{
    {{"sgpr", "SGPR"}, {"vgpr", "VGPR"}, {"agpr", "AGPR"}, {"lds_bytes", "LDS", " bytes"}}};

struct ResourceChange {
  std::string counter;
  std::string title;
  std::string suffix;
  double before = 0;
  double after = 0;
  bool fails = false;     // It rose, and the settings do not allow that.
  bool in_doubt = false;  // It would fail, but may have risen on the main branch.
};

// What the verdict on one benchmark of a canary rests on.
struct CanaryFigures {
  std::int64_t cards = 0;
  std::int64_t hosts = 0;
  std::int64_t control_hosts = 0;
  double control_percent = 0;  // The change of their values, which the evidence is corrected for.
};

// One side's ok runs of one benchmark.
struct SideSummary {
  std::int64_t runs = 0;
  std::int64_t samples = 0;
  double mean = 0;
  double median = 0;
  NumberMap counters;  // From the latest run that has counters, with rrperf's generate_ns.
  // The median of the runs that are not ok. It is shown, but never tested.
  std::optional<double> rejected_median;
};

struct Benchmark {
  Match match;
  Labels labels;
  std::string unit;
  Better better = Better::kLower;
};

// One benchmark of one candidate against the reference.
struct Comparison {
  std::size_t benchmark = 0;  // Positions in `benchmarks` and in the input's `candidates`.
  std::size_t candidate = 0;
  SideSummary before;
  SideSummary after;
  std::optional<Evidence> evidence;  // If both sides have an ok run.
  double q_value = 1;
  bool significant = false;
  Conclusion verdict = Conclusion::kUnjudged;
  bool broken = false;  // A run of the candidate failed, timed out or was disturbed.
  std::string detail;
  std::vector<ResourceChange> resources;
  // Why a change that would be significant cannot be put down to the candidate. It is unjudged.
  std::string doubt;
  std::optional<CanaryFigures> canary;

  // Returns nothing if there is no evidence, or if the reference is zero.
  [[nodiscard]] std::optional<double> change_percent() const;
  // The levels to show: those that were tested, or else whatever figures the sides have.
  [[nodiscard]] std::optional<double> level_before() const;
  [[nodiscard]] std::optional<double> level_after() const;
};

// Counts benchmarks, each card as one. A compared benchmark is wrong, significant, unjudged or
// insignificant: the first of these that applies to any candidate.
struct Counts {
  std::int64_t compared = 0;  // On every side, or wrong or significant on one.
  std::int64_t significant = 0;
  std::int64_t insignificant = 0;
  std::int64_t unjudged = 0;
  std::int64_t wrong = 0;           // Includes those that only a candidate has.
  std::int64_t reference_only = 0;  // In the reference, and missing from a candidate.
  std::int64_t candidate_only = 0;

  [[nodiscard]] std::int64_t not_compared() const { return reference_only + candidate_only; }
};

// One candidate's change over the whole suite.
struct GeometricMean {
  std::size_t candidate = 0;
  std::int64_t benchmarks = 0;
  std::int64_t left_out = 0;
  double percent_worse = 0;
  std::optional<double> low;  // A 95% interval, if there are enough figures.
  std::optional<double> high;
  bool weak = false;     // The interval could not allow for run-to-run noise.
  bool is_speed = true;  // All the benchmarks are times or rates.
};

// Points into `input`, which must outlive it. Its lists are in the order of `benchmarks`.
struct ComparisonReport {
  const ComparisonInput& input;
  ComparisonSettings settings;          // With the method's defaults filled in.
  std::vector<Benchmark> benchmarks;    // By priority, problem and solution.
  std::vector<Comparison> comparisons;  // The reference and the candidate both have runs.
  std::vector<Comparison> missing;      // Only the reference has runs.
  // Only the candidate has runs, and one was wrong or failed.
  std::vector<Comparison> added_failures;
  std::vector<Comparison> added;  // Only the candidate has runs, and none failed.
  Counts counts;
  std::vector<std::string> machine_changes;  // "driver: 550 -> 580"
  std::vector<GeometricMean> means;          // For kRuns and kMood.
};

ComparisonReport Compare(const ComparisonInput& input, ComparisonSettings settings);

// The change, with a sign that makes a loss positive whichever direction is better.
std::optional<double> PercentWorse(const Comparison& comparison, const ComparisonReport& report);

}  // namespace benchwatch
