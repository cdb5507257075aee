#include "client/gates/baselines.h"

#include <algorithm>

#include "client/common.h"
#include "client/gates/gate_input.h"
#include "client/stored_results.h"
#include "core/compare/cards.h"
#include "core/model/commits/forge.h"

namespace benchwatch::client {
namespace {

constexpr int kMostRunsBackToBase = 20'000;
constexpr std::ptrdiff_t kRunsBeforeBase = 60;

// Whether fetching more of a series than `runs` could say more about the merge base.
bool NeedsEarlierRuns(const std::vector<Measurement>& runs,
                      const std::optional<Ancestry>& ancestry) {
  if (!ancestry || ancestry->facts().base.empty() ||
      std::ranges::none_of(runs, IsHash, &Measurement::commit)) {
    return false;
  }
  const auto last = std::find_if(runs.rbegin(), runs.rend(), [&ancestry](const Measurement& run) {
    return ancestry->PositionOf(run.commit).value_or(1) <= 0;
  });
  if (last == runs.rend()) return !ancestry->facts().is_newest;
  return runs.rend() - last < kRunsBeforeBase;
}

// Reads the main branch's series from the daemon.
class MainBranchReader {
 public:
  MainBranchReader(const BaselineSearch& search, ComparisonInput& input,
                   ComparisonSettings& settings)
      : search_(search), input_(input), settings_(settings), stored_(FindDaemon(search.flags)) {}

  std::optional<Ancestry> Read() {
    input_.reference = {.name = stored_.MainBranch(), .is_ordered = true};
    ancestry_ = search_.merge_base.Find(input_.candidates.front(), input_.reference.name);
    const std::vector<Measurement*> fresh = AddressesOf(input_.candidates.front().results);
    for (Measurement* result : fresh) result->key.branch.clear();
    SeriesJoiner joiner;
    stored_.FillJoiner(fresh, joiner);
    joiner.Join(fresh);
    fresh_ids_ = JudgedIds(input_);
    std::set<std::string> hosts;
    for (const Measurement* result : fresh) {
      hosts.insert(result->key.host);
      if (measured_.insert(result->key).second) AddSeriesOf(*result);
    }
    for (const std::string& host : hosts) AddOtherSeries(host);
    return std::move(ancestry_);
  }

 private:
  // The latest runs, and as many more as it takes to reach back beyond the merge base.
  std::vector<Measurement> RunsOf(const Series& series) {
    // A rerun of the merge base shows whether the machine has changed since.
    const std::string base = ancestry_ ? ancestry_->facts().base : "";
    for (int count = kHistoryRuns;; count *= 10) {
      std::vector<Measurement> runs =
          stored_.Summaries(series, count, search_.selection.period().until, base);
      // Extra runs are left out, so a list may be short although there are more.
      const bool has_more = 2 * std::ssize(runs) >= count && count < kMostRunsBackToBase;
      if (has_more && NeedsEarlierRuns(runs, ancestry_)) continue;
      std::erase_if(runs, [this](const Measurement& run) { return fresh_ids_.contains(run.id); });
      search_.selection.KeepPeriod(runs);
      return runs;
    }
  }

  void AddSeriesOf(const Measurement& fresh) {
    const SeriesHistory* known = stored_.Find(fresh.key);
    if (known == nullptr) return;
    std::vector<Measurement> runs = RunsOf(known->series);
    if (CardOf(fresh).device != fresh.key.device) AddCards(known->series, runs);
    // A baseline that was kept with a guessed direction has followed losses and ignored gains.
    const bool has_direction =
        std::ranges::all_of(runs, [](const Measurement& run) { return run.better.has_value(); });
    if (known->standing.baseline && has_direction && search_.selection.period() == Period())
      settings_.baselines[known->series.key] = *known->standing.baseline;
    std::ranges::move(runs, std::back_inserter(input_.reference.results));
  }

  // Summaries do not say which card a pool's run measured, so runs are fetched in full: the latest,
  // or all of them if a machine has enough cards for one to be odd.
  void AddCards(const Series& series, std::vector<Measurement>& runs) const {
    std::vector<Measurement> full = stored_.LatestCounted(series, 1);
    if (full.size() >= kCardsForAMajority)
      full = stored_.Latest(series, std::max(kHistoryRuns, static_cast<int>(runs.size())));
    for (Measurement& one : full) {
      const auto run = std::ranges::find(runs, one.id, &Measurement::id);
      if (run != runs.end()) run->environment = std::move(one.environment);
    }
  }

  // Adds the selected series that the main branch has on `host`, and that the fresh results lack.
  void AddOtherSeries(const std::string& host) {
    SeriesFilter filter = search_.selection.Filter();
    filter.host = host;
    const Histories all = stored_.daemon().GetStatus(filter, kMostListedSeries).latest;
    if (all.matching > std::ssize(all.series)) {
      input_.notes.emplace_back("The daemon has too many series here to tell if any is missing.");
      input_.is_partial = input_.is_partial || settings_.fail_on_missing;
      return;
    }
    for (const SeriesHistory& other : all.series) {
      const SeriesKey& key = other.series.key;
      if (key.host != host || !key.branch.empty() || measured_.contains(key)) continue;
      std::ranges::move(RunsOf(other.series), std::back_inserter(input_.reference.results));
    }
  }

  const BaselineSearch& search_;
  ComparisonInput& input_;
  ComparisonSettings& settings_;
  StoredResults stored_;
  std::optional<Ancestry> ancestry_;
  std::set<std::string> fresh_ids_;
  std::set<SeriesKey> measured_;
};

}  // namespace

std::optional<Ancestry> ReadStoredBaselines(const BaselineSearch& search, ComparisonInput& input,
                                            ComparisonSettings& settings) {
  return MainBranchReader(search, input, settings).Read();
}

std::optional<Ancestry> ReadFileBaselines(const BaselineSearch& search, ComparisonInput& input,
                                          ExitStatus& status) {
  const Settings& flags = search.flags;
  const std::string main_branch = flags.Text("main_branch").value_or("main");
  input.reference = ReadHistory(flags, input, status);
  input.reference.name = main_branch;
  std::vector<Measurement>& results = input.reference.results;
  const std::size_t others = std::erase_if(results, [&](const Measurement& result) {
    return !result.key.branch.empty() && result.key.branch != main_branch;
  });
  const bool none_names_it =
      std::ranges::all_of(results, [](const Measurement& run) { return run.key.branch.empty(); });
  if (others > 0 && (flags.Has("main_branch") ? none_names_it : results.empty())) {
    Complain(Error("--history", {"none of these results is of " + main_branch,
                                 "name the main branch with --main-branch"}));
  }
  search.selection.KeepSelectedMachines(results);
  search.selection.KeepPeriod(results);
  JoinSides(input);
  return search.merge_base.Find(input.candidates.front(), main_branch);
}

}  // namespace benchwatch::client
