#include "daemon/store/postgres/move/store_move.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/random.h"
#include "daemon/store/postgres/move/postgres_side.h"
#include "daemon/store/postgres/move/sqlite_side.h"
#include "daemon/store/postgres/move/table_copier.h"

namespace benchwatch::daemon {
namespace {

// The marks change in this order, so that at most one side is ever open to a daemon:
//   1. The source is leaving.
//   2. The target is emptied and is arriving. The rows are then copied and checked.
//   3. The source has moved.
//   4. The target is in use.
class StoreMove {
 public:
  explicit StoreMove(const MoveRequest& request)
      : request_(request),
        postgres_(request),
        sqlite_(request),
        source_(Side(request.target != StoreKind::kPostgres)),
        target_(Side(request.target == StoreKind::kPostgres)) {}

  void Run() {
    if (!source_.Exists()) {
      throw StoreError(source_.place(), {"there is no store here to move",
                                         "check --move-to, --state-dir and storage.postgres"});
    }
    mark_ = ReadMoveMark(source_.sql()).value_or(MoveMark{.store = RandomId()});
    if (target_.Exists()) target_mark_ = ReadMoveMark(target_.sql());
    const bool is_same_move = target_mark_ && target_mark_->move == mark_.move;

    if (is_same_move && mark_.state == State::kMoved) {
      request_.say("The store has been copied and checked already.");
      if (TargetIs(State::kArriving)) OpenTarget();
      return;
    }
    RequireCompleteAndCurrent(mark_, source_.kind(), source_.place());
    tables_ = ReadTableLayouts(sqlite_.sql(), postgres_.sql());
    if (!is_same_move || mark_.state != State::kLeaving || !TargetIs(State::kArriving)) Begin();
    CopyAndCheck();
    WriteMark(source_, State::kMoved);
    OpenTarget();
  }

 private:
  using State = MoveMark::State;

  MoveSide& Side(bool is_postgres) {
    if (is_postgres) return postgres_;
    return sqlite_;
  }

  [[nodiscard]] bool TargetIs(State state) const {
    return target_mark_ && target_mark_->state == state;
  }

  // A daemon that only starts fills these two tables.
  [[nodiscard]] bool TargetHoldsData() const {
    return std::ranges::any_of(tables_, [this](const TableLayout& table) {
      return table.name != "counters" && table.name != "channels" &&
             target_.sql().Integer(fmt::format("SELECT 1 FROM {} LIMIT 1", target_.NameOf(table)));
    });
  }

  void MakeRoomInTarget() {
    const bool is_same_store = target_mark_ && target_mark_->store == mark_.store;
    if (is_same_store && TargetIs(State::kMoved)) return target_.RetireOldCopy();
    if (is_same_store && TargetIs(State::kArriving)) {
      return request_.say(
          "The store has been used since the last move was interrupted, so the copy starts again.");
    }
    if (!TargetHoldsData()) return;
    const std::string remedy =
        target_.kind() == StoreKind::kSqlite
            ? "move that file away, or give another --state-dir"
            : "name an empty database or schema in storage.postgres, or drop this one and create "
              "it again";
    throw StoreError(target_.place(), {TargetIs(State::kArriving)
                                           ? "holds an unfinished copy of another store, from " +
                                                 target_mark_->other_side
                                           : "already holds a store, and a move does not merge two",
                                       remedy + "; nothing was moved"});
  }

  void Begin() {
    MakeRoomInTarget();
    mark_.move = RandomId();
    WriteMark(source_, State::kLeaving);
    Transaction transaction(target_.sql());
    TableCopier::Prepare(target_, tables_);
    StoreMark(target_, State::kArriving);
    transaction.Commit();
  }

  void CopyAndCheck() {
    request_.say(fmt::format("Moving the store from {} to {}.", source_.place(), target_.place()));
    request_.say("If this is interrupted, the same command resumes it.");
    TableCopier copier(source_, target_, tables_, request_);
    copier.Copy();
    copier.Check();
    request_.say(fmt::format("All {} tables are the same on both sides.", tables_.size()));
    Transaction transaction(target_.sql());
    target_.Complete(tables_);
    transaction.Commit();
    if (target_.kind() == StoreKind::kSqlite) request_.take_authority(postgres_.ReadAuthority());
  }

  void OpenTarget() {
    Transaction transaction(target_.sql());
    TableCopier::CleanUp(target_);
    StoreMark(target_, State::kInUse);
    transaction.Commit();
  }

  void WriteMark(MoveSide& side, State state) {
    Transaction transaction(side.sql());
    StoreMark(side, state);
    transaction.Commit();
  }

  // In the caller's transaction.
  void StoreMark(MoveSide& side, State state) {
    SqlDatabase& database = side.sql();
    database.Execute(
        "CREATE TABLE IF NOT EXISTS benchwatch_move (store text NOT NULL, move text NOT NULL, "
        "state bigint NOT NULL, other_side text NOT NULL)");
    database.Execute("DELETE FROM benchwatch_move");
    database.Execute("INSERT INTO benchwatch_move VALUES (?, ?, ?, ?)", mark_.store, mark_.move,
                     state, (&side == &source_ ? target_ : source_).place());
  }

  const MoveRequest& request_;
  PostgresSide postgres_;
  SqliteSide sqlite_;
  MoveSide& source_;
  MoveSide& target_;
  MoveMark mark_;                        // The source's.
  std::optional<MoveMark> target_mark_;  // As it was found.
  std::vector<TableLayout> tables_;
};

}  // namespace

void MoveStore(const MoveRequest& request) { StoreMove(request).Run(); }

}  // namespace benchwatch::daemon
