#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/base/error.h"
#include "core/base/time.h"

struct sqlite3;
struct sqlite3_stmt;

namespace benchwatch {

// A database could not be read or written.
class StoreError : public Error {
 public:
  using Error::Error;
};

// A file is damaged, or is no database at all.
class DamageError : public StoreError {
 public:
  using StoreError::StoreError;
};

// Marks bytes that are bound as a BLOB rather than as text.
struct Blob {
  std::string_view bytes;
};

class Database;

// One execution of a prepared statement. Columns are numbered from 0; NULL reads as 0 or "".
class Query {
 public:
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  ~Query();

  // Moves to the next row, or returns false after the last.
  bool Next();

  [[nodiscard]] bool IsNull(int column) const;
  [[nodiscard]] bool IsBlob(int column) const;
  [[nodiscard]] std::int64_t Integer(int column) const;
  [[nodiscard]] double Real(int column) const;
  [[nodiscard]] std::string Text(int column) const;  // Also gives the bytes of a BLOB.
  [[nodiscard]] TimePoint Time(int column) const { return FromMicros(Integer(column)); }
  [[nodiscard]] std::optional<double> OptionalReal(int column) const;
  [[nodiscard]] std::optional<TimePoint> OptionalTime(int column) const;

 private:
  friend class Database;

  template <typename... Values>
  Query(const Database& database, sqlite3_stmt* statement, const Values&... values)
      : database_(database), statement_(statement) {
    [[maybe_unused]] int index = 0;
    (Bind(++index, values), ...);
  }

  void Bind(int index, std::nullopt_t);
  void Bind(int index, std::int64_t value);
  void Bind(int index, int value) { Bind(index, std::int64_t{value}); }
  void Bind(int index, double value);
  void Bind(int index, std::string_view text);
  void Bind(int index, Blob blob);
  void Bind(int index, TimePoint time) { Bind(index, ToMicros(time)); }
  template <typename Value>
  void Bind(int index, const std::optional<Value>& value) {
    value ? Bind(index, *value) : Bind(index, std::nullopt);
  }
  template <typename... Values>
  void Bind(int index, const std::variant<Values...>& value) {
    std::visit([this, index](const auto& held) { this->Bind(index, held); }, value);
  }

  const Database& database_;
  sqlite3_stmt* statement_;
};

// What a database file holds, and how each version of it follows from the one before.
struct Schema {
  std::int32_t application_id;  // Tells our kinds of file from each other and from strangers'.
  // Element n takes version n to n + 1. A released element never changes.
  std::span<const std::string_view> migrations;
};

// One SQLite connection, in WAL mode with a sync at each commit. Every call may throw StoreError.
// For one thread at a time.
class Database {
 public:
  // Opens or creates `file` and brings it to the newest version, in one transaction. A file of
  // another kind or from a newer release is refused untouched.
  Database(std::string file, const Schema& schema);

  // Opens a file for reading, beside the connection that writes it.
  explicit Database(std::string file);

  // A new database for data that need not fit in memory. SQLite keeps what outgrows its cache in a
  // file without a name, under TMPDIR or else /var/tmp. `tables` is the SQL that creates them.
  static Database Temporary(std::string_view tables);

  // Values are bound to the statement's "?" in order, and never become part of the SQL. The same
  // `sql` must not be running twice at once.
  template <typename... Values>
  [[nodiscard]] Query Select(std::string_view sql, const Values&... values) const {
    return Query(*this, Prepare(sql), values...);
  }

  // Returns the number of rows changed.
  template <typename... Values>
  std::int64_t Execute(std::string_view sql, const Values&... values) {
    for (Query query = Select(sql, values...); query.Next();) {
    }
    return ChangedRows();
  }

  // Returns the new row's id.
  template <typename... Values>
  std::int64_t Insert(std::string_view sql, const Values&... values) {
    Execute(sql, values...);
    return LastRowId();
  }

  // The first column of the first row, or nothing if there is no row or it is NULL.
  template <typename... Values>
  [[nodiscard]] std::optional<std::int64_t> Integer(std::string_view sql,
                                                    const Values&... values) const {
    Query query = Select(sql, values...);
    if (!query.Next() || query.IsNull(0)) return std::nullopt;
    return query.Integer(0);
  }

  // The first column of every row.
  template <typename... Values>
  [[nodiscard]] std::vector<std::int64_t> Integers(std::string_view sql,
                                                   const Values&... values) const {
    std::vector<std::int64_t> integers;
    for (Query query = Select(sql, values...); query.Next();) integers.push_back(query.Integer(0));
    return integers;
  }

  // Reads every page, and throws DamageError if one is not as it should be. Pages that
  // nothing uses are no damage. Throws StoreError as soon as `go_on`, if there is one, says no.
  void CheckPages(std::function<bool()> go_on = {}) const;

  // Puts an empty table with the same columns in the place of one that cannot be read or dropped.
  // Its pages stay in the file, unused. It must have no index but for its keys. Call this outside
  // of any transaction.
  void ReplaceDamagedTable(const std::string& name);

  // Makes `file` a copy of one snapshot, which the caller's transaction must hold. Throws Error as
  // soon as `go_on` says no.
  void CopyTo(const std::string& file, const std::function<bool()>& go_on) const;

  // By all statements so far, committed or not.
  [[nodiscard]] std::int64_t TotalChangedRows() const;

 private:
  friend class Query;
  friend class Transaction;

  struct Closer {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  Database(std::string file, int flags);

  void Migrate(const Schema& schema);
  void RunScript(std::string_view sql);
  [[nodiscard]] sqlite3_stmt* Prepare(std::string_view sql) const;
  [[nodiscard]] std::int64_t ChangedRows() const;
  [[nodiscard]] std::int64_t LastRowId() const;
  void Check(int code) const;

  std::string file_;
  std::unique_ptr<sqlite3, Closer> connection_;
  mutable std::map<std::string, std::unique_ptr<sqlite3_stmt, Closer>, std::less<>> statements_;
};

// Rolls back unless committed. On a reading connection it holds one snapshot.
class Transaction {
 public:
  explicit Transaction(Database& database);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  // Once this returns, the changes survive a power cut.
  void Commit();

 private:
  Database& database_;
};

// Renames a database that is not open, with its log. Throws StoreError.
void MoveDatabase(const std::string& from, const std::string& to);

// `stem`, a dash and the lowest number that makes the name of no file.
std::string FreeName(const std::string& stem);

}  // namespace benchwatch
