#include "daemon/store/tables/action_table.h"

#include <algorithm>

#include "core/model/pattern.h"
#include "daemon/store/encoding/messages.h"
#include "daemon/store/selection.h"

namespace benchwatch::daemon {
namespace {

Action ReadAction(const Query& row) {
  Action action = DecodeAction(row.Bytes("message"));
  action.id = row.Integer("id");
  return action;
}

}  // namespace

std::int64_t ActionTable::Add(const Action& action) {
  return database_.Insert(
      "INSERT INTO actions (incident, muted_until, message) VALUES (?, ?, ?) RETURNING id",
      action.incident == 0 ? std::nullopt : std::optional(action.incident),
      action.kind == ActionKind::kMute ? action.expires : std::nullopt, Blob{Encode(action)});
}

bool ActionTable::EndMute(std::int64_t id, TimePoint now) {
  return database_.CountChanged(
             "UPDATE actions SET muted_until = NULL WHERE id = ? AND muted_until > ?", id, now) > 0;
}

bool ActionTable::IsMuted(const SeriesKey& key, TimePoint now) const {
  return std::ranges::any_of(Mutes(now), [&](const Action& mute) {
    return SelectionQueries(database_).Matches(mute.pattern, key);
  });
}

std::vector<Action> ActionTable::Mutes(TimePoint now) const {
  return database_.Select("SELECT id, message FROM actions WHERE muted_until > ? ORDER BY id", now)
      .All(ReadAction);
}

std::vector<Action> ActionTable::On(IncidentId incident) const {
  return database_
      .Select("SELECT id, message FROM actions WHERE incident = ? ORDER BY id", incident)
      .All(ReadAction);
}

std::vector<Action> ActionTable::Latest(int most) const {
  constexpr std::string_view kSql =
      "SELECT * FROM (SELECT id, message FROM actions ORDER BY id DESC LIMIT ?) AS t ORDER BY id";
  return database_.Select(kSql, most).All(ReadAction);
}

}  // namespace benchwatch::daemon
