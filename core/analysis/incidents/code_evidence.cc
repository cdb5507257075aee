#include "core/analysis/incidents/code_evidence.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "core/analysis/statistics.h"
#include "core/base/lookup.h"
#include "core/model/commits/commit_range.h"
#include "core/model/commits/fingerprint.h"
#include "core/model/diagnosis.h"

namespace benchwatch {
namespace {

using Side = std::span<const PlacedRun>;

constexpr int kRerunsWeighed = 9;
constexpr int kFewestReruns = 2;
// The reruns are slow too if they have gone this share of the way from the old level to the new.
constexpr double kShareOfSlowRerun = 2.0 / 3;

TextMap FingerprintOf(const PlacedRun& run) {
  TextMap fingerprint = run.measurement.environment;
  std::erase_if(fingerprint, [](const auto& value) { return !IsFingerprint(value.first); });
  return fingerprint;
}

bool IsSameProgram(Side good, Side bad) {
  const TextMap fingerprint = FingerprintOf(bad.front());
  const auto has_it = [&](const PlacedRun& run) { return FingerprintOf(run) == fingerprint; };
  const auto is_of_program = [](const auto& value) {
    return IsProgramHash(value.first) && !value.second.empty();
  };
  return std::ranges::any_of(fingerprint, is_of_program) && std::ranges::all_of(good, has_it) &&
         std::ranges::all_of(bad, has_it);
}

// Whether the last good commit has been run again since the trouble began, and was slow then.
bool IsOldCommitSlowToo(SeriesStore& series_store, const PlacedRun& last_good,
                        const PlacedRun& first_bad, const Finding& finding) {
  if (!finding.change || !last_good.measurement.commit_facts) return false;
  std::vector<double> medians;
  for (const PlacedRun& rerun : series_store.RerunsBetween(finding.series, last_good.place,
                                                           first_bad.place, kRerunsWeighed)) {
    if (rerun.measurement.commit == last_good.measurement.commit &&
        rerun.measurement.time > first_bad.measurement.time) {
      medians.push_back(rerun.median);
    }
  }
  const Change& change = *finding.change;
  return std::ssize(medians) >= kFewestReruns &&
         (Median(medians) - change.before) / (change.after - change.before) > kShareOfSlowRerun;
}

bool IsOfDirtyCheckout(const PlacedRun& run) {
  return run.measurement.commit_facts && run.measurement.commit_facts->dirty;
}

// How the code differs between runs of one commit, or of none.
std::optional<Difference> FindChangeWithinCommit(Side good, Side bad) {
  const std::string& commit = bad.front().measurement.commit;
  if (IsOfDirtyCheckout(bad.front()) && !IsOfDirtyCheckout(good.back())) {
    return Difference{Difference::Source::kCommit, "commit", commit,
                      ShortCommit(commit) + " with uncommitted changes"};
  }
  // A program that is built anew for every run may differ every time, which then says nothing.
  if (good.size() < 2) return std::nullopt;
  for (const auto& [name, after] : FingerprintOf(bad.front())) {
    const std::string before = TextOr(good.back().measurement.environment, name);
    const bool was_steady = before == TextOr(good[good.size() - 2].measurement.environment, name);
    if (name == kInputsHash || before.empty() || before == after || !was_steady) continue;
    const bool is_rebuilt = !commit.empty() && !IsOfDirtyCheckout(bad.front());
    return Difference{Difference::Source::kEnvironment, is_rebuilt ? kBuild : name, before, after};
  }
  return std::nullopt;
}

bool DropCommit(Finding& finding) {
  return std::erase_if(finding.differences, [](const Difference& difference) {
           return difference.source == Difference::Source::kCommit;
         }) > 0;
}

}  // namespace

void WeighCodeEvidence(SeriesStore& series_store, Side good, Side bad, bool is_sharp,
                       Finding& finding) {
  finding.not_the_code.clear();
  if (good.empty() || bad.empty()) return;
  const bool is_one_commit = good.back().measurement.commit == bad.front().measurement.commit;
  if (is_sharp ? IsSameProgram(good.last(1), bad.first(1)) : IsSameProgram(good, bad)) {
    if (DropCommit(finding) || !is_one_commit) {
      finding.not_the_code = "the commit has changed, but the program's hash is the same";
    }
  } else if (!is_one_commit) {
    if (!IsOldCommitSlowToo(series_store, good.back(), bad.front(), finding)) return;
    DropCommit(finding);
    finding.not_the_code = "the commit has changed, but the last good one is now slow too";
  } else if (is_sharp) {
    // Trouble that comes and goes, which has a detail, may spare the first runs of its commit.
    if (finding.change && finding.detail.empty()) DropCommit(finding);
    if (auto difference = FindChangeWithinCommit(good, bad)) {
      finding.differences.push_back(std::move(*difference));
      std::ranges::stable_sort(finding.differences, {},
                               [](const Difference& one) { return CauseHintOf(one); });
    }
  }
}

}  // namespace benchwatch
