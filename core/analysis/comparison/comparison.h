#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/analysis/comparison/evidence.h"
#include "core/analysis/comparison/labels.h"
#include "core/analysis/comparison/matching.h"

namespace benchwatch {

struct ComparisonSettings {
  enum class Method {
    kRuns,
    kMood,      // rrperf's: p < 0.05, and nothing else.
    kBaseline,  // The reference is a branch's history, on the same machine.
  };

  Method method = Method::kRuns;
  double min_change_percent = 0.5;
  double false_discovery_rate = 0.05;
  std::vector<std::string> priorities;
  // For kBaseline, by the key of the reference's results, in their unit. Otherwise it is their
  // level.
  std::map<SeriesKey, double> baselines;
};

enum class Conclusion {
  kUnchanged,
  kRegression,
  kImprovement,
  kChanged,   // Significant, though the medians are equal.
  kWrong,     // The candidate failed verification.
  kUnjudged,  // A side has no usable run.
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
struct Figures {
  std::int64_t runs = 0;
  std::int64_t samples = 0;
  double mean = 0;
  double median = 0;
  NumberMap counters;  // Of its latest run that has any, and rrperf's generate_ns.
};

struct Benchmark {
  Match match;
  Labels labels;
  std::string unit;
  Better better = Better::kLower;
};

// One benchmark of one candidate against the reference.
struct Comparison {
  std::size_t benchmark = 0;  // Positions in the report and in the contest.
  std::size_t candidate = 0;
  Figures before;
  Figures after;
  std::optional<Evidence> evidence;  // If both sides have an ok run.
  double q_value = 1;
  bool significant = false;
  Conclusion verdict = Conclusion::kUnjudged;
  bool broken = false;  // A run of the candidate failed, timed out or was disturbed.
  std::string detail;
  std::vector<ResourceChange> resources;

  // Nothing without evidence, or from zero.
  [[nodiscard]] std::optional<double> change_percent() const;
};

// Of benchmarks. No benchmark is counted twice.
struct Counts {
  std::int64_t compared = 0;  // On every side.
  std::int64_t significant = 0;
  std::int64_t reference_only = 0;  // In the reference, and missing from a candidate.
  std::int64_t candidate_only = 0;

  [[nodiscard]] std::int64_t insignificant() const { return compared - significant; }
  [[nodiscard]] std::int64_t not_compared() const { return reference_only + candidate_only; }
};

// It points into the contest, which must outlive it.
struct ComparisonReport {
  const Contest& contest;
  ComparisonSettings settings;
  std::vector<Benchmark> benchmarks;    // By priority, problem and solution.
  std::vector<Comparison> comparisons;  // In the same order.
  Counts counts;
  // Runs of candidates that were wrong or broke, of benchmarks that are not compared.
  std::vector<Comparison> strays;
  std::vector<std::string> machine_changes;  // "driver: 550 -> 580"
};

ComparisonReport Compare(const Contest& contest, ComparisonSettings settings);

// A finding for a regression or a wrong result; else no verdict if a run broke or none was judged.
ExitStatus StatusOf(const ComparisonReport& report);

// The samples of `run` in `unit`. None unless it is ok and converts.
std::vector<double> UsableSamples(const Measurement& run, const std::string& unit);

}  // namespace benchwatch
