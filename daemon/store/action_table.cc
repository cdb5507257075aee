#include "daemon/store/action_table.h"

#include "daemon/store/facts.h"

namespace benchwatch::daemon {
namespace {

std::vector<Action> ReadActions(Query&& row) {
  std::vector<Action> actions;
  while (row.Next()) {
    actions.push_back(DecodeAction(row.Text(1)));
    actions.back().id = row.Integer(0);
  }
  return actions;
}

}  // namespace

std::int64_t ActionTable::Add(const Action& action) {
  return database_.Insert("INSERT INTO actions (incident, muted_until, facts) VALUES (?, ?, ?)",
                          action.incident == 0 ? std::nullopt : std::optional(action.incident),
                          action.kind == ActionKind::kMute ? action.expires : std::nullopt,
                          EncodeAction(action));
}

bool ActionTable::EndMute(std::int64_t id, TimePoint now) {
  return database_.Execute("UPDATE actions SET muted_until = NULL WHERE id = ? AND muted_until > ?",
                           id, now) > 0;
}

std::vector<Action> ActionTable::Mutes(TimePoint now) const {
  return ReadActions(
      database_.Select("SELECT id, facts FROM actions WHERE muted_until > ? ORDER BY id", now));
}

std::vector<Action> ActionTable::On(IncidentId incident) const {
  return ReadActions(
      database_.Select("SELECT id, facts FROM actions WHERE incident = ? ORDER BY id", incident));
}

std::vector<Action> ActionTable::Latest(int most) const {
  return ReadActions(database_.Select(
      "SELECT * FROM (SELECT id, facts FROM actions ORDER BY id DESC LIMIT ?) ORDER BY id", most));
}

}  // namespace benchwatch::daemon
