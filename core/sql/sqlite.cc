#include "core/sql/sqlite.h"

#include <fmt/core.h>
#include <sqlite3.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

namespace benchwatch {
namespace {

std::string RemedyFor(int code) {
  switch (code) {
    case SQLITE_FULL:
    case SQLITE_IOERR:
      return "check that the disk has free space and works";
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return "restore the file from a backup, or move it away to start afresh";
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
      return "let this user write to the file and its folder";
    case SQLITE_BUSY:
      return "close the other program that is writing to the file";
    default:
      return "";
  }
}

// SQLite binds a null pointer as NULL, and an empty view may hold one.
const char* NeverNull(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

}  // namespace

Query::~Query() {
  sqlite3_reset(statement_);
  sqlite3_clear_bindings(statement_);
}

bool Query::Next() {
  const int code = sqlite3_step(statement_);
  if (code != SQLITE_ROW && code != SQLITE_DONE) database_.Check(code);
  return code == SQLITE_ROW;
}

bool Query::IsNull(int column) const {
  return sqlite3_column_type(statement_, column) == SQLITE_NULL;
}

bool Query::IsBlob(int column) const {
  return sqlite3_column_type(statement_, column) == SQLITE_BLOB;
}

std::int64_t Query::Integer(int column) const { return sqlite3_column_int64(statement_, column); }

double Query::Real(int column) const { return sqlite3_column_double(statement_, column); }

std::string Query::Text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  if (bytes == nullptr) return "";
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

std::optional<double> Query::OptionalReal(int column) const {
  return IsNull(column) ? std::nullopt : std::optional(Real(column));
}

std::optional<TimePoint> Query::OptionalTime(int column) const {
  return IsNull(column) ? std::nullopt : std::optional(Time(column));
}

void Query::Bind(int index, std::nullopt_t /*null*/) {
  database_.Check(sqlite3_bind_null(statement_, index));
}

void Query::Bind(int index, std::int64_t value) {
  database_.Check(sqlite3_bind_int64(statement_, index, value));
}

void Query::Bind(int index, double value) {
  database_.Check(sqlite3_bind_double(statement_, index, value));
}

void Query::Bind(int index, std::string_view text) {
  database_.Check(sqlite3_bind_text64(statement_, index, NeverNull(text), text.size(),
                                      SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Query::Bind(int index, Blob blob) {
  database_.Check(sqlite3_bind_blob64(statement_, index, NeverNull(blob.bytes), blob.bytes.size(),
                                      SQLITE_TRANSIENT));
}

void Database::Closer::operator()(sqlite3* connection) const { sqlite3_close_v2(connection); }

void Database::Closer::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Database::Database(std::string file, const Schema& schema)
    : Database(std::move(file), SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE) {
  Migrate(schema);
}

Database::Database(std::string file) : Database(std::move(file), SQLITE_OPEN_READONLY) {}

Database Database::Temporary(std::string_view tables) {
  Database database("", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
  database.RunScript(tables);
  return database;
}

Database::Database(std::string file, int flags) : file_(std::move(file)) {
  sqlite3* connection = nullptr;
  const int code =
      sqlite3_open_v2(file_.c_str(), &connection, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  Check(code);
  sqlite3_busy_timeout(connection, 5000);
}

void Database::Migrate(const Schema& schema) {
  const std::int64_t version = Integer("PRAGMA user_version").value_or(0);
  const std::int64_t newest = std::ssize(schema.migrations);
  const bool empty = version == 0 && !Integer("SELECT 1 FROM sqlite_schema");
  if (!empty && (version < 0 || Integer("PRAGMA application_id") != schema.application_id)) {
    throw StoreError(file_, {.cause = "is some other program's database",
                             .remedy = "move it away, or choose another --state-dir"});
  }
  if (version > newest) {
    throw StoreError(
        file_, {.cause = fmt::format("has schema version {}, but this release knows only up to {}",
                                     version, newest),
                .remedy = "run the newer benchwatch that wrote it; the file was not changed"});
  }
  RunScript(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; "
      "PRAGMA journal_size_limit = 67108864");
  if (version == newest) return;

  Transaction transaction(*this);
  for (const std::string_view step : schema.migrations.subspan(version)) RunScript(step);
  RunScript(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                        schema.application_id, newest));
  transaction.Commit();
}

void Database::RunScript(std::string_view sql) {
  Check(sqlite3_exec(connection_.get(), std::string(sql).c_str(), nullptr, nullptr, nullptr));
}

sqlite3_stmt* Database::Prepare(std::string_view sql) const {
  if (const auto found = statements_.find(sql); found != statements_.end()) {
    return found->second.get();
  }
  sqlite3_stmt* statement = nullptr;
  Check(sqlite3_prepare_v3(connection_.get(), sql.data(), static_cast<int>(sql.size()),
                           SQLITE_PREPARE_PERSISTENT, &statement, nullptr));
  statements_[std::string(sql)].reset(statement);
  return statement;
}

std::int64_t Database::ChangedRows() const { return sqlite3_changes64(connection_.get()); }

std::int64_t Database::TotalChangedRows() const {
  return sqlite3_total_changes64(connection_.get());
}

void Database::CheckPages(std::function<bool()> go_on) const {
  constexpr int kStepsBetweenQuestions = 1000;
  const auto must_stop = [](void* ask) { return (*static_cast<decltype(go_on)*>(ask))() ? 0 : 1; };
  const auto stop_asking = [](sqlite3* asked) {
    sqlite3_progress_handler(asked, 0, nullptr, nullptr);
  };
  const std::unique_ptr<sqlite3, decltype(stop_asking)> asking(connection_.get(), stop_asking);
  if (go_on) sqlite3_progress_handler(asking.get(), kStepsBetweenQuestions, must_stop, &go_on);

  const auto first_line = [this](std::string_view sql) {
    Query row = Select(sql);
    return row.Next() ? row.Text(0) : "ok";
  };
  std::string complaint = first_line("PRAGMA integrity_check(1)");
  // A damaged table that was dropped leaves its pages behind. SQLite looks for those after every
  // other page, and not at all when it checks single tables.
  if (complaint.ends_with("never used")) {
    complaint = first_line(
        "SELECT integrity_check FROM sqlite_schema AS s, pragma_integrity_check(s.name) "
        "WHERE s.type = 'table' AND integrity_check != 'ok'");
  }
  if (complaint != "ok") throw DamageError(file_, {"is damaged", RemedyFor(SQLITE_CORRUPT)});
}

void Database::ReplaceDamagedTable(const std::string& name) {
  Transaction transaction(*this);
  std::string definition;
  if (Query row = Select("SELECT sql FROM sqlite_schema WHERE name = ?", name); row.Next()) {
    definition = row.Text(0);
  }
  // DROP TABLE would have to walk the damaged pages.
  RunScript("PRAGMA writable_schema = ON");
  Execute("DELETE FROM sqlite_schema WHERE tbl_name = ?", name);
  RunScript("PRAGMA writable_schema = RESET");
  RunScript(definition);
  transaction.Commit();
}

void Database::CopyTo(const std::string& file, const std::function<bool()>& go_on) const {
  constexpr int kPagesAtOnce = 4096;
  static_cast<void>(Integer("PRAGMA user_version"));  // A snapshot begins at the first read.
  Database copy(file, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
  copy.RunScript("PRAGMA journal_mode = OFF");
  sqlite3_backup* backup =
      sqlite3_backup_init(copy.connection_.get(), "main", connection_.get(), "main");
  if (backup == nullptr) copy.Check(sqlite3_errcode(copy.connection_.get()));
  int code = SQLITE_OK;
  while (code == SQLITE_OK && go_on()) code = sqlite3_backup_step(backup, kPagesAtOnce);
  copy.Check(sqlite3_backup_finish(backup));
  if (code != SQLITE_DONE) throw StoreError(file, {"the copy was cut short"});
}

std::int64_t Database::LastRowId() const { return sqlite3_last_insert_rowid(connection_.get()); }

void Database::Check(int code) const {
  if (code == SQLITE_OK) return;
  const Problem problem{sqlite3_errmsg(connection_.get()), RemedyFor(code)};
  if (file_.empty()) {
    throw StoreError("a temporary file", {problem.cause, "set TMPDIR to a folder with free space"});
  }
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) throw DamageError(file_, problem);
  throw StoreError(file_, problem);
}

Transaction::Transaction(Database& database) : database_(database) {
  const bool reads_only = sqlite3_db_readonly(database.connection_.get(), "main") == 1;
  database.Execute(reads_only ? "BEGIN" : "BEGIN IMMEDIATE");
}

Transaction::~Transaction() {
  sqlite3* connection = database_.connection_.get();
  if (sqlite3_get_autocommit(connection) == 0) {
    sqlite3_exec(connection, "ROLLBACK", nullptr, nullptr, nullptr);
  }
}

void Transaction::Commit() { database_.Execute("COMMIT"); }

void MoveDatabase(const std::string& from, const std::string& to) {
  // The log goes first: left behind, it would be applied to the next file of this name.
  for (const char* suffix : {"-shm", "-wal", ""}) {
    if (std::rename((from + suffix).c_str(), (to + suffix).c_str()) != 0 && errno != ENOENT) {
      throw StoreError(from, {"cannot be renamed: " + SystemMessage(errno)});
    }
  }
}

std::string FreeName(const std::string& stem) {
  for (int number = 1;; ++number) {
    std::string name = fmt::format("{}-{}", stem, number);
    if (access(name.c_str(), F_OK) != 0) return name;
  }
}

}  // namespace benchwatch
