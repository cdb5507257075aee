#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/import/series_joiner.h"
#include "core/rpc/daemon_client.h"

namespace benchwatch::client {

// The most that the daemon puts in one answer.
inline constexpr int kMostListedSeries = 10'000;

// Looks up a daemon's series and runs by key. The keys that it returns have an empty branch for the
// main branch. Every call throws Error if the daemon does not answer.
class StoredResults {
 public:
  explicit StoredResults(Address address) : daemon_(std::move(address)) {}

  [[nodiscard]] const DaemonClient& daemon() const { return daemon_; }

  const std::string& MainBranch();

  // The series with this key, with its last run. Null if there is none.
  const SeriesHistory* Find(const SeriesKey& key);

  // Each page of the measurements that `query` selects, series by series and oldest first.
  void Export(const ExportQuery& query,
              const std::function<void(std::vector<Measurement>)>& take) const;

  // The latest `count` measurements of `series`, with their samples.
  [[nodiscard]] std::vector<Measurement> Latest(const Series& series, int count) const;

  // Like Latest, but skips runs that are excluded or set aside. In a pool, the cards that ran
  // together are one run.
  [[nodiscard]] std::vector<Measurement> LatestCounted(const Series& series, int count) const;

  // The latest `count` runs of `series` that are not excluded, set aside or extra, with medians for
  // samples. The runs of `wanted_commit` count even if they were set aside.
  [[nodiscard]] std::vector<Measurement> Summaries(const Series& series, int count,
                                                   std::optional<TimePoint> until = {},
                                                   const std::string& wanted_commit = "") const;

  // Adds to `joiner` the stored series that `results` could continue. Results that are already
  // stored are pinned to their series.
  void FillJoiner(const std::vector<Measurement*>& results, SeriesJoiner& joiner);

 private:
  const std::vector<const SeriesHistory*>& Family(const SeriesKey& key);
  // Nothing if the first release guessed it, which only the series' exported runs show.
  [[nodiscard]] std::optional<Better> DirectionOf(const Series& series) const;
  // Lists the series of `host` once. Returns false if there were too many.
  bool ListHost(const std::string& host);
  // Returns false if there were more series than one answer holds.
  bool List(const SeriesFilter& filter);
  [[nodiscard]] std::vector<RunSummary> Runs(const Series& series, int count,
                                             std::optional<TimePoint> until = {}) const;
  // Like Runs, but skips the runs that do not count, as in Summaries, and reaches further back to
  // make up `count`.
  [[nodiscard]] std::vector<RunSummary> CountedRuns(const Series& series, int count,
                                                    std::optional<TimePoint> until = {},
                                                    const std::string& wanted_commit = "") const;
  // Fetches the whole measurements of `runs`.
  [[nodiscard]] std::vector<Measurement> InFull(const Series& series,
                                                const std::vector<RunSummary>& runs) const;

  DaemonClient daemon_;
  std::string main_branch_;
  std::map<std::string, bool> host_is_listed_;
  // For hosts with too many series.
  std::set<std::pair<std::string, std::string>> listed_benchmarks_;
  std::map<SeriesKey, SeriesHistory> series_;
  std::map<SeriesKey, std::vector<const SeriesHistory*>> families_;
};

}  // namespace benchwatch::client
