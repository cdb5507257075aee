#include "core/model/wording/bisection_wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/commits/commit_range.h"
#include "core/model/wording/series_names.h"

namespace benchwatch {
namespace {

constexpr std::size_t kMostListedBisections = 3;

std::string DescribeBisectedRange(const Bisection& bisection) {
  return fmt::format("{}..{}", ShortCommit(bisection.good.hash), ShortCommit(bisection.bad.hash));
}

std::string DescribeBisectOutcome(const Bisection& bisection) {
  const std::string range = DescribeBisectedRange(bisection);
  switch (bisection.outcome) {
    case BisectOutcome::kRunning:
      return fmt::format("bisecting {}{}", range,
                         bisection.commits > 0
                             ? fmt::format(", {} left", Count(bisection.commits, "commit"))
                             : "");
    case BisectOutcome::kFound:
      return "first bad commit: " + Describe(bisection.bad);
    case BisectOutcome::kRange:
      return fmt::format(
          "the first bad commit is one of the {} in {}, of which only the last builds and runs",
          bisection.commits, range);
    case BisectOutcome::kMachineChanged:
      return fmt::format(
          "the good commit {} is slow now too, so the machine or the software stack has changed",
          ShortCommit(bisection.good.hash));
    case BisectOutcome::kNoStep:
      return "no step in the code: measured again, there is no such loss in " + range;
    default:
      return "could not bisect " + range;
  }
}

std::string DescribeBisectedLevels(const Bisection& bisection) {
  const Series& series = bisection.series;
  const std::string shift =
      BlamesCode(bisection)
          ? ", " + DescribeShift(series, bisection.good_level, bisection.bad_level)
          : "";
  return fmt::format(
      "{} is {} at {} and {} at {}{} ({}, {}{})", Label(series.key),
      FormatQuantity(bisection.good_level, series.unit), ShortCommit(bisection.good.hash),
      FormatQuantity(bisection.bad_level, series.unit), ShortCommit(bisection.bad.hash), shift,
      Count(bisection.steps, "step"), Count(bisection.runs, "run"),
      bisection.host.empty() ? "" : " on " + bisection.host);
}

}  // namespace

std::string_view ToString(BisectOutcome outcome) {
  constexpr std::array<std::string_view, 7> kNames{
      "running", "found", "range", "machine-changed", "no-step", "undecided", "failed"};
  return NameOf(outcome, kNames);
}

bool BlamesCode(const Bisection& bisection) {
  return bisection.outcome == BisectOutcome::kFound || bisection.outcome == BisectOutcome::kRange;
}

bool IsConclusive(const Bisection& bisection) {
  return BlamesCode(bisection) || bisection.outcome == BisectOutcome::kMachineChanged ||
         bisection.outcome == BisectOutcome::kNoStep;
}

std::string Describe(const NamedCommit& commit) {
  if (commit.subject.empty()) return ShortCommit(commit.hash);
  return fmt::format("{} \"{}\"", ShortCommit(commit.hash), commit.subject);
}

std::string LinkOf(const Bisection& bisection) {
  if (!BlamesCode(bisection)) return "";
  return bisection.outcome == BisectOutcome::kFound ? bisection.bad.link : bisection.range_link;
}

std::vector<std::string> BisectionLines(const Bisection& bisection) {
  std::vector<std::string> lines{DescribeBisectOutcome(bisection)};
  if (!bisection.detail.empty()) lines.back() += "; " + bisection.detail;
  if (!IsConclusive(bisection)) return lines;
  lines.push_back(DescribeBisectedLevels(bisection));
  if (bisection.same_program) {
    lines.emplace_back(
        BlamesCode(bisection)
            ? "both run the same program, so look at the files that it loads or reads"
            : "both run the same program");
  }
  if (const std::string link = LinkOf(bisection); !link.empty()) lines.push_back(link);
  return lines;
}

std::vector<std::string> BisectionLines(const Incident& incident) {
  const std::span<const Bisection> all = incident.bisections;
  std::vector<std::string> lines;
  for (const Bisection& bisection : all.last(std::min(all.size(), kMostListedBisections))) {
    if (incident.resolved && !IsConclusive(bisection)) continue;
    for (std::string& line : BisectionLines(bisection)) lines.push_back(std::move(line));
  }
  return lines;
}

std::optional<Diagnosis> DiagnoseByBisection(const Incident& incident) {
  const std::vector<Bisection>& all = incident.bisections;
  if (const auto blame = std::find_if(all.rbegin(), all.rend(), BlamesCode); blame != all.rend()) {
    const bool is_one = blame->outcome == BisectOutcome::kFound;
    return Diagnosis{Cause::kCode,
                     "the code, as bisecting has shown: " +
                         (is_one ? ShortCommit(blame->bad.hash) : DescribeBisectedRange(*blame))};
  }
  if (std::ranges::none_of(all, IsConclusive)) return std::nullopt;
  Incident without_code{
      .kind = incident.kind, .resolved = incident.resolved, .findings = incident.findings};
  for (Finding& finding : without_code.findings) {
    std::erase_if(finding.differences, [](const Difference& difference) {
      return CauseHintOf(difference) == CauseHint::kCode;
    });
  }
  Diagnosis diagnosis = Diagnose(without_code);
  diagnosis.text = "not the code, as bisecting has shown; " + diagnosis.text;
  return diagnosis;
}

std::string Describe(const FollowedBranch& branch) {
  std::string text = fmt::format("\"{}\" follows {}", branch.job,
                                 branch.branch.empty() ? branch.repository : branch.branch);
  if (!branch.head.hash.empty()) text += " at " + ShortCommit(branch.head.hash);
  text += fmt::format(": {} in the queue", Count(branch.waiting, "commit"));
  if (branch.unbuildable > 0) text += fmt::format(", {} did not build", branch.unbuildable);
  return branch.activity.empty() ? text : fmt::format("{}; {}", text, branch.activity);
}

}  // namespace benchwatch
