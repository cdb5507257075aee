#include "core/compare/gate.h"

#include <algorithm>

namespace benchwatch {
namespace {

// A loss of this size does not pass merely because there are too few figures to prove it.
constexpr double kGrossLossPercent = 20;

bool IsUnjudged(const Comparison& comparison) {
  return comparison.verdict == Conclusion::kUnjudged;
}

// Whether the candidate skipped a benchmark that the reference measured.
bool WasSkipped(const Comparison& comparison) {
  return comparison.before.runs > 0 && comparison.after.runs == 0 && !comparison.broken;
}

bool HasCounterInDoubt(const Comparison& comparison) {
  return std::ranges::any_of(comparison.resources, &ResourceChange::in_doubt);
}

}  // namespace

bool HasFailingCounter(const Comparison& comparison) {
  return std::ranges::any_of(comparison.resources, &ResourceChange::fails);
}

std::vector<std::string> UncheckedCounters(const ComparisonReport& report) {
  std::vector<std::string> unchecked;
  for (const std::string& name : report.settings.fail_on_counters) {
    const auto had_it = [&name](const Comparison& one) {
      return one.before.counters.contains(name);
    };
    const auto lost_it = [&](const Comparison& one) {
      return had_it(one) && one.after.runs > 0 && !one.after.counters.contains(name);
    };
    if (std::ranges::none_of(report.comparisons, had_it) ||
        std::ranges::any_of(report.comparisons, lost_it)) {
      unchecked.push_back(name);
    }
  }
  return unchecked;
}

bool IsFault(const Comparison& comparison) {
  return comparison.verdict == Conclusion::kRegression || comparison.verdict == Conclusion::kWrong;
}

ExitStatus StatusOf(const ComparisonReport& report) {
  const auto any = [&report](const auto& is) {
    return std::ranges::any_of(report.comparisons, is) ||
           std::ranges::any_of(report.added_failures, is);
  };
  const ComparisonSettings& settings = report.settings;
  if (any(IsFault) || any(HasFailingCounter) ||
      (settings.fail_on_missing && (!report.missing.empty() || any(WasSkipped))))
    return ExitStatus::kFinding;
  const auto looks_much_worse = [&](const Comparison& one) {
    const double percent = PercentWorse(one, report).value_or(0);
    if (!one.doubt.empty()) return percent > 0;
    return IsUnjudged(one) &&
           percent >= std::max(kGrossLossPercent, settings.min_change_percent.value_or(0));
  };
  if (any(&Comparison::broken) || any(looks_much_worse) || report.input.is_partial ||
      any(HasCounterInDoubt) || !UncheckedCounters(report).empty() ||
      std::ranges::all_of(report.comparisons, IsUnjudged) ||
      (settings.fail_on_unjudged && (!report.added.empty() || any(IsUnjudged)))) {
    return ExitStatus::kNoVerdict;
  }
  return ExitStatus::kFine;
}

bool IsComplete(const ComparisonReport& report) {
  const Counts& counts = report.counts;
  return counts.compared > 0 && counts.wrong == 0 && counts.not_compared() == 0 &&
         report.missing.empty() && !report.input.is_partial &&
         std::ranges::none_of(report.comparisons, IsUnjudged);
}

}  // namespace benchwatch
