#include "daemon/store/overview/decision_queries.h"

#include "core/model/trigger.h"
#include "daemon/store/encoding/messages.h"
#include "daemon/store/tables/series_table.h"

namespace benchwatch::daemon {
namespace {

Action ActionInRow(const Query& row) {
  Action action = DecodeAction(row.Bytes("message"));
  action.id = row.Integer("id");
  return action;
}

}  // namespace

void DecisionQueries::ForEachAction(const std::function<bool(Action)>& visit) const {
  for (Query row = database_.Scan("SELECT id, message FROM actions ORDER BY id DESC");
       row.Next() && visit(ActionInRow(row));) {
  }
}

std::optional<Action> DecisionQueries::FindAction(std::int64_t id) const {
  return database_.Select("SELECT id, message FROM actions WHERE id = ?", id).First(ActionInRow);
}

std::vector<std::pair<std::string, HostRequests>> DecisionQueries::Requests(TimePoint now) const {
  constexpr std::string_view kSql =
      "SELECT name, paused_until, pause_reason, triggered_jobs, "
      "CASE WHEN triggered > ?2 AND triggered_jobs != ?3 THEN triggered END AS waiting FROM hosts "
      "WHERE NOT retired AND (paused_until > ?1 OR (triggered > ?2 AND triggered_jobs != ?3)) "
      "ORDER BY name";
  return database_.Select(kSql, now, now - kTriggerLifetime, std::string_view(kWithdrawnTrigger))
      .All([](const Query& row) {
        return std::pair(row.Text("name"),
                         HostRequests{row.Time("paused_until"), row.Text("pause_reason"),
                                      row.OptionalTime("waiting"), row.Text("triggered_jobs")});
      });
}

std::vector<RunNames> DecisionQueries::ExcludedRuns(SeriesId series) const {
  return database_
      .Select("SELECT id_text, run FROM runs WHERE series = ? AND excluded ORDER BY time", series)
      .All([](const Query& row) {
        return RunNames{row.Text("id_text"), row.Text("run")};
      });
}

bool DecisionQueries::IsRetired(SeriesId series) const {
  return database_.Select("SELECT 1 FROM series WHERE id = ? AND retired", series).Next();
}

std::vector<Series> DecisionQueries::RetiredSeries(const std::string& host) const {
  constexpr std::string_view kSql =
      "SELECT id, benchmark, params, metric, host, device, branch, unit, better FROM series "
      "WHERE host = ? AND retired AND NOT deleted ORDER BY device, benchmark, params, metric";
  return database_.Select(kSql, host).All(ReadSeries);
}

}  // namespace benchwatch::daemon
