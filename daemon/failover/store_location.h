#pragma once

// Keeps a change of `storage.postgres` from starting the daemon on an empty store, which would look
// like a healthy fleet. Each function throws Error, and then has changed nothing.

#include <string>

#include "core/os/state_folder.h"

namespace benchwatch::daemon {

// Call this before the daemon uses the PostgreSQL store that `server` describes. It leaves a note
// in `folder`.
void CheckSwitchToPostgres(const StateFolder& folder, const std::string& server, bool is_used);

// Call this before the daemon uses the SQLite store in `folder`.
void CheckSwitchToSqlite(const StateFolder& folder);

// Removes the note, since the store is in SQLite again. It throws nothing.
void ForgetPostgres(const StateFolder& folder);

}  // namespace benchwatch::daemon
