#include "daemon/store/export_span.h"

#include <algorithm>

#include "core/model/selection/environment_match.h"
#include "daemon/store/tables/run_table.h"
#include "daemon/store/tables/text_table.h"

namespace benchwatch::daemon {

RunPlace ExportSpans::Narrow(SeriesId series, const ExportQuery& query,
                             std::optional<RunPlace>& after) {
  RunPlace first{TimePoint::max(), 1};
  if (query.latest <= 0 && query.environment.empty()) return first;
  RunPlace last{TimePoint::min(), 0};
  int counted = 0;
  for (Query row = database_.Scan(
           "SELECT time, sequence, environment, outcome, excluded FROM runs LEFT JOIN contexts "
           "USING (context) WHERE series = ?1 AND time < ?3 AND coalesce(measured, time) >= ?2 "
           "AND coalesce(measured, time) < ?3 ORDER BY time DESC",
           series, query.since.value_or(TimePoint::min()), query.until.value_or(TimePoint::max()));
       row.Next();) {
    const RunPlace place = ReadPlace(row);
    // Runs of equal times come in any order, so all of them are taken.
    if (query.latest > 0 && counted >= query.latest && place.time < first.time) break;
    if (!HasValues(row.Integer("environment"), query.environment)) continue;
    first = std::min(first, place);
    last = std::max(last, place);
    if (row.As<Outcome>("outcome") == Outcome::kOk && !row.Bool("excluded")) ++counted;
  }
  after = std::max(after, std::optional(RunPlace{first.time, first.sequence - 1}));
  return last;
}

bool ExportSpans::HasValues(std::int64_t environment, const TextMap& values) {
  const auto [known, is_new] = environments_.try_emplace(environment);
  if (is_new) {
    known->second = MatchesEnvironment(
        values, DecodeTextMap(database_.Text("SELECT text FROM texts WHERE id = ?", environment)));
  }
  return known->second;
}

}  // namespace benchwatch::daemon
