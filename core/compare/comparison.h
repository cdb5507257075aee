#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/compare/labels.h"
#include "core/compare/matching.h"
#include "core/compare/significance.h"

namespace benchwatch {

struct ComparisonSettings {
  enum class Method {
    kRuns,
    kMood,      // rrperf's: p < 0.05.
    kBaseline,  // The reference is a branch's history, on the same machine.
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
  Resource resource;
  double before = 0;
  double after = 0;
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
};

ComparisonReport Compare(const ComparisonInput& input, ComparisonSettings settings);

// The change, with a sign that makes a loss positive whichever direction is better.
std::optional<double> PercentWorse(const Comparison& comparison, const ComparisonReport& report);

}  // namespace benchwatch
