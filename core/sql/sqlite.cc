#include "core/sql/sqlite.h"

#include <fmt/core.h>
#include <sqlite3.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "core/base/digest.h"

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

// Throws unless `code` is SQLITE_OK. `file` is empty for a temporary database.
void CheckCode(int code, sqlite3* connection, const std::string& file) {
  if (code == SQLITE_OK) return;
  const Problem problem{sqlite3_errmsg(connection), RemedyFor(code)};
  if (file.empty()) {
    throw StoreError("a temporary file", {problem.cause, "set TMPDIR to a folder with free space"});
  }
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) throw DamageError(file, problem);
  throw StoreError(file, problem);
}

// SQLite binds a null pointer as NULL, and an empty view may hold one.
const char* NeverNull(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

class SqliteStatement final : public Statement {
 public:
  SqliteStatement(sqlite3* connection, std::string file, const std::string& sql)
      : file_(std::move(file)) {
    CheckCode(sqlite3_prepare_v3(connection, sql.c_str(), -1, SQLITE_PREPARE_PERSISTENT, &handle_,
                                 nullptr),
              connection, file_);
    for (int i = 0; i < sqlite3_column_count(handle_); ++i) {
      AddColumn(sqlite3_column_name(handle_, i));
    }
  }
  SqliteStatement(const SqliteStatement&) = delete;
  SqliteStatement& operator=(const SqliteStatement&) = delete;
  ~SqliteStatement() override { sqlite3_finalize(handle_); }

  void Bind(std::span<const SqlValue> values, Wanted /*wanted*/) override {
    for (int index = 1; const SqlValue& value : values) {
      Check(std::visit([&](auto held) { return BindOne(index++, held); }, value));
    }
  }

  bool Next() override {
    const int code = sqlite3_step(handle_);
    if (code != SQLITE_ROW && code != SQLITE_DONE) Check(code);
    return code == SQLITE_ROW;
  }

  void Reset() override {
    sqlite3_reset(handle_);
    sqlite3_clear_bindings(handle_);
  }

  [[nodiscard]] bool IsNull(int column) const override {
    return sqlite3_column_type(handle_, column) == SQLITE_NULL;
  }
  [[nodiscard]] std::int64_t Integer(int column) const override {
    return sqlite3_column_int64(handle_, column);
  }
  [[nodiscard]] double Real(int column) const override {
    return sqlite3_column_double(handle_, column);
  }
  [[nodiscard]] std::string_view Bytes(int column) const override {
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(handle_, column));
    if (bytes == nullptr) return "";
    return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(handle_, column))};
  }

 private:
  int BindOne(int index, Null /*null*/) { return sqlite3_bind_null(handle_, index); }
  int BindOne(int index, bool value) { return sqlite3_bind_int(handle_, index, value ? 1 : 0); }
  int BindOne(int index, std::int64_t value) { return sqlite3_bind_int64(handle_, index, value); }
  int BindOne(int index, double value) { return sqlite3_bind_double(handle_, index, value); }
  int BindOne(int index, std::string_view text) {
    return sqlite3_bind_text64(handle_, index, NeverNull(text), text.size(), SQLITE_TRANSIENT,
                               SQLITE_UTF8);
  }
  int BindOne(int index, Blob blob) {
    return sqlite3_bind_blob64(handle_, index, NeverNull(blob.bytes), blob.bytes.size(),
                               SQLITE_TRANSIENT);
  }
  // The schema must give such a column no type, and add a generated column that unpacks it.
  int BindOne(int index, CompactText compact) {
    const std::string bytes = FromHex(compact.text).value_or("");
    return bytes.empty() ? BindOne(index, compact.text) : BindOne(index, Blob{bytes});
  }

  void Check(int code) const { CheckCode(code, sqlite3_db_handle(handle_), file_); }

  std::string file_;
  sqlite3_stmt* handle_ = nullptr;
};

}  // namespace

SqliteDatabase::SqliteDatabase(std::string file, const Schema& schema)
    : SqliteDatabase(std::move(file), SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE) {
  Migrate(schema);
}

SqliteDatabase::SqliteDatabase(std::string file)
    : SqliteDatabase(std::move(file), SQLITE_OPEN_READONLY) {}

SqliteDatabase SqliteDatabase::Temporary(std::string_view tables) {
  SqliteDatabase database("", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
  database.RunScript(tables);
  return database;
}

SqliteDatabase::SqliteDatabase(std::string file, int flags)
    : file_(std::move(file)), connection_(nullptr, sqlite3_close_v2) {
  sqlite3* connection = nullptr;
  const int code =
      sqlite3_open_v2(file_.c_str(), &connection, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  Check(code);
  sqlite3_busy_timeout(connection, 5000);
}

void SqliteDatabase::Migrate(const Schema& schema) {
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
  for (std::int64_t step = version; step < newest; ++step) {
    RunScript(schema.migrations[step]);
    if (schema.convert_rows != nullptr) schema.convert_rows(*this, step + 1);
  }
  RunScript(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                        schema.application_id, newest));
  transaction.Commit();
}

void SqliteDatabase::RunScript(std::string_view sql) {
  Check(sqlite3_exec(connection_.get(), std::string(sql).c_str(), nullptr, nullptr, nullptr));
}

SqlDialect SqliteDatabase::dialect() const {
  return {.like_ignoring_case = "LIKE", .select_integers = "SELECT value FROM json_each(?)"};
}

std::unique_ptr<Statement> SqliteDatabase::Prepare(std::string_view sql) const {
  return std::make_unique<SqliteStatement>(connection_.get(), file_,
                                           WithHints(std::string(sql), "sqlite"));
}

void SqliteDatabase::Begin() {
  Execute(sqlite3_db_readonly(connection_.get(), "main") == 1 ? "BEGIN" : "BEGIN IMMEDIATE");
}

void SqliteDatabase::Commit() { Execute("COMMIT"); }

void SqliteDatabase::RollBackIfOpen() noexcept {
  if (sqlite3_get_autocommit(connection_.get()) != 0) return;
  sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

std::int64_t SqliteDatabase::ChangedRows() const { return sqlite3_changes64(connection_.get()); }

std::int64_t SqliteDatabase::TotalChangedRows() const {
  return sqlite3_total_changes64(connection_.get());
}

std::uint64_t SqliteDatabase::UsedBytes() const {
  const auto pragma = [this](const char* sql) { return Integer(sql).value_or(0); };
  return (pragma("PRAGMA page_count") - pragma("PRAGMA freelist_count")) *
         pragma("PRAGMA page_size");
}

void SqliteDatabase::CheckPages(std::function<bool()> keep_going) const {
  constexpr int kStepsBetweenCalls = 1000;
  const auto must_stop = [](void* callback) {
    return (*static_cast<std::function<bool()>*>(callback))() ? 0 : 1;
  };
  const auto remove_handler = [](sqlite3* connection) {
    sqlite3_progress_handler(connection, 0, nullptr, nullptr);
  };
  const std::unique_ptr<sqlite3, decltype(remove_handler)> guard(connection_.get(), remove_handler);
  if (keep_going) sqlite3_progress_handler(guard.get(), kStepsBetweenCalls, must_stop, &keep_going);

  std::string complaint = Text("PRAGMA integrity_check(1)");
  // A damaged table that was dropped leaves its pages behind. SQLite looks for those after every
  // other page, and not at all when it checks single tables.
  if (complaint.ends_with("never used")) {
    complaint = Text(
        "SELECT integrity_check FROM sqlite_schema AS s, pragma_integrity_check(s.name) "
        "WHERE s.type = 'table' AND integrity_check != 'ok'");
  }
  if (complaint.empty() || complaint == "ok") return;
  throw DamageError(file_, {"is damaged", RemedyFor(SQLITE_CORRUPT)});
}

void SqliteDatabase::ReplaceDamagedTable(const std::string& name) {
  Transaction transaction(*this);
  const std::string definition = Text("SELECT sql FROM sqlite_schema WHERE name = ?", name);
  // DROP TABLE would have to walk the damaged pages.
  RunScript("PRAGMA writable_schema = ON");
  Execute("DELETE FROM sqlite_schema WHERE tbl_name = ?", name);
  RunScript("PRAGMA writable_schema = RESET");
  RunScript(definition);
  transaction.Commit();
}

void SqliteDatabase::CopyTo(const std::string& file,
                            const std::function<bool()>& keep_going) const {
  constexpr int kPagesAtOnce = 4096;
  static_cast<void>(Integer("PRAGMA user_version"));  // A snapshot begins at the first read.
  SqliteDatabase copy(file, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
  copy.RunScript("PRAGMA journal_mode = OFF");
  sqlite3_backup* backup =
      sqlite3_backup_init(copy.connection_.get(), "main", connection_.get(), "main");
  if (backup == nullptr) copy.Check(sqlite3_errcode(copy.connection_.get()));
  int code = SQLITE_OK;
  while (code == SQLITE_OK && keep_going()) code = sqlite3_backup_step(backup, kPagesAtOnce);
  copy.Check(sqlite3_backup_finish(backup));
  if (code != SQLITE_DONE) throw StoreError(file, {"the copy was cut short"});
}

void SqliteDatabase::Check(int code) const { CheckCode(code, connection_.get(), file_); }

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
