#include "daemon/store/overview/commit_queries.h"

#include <algorithm>

#include "core/convert/packing.h"
#include "daemon/store/tables/series_table.h"
#include "daemon/store/tables/text_table.h"

namespace benchwatch::daemon {

std::vector<Series> CommitQueries::SeriesOfCode() const {
  return database_
      .Select(
          "SELECT id, benchmark, params, metric, host, device, branch, unit, better FROM series "
          "WHERE NOT deleted AND (branch != '' OR (SELECT commit_id FROM runs "
          "WHERE runs.series = series.id ORDER BY time DESC LIMIT 1) != '') ORDER BY id")
      .All(ReadSeries);
}

std::vector<Series> CommitQueries::OnOtherBranches(const SeriesKey& key) const {
  return database_
      .Select(
          "SELECT id, benchmark, params, metric, host, device, branch, unit, better FROM series "
          "WHERE host = ? AND device = ? AND benchmark = ? AND params = ? AND metric = ? "
          "AND branch != ? AND NOT deleted "
          "ORDER BY (SELECT max(time) FROM runs WHERE runs.series = series.id) DESC NULLS LAST, "
          "branch",
          key.host, key.device, key.benchmark, EncodeTextMap(key.params), key.metric, key.branch)
      .All(ReadSeries);
}

std::vector<std::pair<std::string, double>> CommitQueries::MediansByCommit(SeriesId series) const {
  return database_
      .Select(
          "SELECT commit_id, median FROM runs WHERE series = ? AND outcome = 1 AND NOT excluded "
          "AND NOT set_aside AND commit_id != '' ORDER BY time",
          series)
      .All([](const Query& row) { return std::pair(row.Text("commit_id"), row.Real("median")); });
}

std::string CommitQueries::CommitWithTag(const std::string& tag,
                                         const std::vector<Series>& series) const {
  // A tag can be moved, so the facts that were stored last come first.
  std::vector<std::int64_t> tagged;
  for (Query row = database_.Scan("SELECT id, message FROM commit_facts ORDER BY id DESC");
       row.Next();) {
    const std::string_view message = row.Bytes("message");
    if (message.find(tag) == std::string_view::npos) continue;
    if (std::ranges::count(UnpackCommitFacts(message).tags, tag) > 0)
      tagged.push_back(row.Integer("id"));
  }
  for (const std::int64_t facts : tagged) {
    for (const Series& one : series) {
      std::string commit = database_.Text(
          "SELECT commit_id FROM runs WHERE series = ? AND facts = ? LIMIT 1", one.id, facts);
      if (!commit.empty()) return commit;
    }
  }
  return "";
}

}  // namespace benchwatch::daemon
