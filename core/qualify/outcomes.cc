#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/wording/series_names.h"
#include "core/qualify/checks.h"
#include "core/qualify/judge.h"

namespace benchwatch {
namespace {

constexpr std::size_t kLongestDetail = 600;
constexpr const char* kRunAgain = "Run `benchwatch qualify` again when the device is idle.";

const Measurement* LatestWith(const CardSeries& series, Outcome outcome) {
  const auto found =
      std::find_if(series.runs.rbegin(), series.runs.rend(),
                   [outcome](const Measurement* run) { return run->outcome == outcome; });
  return found == series.runs.rend() ? nullptr : *found;
}

std::string WithDetail(const std::string& text, const Measurement& run) {
  return run.detail.empty() ? text : text + ": " + Shortened(run.detail, kLongestDetail);
}

bool DetailHas(const Measurement& run, std::initializer_list<const char*> phrases) {
  const std::string detail = Lower(run.detail);
  return std::ranges::any_of(
      phrases, [&detail](const char* phrase) { return detail.find(phrase) != std::string::npos; });
}

bool HasOkRunOf(const TestedCard& card, const SeriesKey& key) {
  return std::ranges::any_of(card.series, [&key](const CardSeries& series) {
    return series.latest_ok != nullptr && series.key.benchmark == key.benchmark &&
           series.key.params == key.params && series.key.metric == key.metric;
  });
}

bool RunsOnSibling(const CardSeries& series, const LikeCards& others) {
  return std::ranges::any_of(others.siblings, [&series](const TestedCard* sibling) {
    return HasOkRunOf(*sibling, series.key);
  });
}

// A crash may be the software's. It is the card's if the driver says so, or if the same check runs
// on a sibling and never has on this card.
void JudgeCrash(const TestedCard& card, const CardSeries& series, const Measurement& run,
                const LikeCards& others, CardFindings& findings) {
  const bool is_the_cards = DetailHas(run, {"uncorrectable", "off the bus", "gpu is lost"}) ||
                            (RunsOnSibling(series, others) && series.latest_ok == nullptr &&
                             !DetailHas(run, {"out of memory"}));
  const Verdict verdict = is_the_cards ? Verdict::kFail : Verdict::kUnknown;
  const char* what = run.outcome == Outcome::kTimeout ? "timed out" : "failed";
  findings.Mark(series, verdict);
  findings.Add(verdict, WithDetail(fmt::format("{} {}", NameOfCheck(card, series), what), run),
               is_the_cards ? "Look at the kernel log, reset the GPU, and run `benchwatch qualify` "
                              "again. If it fails again, replace the card."
                            : "Look at the kernel log and at `benchwatch doctor`, mend the cause, "
                              "and run `benchwatch qualify` again.");
}

// A card may lack one type or one kind of unit, but cannot pass without a whole deep check, or
// without a check that a like card can do.
void JudgeSkipped(const TestedCard& card, const CardSeries& series, const Measurement& run,
                  const LikeCards& others, CardFindings& findings) {
  const bool has_rest = std::ranges::any_of(card.series, [&series](const CardSeries& other) {
    return other.key.benchmark == series.key.benchmark && other.latest_ok != nullptr;
  });
  const bool is_needed = (series.rules().is_deep_check && !has_rest) ||
                         (card.is_gpu() && RunsOnSibling(series, others));
  if (is_needed) findings.Mark(series, Verdict::kUnknown);
  findings.Add(is_needed ? Verdict::kUnknown : Verdict::kPass,
               WithDetail(NameOfCheck(card, series) + " was skipped", run),
               "Remove the cause of the skipped check, and run `benchwatch qualify` again.");
}

void JudgeCoverage(const TestedCard& card, const CardSeries& series, CardFindings& findings) {
  constexpr double kNearlyAll = 90;
  const Measurement& run = *series.latest_ok;
  const auto units = ReadingOf(run, "units");
  const auto reached = ReadingOf(run, "units_reached");
  if (units && reached && *reached < *units) {
    findings.Mark(series, Verdict::kUnknown);
    findings.Add(Verdict::kUnknown,
                 fmt::format("{} reached only {} of {} compute units", NameOfCheck(card, series),
                             *reached, *units),
                 kRunAgain);
  }
  const auto library = run.environment.find("blas");
  if (card.is_gpu() && series.rules().is_deep_check && library != run.environment.end() &&
      library->second == "portable kernel") {
    findings.Add(Verdict::kPass,
                 "without the vendor's BLAS library, its load was too light to test its cooling "
                 "and its power supply");
  }
  if (const auto covered = ReadingOf(run, "card_coverage_percent");
      covered && *covered < kNearlyAll) {
    findings.Add(Verdict::kPass, fmt::format("{} covered only {} of the memory",
                                             NameOfCheck(card, series), FormatPercent(*covered)));
  }
}

void JudgeProbe(const Measurement& run, CardFindings& findings) {
  findings.Add(run.outcome == Outcome::kFailed ? Verdict::kFail : Verdict::kUnknown,
               WithDetail("it cannot be measured", run),
               "Look at the kernel log and at `benchwatch doctor`. If the driver has lost the "
               "card, power the machine off and on, and reseat the card.");
}

// Returns the run that was disturbed, if the series has nothing else to show.
const Measurement* JudgeRuns(const TestedCard& card, const CardSeries& series,
                             const LikeCards& others, CardFindings& findings) {
  const Measurement* crash = LatestWith(series, Outcome::kFailed);
  if (crash == nullptr) crash = LatestWith(series, Outcome::kTimeout);
  const Measurement* skipped = LatestWith(series, Outcome::kSkipped);
  if (const Measurement* wrong = LatestWith(series, Outcome::kWrong)) {
    findings.Mark(series, Verdict::kFail);
    findings.bases.insert(Basis::kAnswers);
    const std::string& fault = series.rules().fault_name;
    const std::string what = fault.empty() ? " was wrong" : " found a " + fault;
    findings.Add(Verdict::kFail, WithDetail(NameOfCheck(card, series) + what, *wrong),
                 card.is_gpu() ? "Take the card out of service, and send this report to its vendor."
                               : "Take the machine out of service, and have its hardware tested.");
  } else if (crash != nullptr) {
    JudgeCrash(card, series, *crash, others, findings);
  } else if (series.latest_ok != nullptr) {
    if (FindResultRules(series.key.benchmark) != nullptr) findings.bases.insert(Basis::kAnswers);
    if (series.rules().is_deep_check) findings.Mark(series, Verdict::kPass);
    JudgeCoverage(card, series, findings);
  } else if (skipped != nullptr) {
    JudgeSkipped(card, series, *skipped, others, findings);
  } else {
    return LatestWith(series, Outcome::kDisturbed);
  }
  return nullptr;
}

// The checks that each of several siblings has passed, and of which this card has no result.
std::vector<std::string> ChecksLacking(const TestedCard& card, const LikeCards& others) {
  std::vector<std::string> lacking;
  if (others.siblings.size() < 2) return lacking;
  const TestedCard& first = *others.siblings.front();
  for (const CardSeries& theirs : first.series) {
    SeriesKey key = theirs.key;
    key.device = card.id;
    const auto has_passed = [&key](const TestedCard* sibling) { return HasOkRunOf(*sibling, key); };
    if (std::ranges::count(card.series, key, &CardSeries::key) == 0 &&
        std::ranges::all_of(others.siblings, has_passed)) {
      lacking.push_back(NameOfCheck(first, theirs));
    }
  }
  return lacking;
}

// Whether the card was measured along with a sibling, which has then gone on without it.
bool HasDroppedOut(const TestedCard& card, const LikeCards& others) {
  constexpr int kRunsMissed = 3;
  std::optional<TimePoint> last;
  for (const CardSeries& series : card.series) last = std::max(last, series.runs.back()->time);
  const auto went_on = [&](const CardSeries& theirs) {
    const auto is_later = [&last](const Measurement* run) { return run->time > last; };
    return theirs.runs.front()->time < last &&
           std::ranges::count_if(theirs.runs, is_later) >= kRunsMissed;
  };
  return std::ranges::any_of(others.siblings, [&](const TestedCard* sibling) {
    return std::ranges::any_of(sibling->series, went_on);
  });
}

}  // namespace

std::string NameOfCheck(const TestedCard& card, const CardSeries& series) {
  const auto first_alike = std::ranges::find_if(card.series, [&series](const CardSeries& other) {
    return Label(other.key) == Label(series.key);
  });
  std::string name = Label(series.key);
  if (first_alike->key.metric != series.key.metric) name += fmt::format(" ({})", series.key.metric);
  return card.is_link() ? fmt::format("{} on {}", name, ShortDevice(card.id)) : name;
}

void JudgeOutcomes(const TestedCard& card, const LikeCards& others, CardFindings& findings) {
  std::map<std::string, std::vector<std::string>> unfinished;  // By the cause.
  for (const CardSeries& series : card.series) {
    if (series.key.benchmark == kProbeBenchmark) {
      JudgeProbe(*series.runs.back(), findings);
    } else if (const Measurement* disturbed = JudgeRuns(card, series, others, findings)) {
      findings.Mark(series, Verdict::kUnknown);
      unfinished[WithDetail("", *disturbed)].push_back(NameOfCheck(card, series));
    }
  }
  for (const auto& [cause, names] : unfinished) {
    const std::string what =
        names.size() > 3 ? Count(std::ssize(names), "check") : Join(names, ", ");
    findings.Add(Verdict::kUnknown,
                 fmt::format("{} did not run to the end{}", what,
                             cause.empty() ? ": it was disturbed" : cause),
                 kRunAgain);
  }
  const bool is_explained = std::ranges::any_of(
      findings.reasons, [](const auto& reason) { return reason.verdict != Verdict::kPass; });
  if (is_explained || card.is_link()) return;
  if (HasDroppedOut(card, others)) {
    findings.Add(
        Verdict::kUnknown, "its results stop, while those of its siblings go on",
        "See whether the card is still there, and run `benchwatch qualify` on its machine.");
  }
  if (const std::vector<std::string> lacking = ChecksLacking(card, others); !lacking.empty()) {
    findings.Add(Verdict::kUnknown,
                 fmt::format("unlike its siblings, it has no result of {}", Join(lacking, ", ")),
                 kRunAgain);
  }
}

}  // namespace benchwatch
