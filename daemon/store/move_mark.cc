#include "daemon/store/move_mark.h"

namespace benchwatch::daemon {

std::optional<MoveMark> ReadMoveMark(const SqlDatabase& database) {
  if (!database.Integer(
          "SELECT 1 FROM /*sqlite sqlite_schema WHERE name*/ /*postgres pg_tables "
          "WHERE schemaname = current_schema() AND tablename*/ = 'benchwatch_move'")) {
    return std::nullopt;
  }
  return database.Select("SELECT store, move, state, other_side FROM benchwatch_move")
      .First([](const Query& row) {
        return MoveMark{row.Text("store"), row.Text("move"), row.As<MoveMark::State>("state"),
                        row.Text("other_side")};
      });
}

void RequireCompleteAndCurrent(const MoveMark& mark, StoreKind kind, const std::string& place) {
  const bool is_sqlite = kind == StoreKind::kSqlite;
  const std::string move_here =
      is_sqlite ? "`benchwatchd --move-to sqlite`" : "`benchwatchd --move-to postgres`";
  if (mark.state == MoveMark::State::kArriving) {
    throw StoreError(place, {"holds an unfinished copy of the store in " + mark.other_side,
                             "finish the move by running " + move_here + " again"});
  }
  if (mark.state == MoveMark::State::kMoved) {
    const std::string use_other =
        is_sqlite
            ? "set storage.postgres in the config"
            : "run the daemon that has that file in its state folder, without storage.postgres,";
    throw StoreError(place, {"is out of date, because the store has moved to " + mark.other_side,
                             use_other + " to use it there; or bring it back with " + move_here});
  }
}

void TakeStoreIntoUse(SqlDatabase& database, StoreKind kind, const std::string& place) {
  const std::optional<MoveMark> mark = ReadMoveMark(database);
  if (!mark || mark->state == MoveMark::State::kInUse) return;
  RequireCompleteAndCurrent(*mark, kind, place);
  database.Execute("UPDATE benchwatch_move SET state = ?", MoveMark::State::kInUse);
}

void UndoMovedMark(SqlDatabase& database) {
  if (!ReadMoveMark(database)) return;
  database.Execute("UPDATE benchwatch_move SET state = ? WHERE state = ?", MoveMark::State::kInUse,
                   MoveMark::State::kMoved);
}

}  // namespace benchwatch::daemon
