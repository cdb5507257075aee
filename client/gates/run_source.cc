#include "client/gates/run_source.h"

#include <algorithm>
#include <ranges>

#include "client/common.h"
#include "client/gates/gate_input.h"
#include "core/model/selection/environment_match.h"

namespace benchwatch::client {
namespace {

// The series of one repository share their commits, so a few of them are enough to find a tag.
constexpr int kSeriesSearchedForTag = 20;
constexpr int kRunsSearchedForTag = 10'000;

template <typename AnyRuns>
std::string LastCommitWithTag(const AnyRuns& runs, const std::string& tag) {
  for (const auto& run : std::views::reverse(runs)) {
    if (run.commit_facts && std::ranges::count(run.commit_facts->tags, tag) > 0) return run.commit;
  }
  return "";
}

}  // namespace

RunSource::RunSource(const Settings& flags, const GateSelection& selection, ExitStatus& status)
    : flags_(flags), selection_(selection) {
  if (!flags.Has("from")) return;
  files_ = ReadSide(flags.List("from"), ReadReadingSettings(flags), status).results;
  selection.KeepPeriod(*files_);
  std::ranges::stable_sort(*files_, {}, &Measurement::time);
}

StoredResults& RunSource::stored() {
  return stored_ ? *stored_ : stored_.emplace(FindDaemon(flags_));
}

std::vector<Measurement> RunSource::Fetch(ExportQuery query) {
  query.since = std::max(query.since, selection_.period().since);
  if (const auto until = selection_.period().until)
    query.until = std::min(*until, query.until.value_or(*until));
  std::vector<Measurement> runs;
  // A released daemon does not select by environment.
  const auto take = [&](const std::vector<Measurement>& some) {
    std::ranges::copy_if(some, std::back_inserter(runs), [&query](const Measurement& run) {
      return run.commit.starts_with(query.commit) && (query.run.empty() || run.run == query.run) &&
             (query.filter.host.empty() || run.key.host == query.filter.host) &&
             MatchesEnvironment(query.environment, run.environment);
    });
  };
  files_ ? take(*files_) : stored().Export(query, take);
  return runs;
}

std::vector<Measurement> RunSource::Select(ExportQuery query, const std::string& host_side) {
  if (!files_) query.filter = selection_.Filter(host_side);
  std::vector<Measurement> runs = Fetch(std::move(query));
  if (files_) selection_.KeepSelectedMachines(runs, host_side);
  return runs;
}

std::vector<Measurement> RunSource::SelectOnMain(ExportQuery query) {
  std::vector<Measurement> runs = Fetch(std::move(query));
  KeepBranch("", runs);
  return runs;
}

void RunSource::KeepBranch(const std::string& branch, std::vector<Measurement>& runs) {
  // Files do not say which branch is the main one, so it has one of the usual names.
  const auto is_main = [this](const std::string& text) {
    return text.empty() ||
           (files_ ? text == "main" || text == "master" : text == stored().MainBranch());
  };
  std::erase_if(runs, [&](const Measurement& run) {
    return run.key.branch != branch && !(is_main(branch) && is_main(run.key.branch));
  });
}

std::string RunSource::CommitWithTag(const std::string& tag) {
  if (files_) return LastCommitWithTag(*files_, tag);
  const DaemonClient& daemon = stored().daemon();
  int searched = 0;
  for (const SeriesHistory& latest :
       daemon.GetStatus(selection_.Filter(), kMostListedSeries).latest.series) {
    if (latest.runs.empty() || !latest.runs.back().commit_facts) continue;
    if (++searched > kSeriesSearchedForTag) break;
    const HistoryQuery query{
        .filter = {.id = latest.series.id}, .most_series = 1, .most_runs = kRunsSearchedForTag};
    for (const SeriesHistory& history : daemon.GetHistory(query).series) {
      if (std::string commit = LastCommitWithTag(history.runs, tag); !commit.empty()) return commit;
    }
  }
  return "";
}

}  // namespace benchwatch::client
