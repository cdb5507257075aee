#pragma once

// A move between SQLite and PostgreSQL leaves a mark on both sides, in the table benchwatch_move.
// The marks keep a daemon off a side that is incomplete or out of date.

#include <optional>
#include <string>

#include "core/sql/sql_database.h"

namespace benchwatch::daemon {

enum class StoreKind { kSqlite, kPostgres };

struct MoveMark {
  // The numbers are stored.
  enum class State {
    kInUse = 0,
    kLeaving = 1,   // It is being copied, and no daemon has opened it since that began.
    kArriving = 2,  // It is a copy that is incomplete or has not been checked.
    kMoved = 3,     // Its copy has taken its place.
  };

  std::string store;  // A random id, which stays with a store through all of its moves.
  std::string move;   // A random id, which the two sides of one move share.
  State state = State::kInUse;
  std::string other_side;  // For errors.
};

std::optional<MoveMark> ReadMoveMark(const SqlDatabase& database);

// Throws StoreError, which says where the store is now, if it is arriving or has moved.
void RequireCompleteAndCurrent(const MoveMark& mark, StoreKind kind, const std::string& place);

// For a daemon that is about to write. It throws as the function above does. Otherwise it notes
// that the store is in use, so that an interrupted move will not resume.
void TakeStoreIntoUse(SqlDatabase& database, StoreKind kind, const std::string& place);

// Makes a store that has moved usable again.
void UndoMovedMark(SqlDatabase& database);

}  // namespace benchwatch::daemon
