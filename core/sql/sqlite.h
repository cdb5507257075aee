#pragma once

#include <functional>

#include "core/sql/sql_database.h"

struct sqlite3;

namespace benchwatch {

// What a database file holds, and how each version of it follows from the one before.
struct Schema {
  std::int32_t application_id;  // Tells our kinds of file from each other and from other programs'.
  // Element n takes version n to n + 1. A released element never changes.
  std::span<const std::string_view> migrations;
  // Does what SQL cannot. It is called after each migration, with the version that this has made.
  void (*convert_rows)(SqlDatabase& database, std::int64_t version) = nullptr;
};

// One SQLite connection, in WAL mode with a sync at each commit.
class SqliteDatabase final : public SqlDatabase {
 public:
  // Opens or creates `file` and brings it to the newest version, in one transaction. A file of
  // another kind or from a newer release is refused untouched.
  SqliteDatabase(std::string file, const Schema& schema);

  // Opens a file for reading, beside the connection that writes it.
  explicit SqliteDatabase(std::string file);

  // A new database for data that need not fit in memory. SQLite keeps what outgrows its cache in a
  // file without a name, under TMPDIR or else /var/tmp. `tables` is the SQL that creates them.
  static SqliteDatabase Temporary(std::string_view tables);

  // Reads every page, and throws DamageError if one is corrupt. Unused pages do not count as
  // damage. Throws StoreError as soon as `keep_going`, if given, returns false.
  void CheckPages(std::function<bool()> keep_going = {}) const;

  // Replaces a table that cannot be read or dropped with an empty one. The old pages stay in the
  // file, unused. The table must have no index but for its keys. Call this outside any transaction.
  void ReplaceDamagedTable(const std::string& name);

  // Makes `file` a copy of one snapshot, which the caller's transaction must hold. Throws Error as
  // soon as `keep_going` returns false.
  void CopyTo(const std::string& file, const std::function<bool()>& keep_going) const;

  // The size of the database without its free pages.
  [[nodiscard]] std::uint64_t UsedBytes() const;

  [[nodiscard]] SqlDialect dialect() const override;
  [[nodiscard]] std::int64_t TotalChangedRows() const override;

 private:
  SqliteDatabase(std::string file, int flags);

  [[nodiscard]] std::unique_ptr<Statement> Prepare(std::string_view sql) const override;
  [[nodiscard]] std::int64_t ChangedRows() const override;
  void Begin() override;
  void Commit() override;
  void RollBackIfOpen() noexcept override;

  void Migrate(const Schema& schema);
  void RunScript(std::string_view sql);
  void Check(int code) const;

  std::string file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

// Renames a database that is not open, with its log. Throws StoreError.
void MoveDatabase(const std::string& from, const std::string& to);

// Returns `stem`, a dash and the lowest number for which no such file exists.
std::string FreeName(const std::string& stem);

}  // namespace benchwatch
