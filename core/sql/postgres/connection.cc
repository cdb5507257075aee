#include "core/sql/postgres/connection.h"

#include <fmt/core.h>

#include <utility>

#include "core/sql/postgres/session.h"
#include "core/sql/postgres/statement.h"

namespace benchwatch::postgres {
namespace {

// Each of our statements is written for one index and one order of its tables. The first group
// keeps the planner to those, even while its statistics still show tables that are nearly empty.
// The second undoes settings of a site that would break a long-lived connection or lose a commit.
constexpr const char* kSessionSettings = R"sql(
SET plan_cache_mode = force_generic_plan; SET join_collapse_limit = 1; SET jit = off;
SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off;
SET enable_mergejoin = off; SET enable_material = off; SET max_parallel_workers_per_gather = 0;

SET statement_timeout = 0; SET lock_timeout = 0; SET idle_session_timeout = 0;
SET idle_in_transaction_session_timeout = 0; SET standard_conforming_strings = on;
SET default_transaction_isolation = 'read committed';
SELECT set_config('synchronous_commit', 'on', false)
  WHERE current_setting('synchronous_commit') = 'off')sql";

}  // namespace

Connection::Connection(const ConnectionString& server, Access access)
    : session_(std::make_unique<Session>(server)), access_(access) {
  RequireUsableServer();
  RunScript(kSessionSettings);
}

Connection::~Connection() = default;

void Connection::RequireUsableServer() const {
  constexpr int kOldestVersion = 14;
  const std::int64_t version =
      Integer("SELECT CAST(current_setting('server_version_num') AS integer) / 10000").value_or(0);
  if (version < kOldestVersion) {
    throw StoreError(place(), {fmt::format("is version {}", version),
                               fmt::format("use PostgreSQL {} or later", kOldestVersion)});
  }
  const std::string encoding = Text("SHOW server_encoding");
  if (encoding != "UTF8" && encoding != "SQL_ASCII") {
    throw StoreError(place(), {"has the encoding " + encoding + ", which cannot hold every name",
                               "create the database with ENCODING 'UTF8'"});
  }
}

void Connection::RunScript(const std::string& sql) { session_->RunScript(sql); }

void Connection::CopyIn(const std::string& sql, std::string_view data) {
  session_->CopyIn(sql, data);
}

void Connection::CopyOut(const std::string& sql,
                         const std::function<void(std::string_view)>& read) {
  session_->CopyOut(sql, read);
}

void Connection::CloseCursors() {
  session_->Send("CLOSE ALL");
  ++session_->cursor_generation;
}

void Connection::Interrupt() const noexcept { session_->Interrupt(); }

bool Connection::IsBroken() const noexcept { return session_->IsBroken(); }

const std::string& Connection::place() const { return session_->place(); }

SqlDialect Connection::dialect() const {
  return {.like_ignoring_case = "ILIKE",
          .select_integers =
              "SELECT CAST(value AS bigint) FROM json_array_elements_text(CAST(? AS json))"};
}

std::unique_ptr<Statement> Connection::Prepare(std::string_view sql) const {
  return MakeStatement(*session_, sql);
}

std::int64_t Connection::ChangedRows() const { return session_->changed_rows(); }

std::int64_t Connection::TotalChangedRows() const { return session_->total_changed_rows(); }

void Connection::Begin() {
  session_->Send(access_ == Access::kRead ? "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
                                          : "BEGIN");
  session_->in_transaction = true;
  ++session_->cursor_generation;
}

void Connection::Commit() {
  std::deque<Rows> answers;
  session_->Send("COMMIT", &answers);
  session_->Finish();
  session_->in_transaction = false;
  // The server answers the COMMIT of a transaction that has failed with a rollback, and no error.
  if (std::string_view(PQcmdStatus(answers.at(0).get())) != "COMMIT") {
    throw StoreError(place(), {"the transaction was rolled back after an earlier error"});
  }
}

void Connection::RollBackIfOpen() noexcept {
  if (!std::exchange(session_->in_transaction, false)) return;
  session_->FinishQuietly();
  try {
    session_->Send("ROLLBACK");
    session_->Finish();
  } catch (const StoreError&) {
    session_->Interrupt();  // The server rolls back when the connection ends.
  }
}

}  // namespace benchwatch::postgres
