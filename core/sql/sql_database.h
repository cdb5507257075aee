#pragma once

// The SQL interface that does not depend on the kind of database. sqlite.h and
// postgres/connection.h implement it.

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "core/base/error.h"
#include "core/base/time.h"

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

// A database server cannot be reached, refuses the user, or has hung up.
class ConnectionError : public StoreError {
 public:
  using StoreError::StoreError;
};

// Marks bytes that are bound as a BLOB and not as text.
struct Blob {
  std::string_view bytes;
};

// Marks text that the database may store in half the space if it is hexadecimal.
struct CompactText {
  std::string_view text;
};

// NULL in place of a value. `type` is the index that the value would have in SqlValue.
struct Null {
  std::size_t type = 0;
};

// A value for a statement's parameter.
using SqlValue =
    std::variant<Null, bool, std::int64_t, double, std::string_view, Blob, CompactText>;

template <typename Value>
SqlValue ToSqlValue(const Value& value) {
  if constexpr (std::is_same_v<Value, bool>) {
    return SqlValue(std::in_place_type<bool>, value);
  } else if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
    return static_cast<std::int64_t>(value);
  } else if constexpr (std::is_same_v<Value, TimePoint>) {
    return ToMicros(value);
  } else if constexpr (requires { value.has_value(); }) {
    return value ? ToSqlValue(*value) : Null{ToSqlValue(typename Value::value_type()).index()};
  } else {
    return value;
  }
}

// The name of a result column. It is hashed by the compiler, and a statement hashes its own names
// when it is prepared, so reading a row compares no text.
struct ColumnName {
  template <std::size_t kSize>
  // NOLINTNEXTLINE(google-explicit-constructor,modernize-avoid-c-arrays): it takes a literal.
  consteval ColumnName(const char (&name)[kSize]) : text(name), hash(Hash(name)) {}

  // FNV-1a.
  static constexpr std::uint64_t Hash(std::string_view name) {
    std::uint64_t sum = 0xCBF29CE484222325;
    for (const char letter : name) sum = (sum ^ static_cast<unsigned char>(letter)) * 0x100000001B3;
    return sum;
  }

  const char* text;
  std::uint64_t hash;
};

// What the caller wants of a statement. A database on another machine saves round trips by it.
enum class Wanted {
  kNothing,      // The statement may run as late as the next one that returns something.
  kAllRows,      // Its rows, or the number of rows that it has changed.
  kRowsInSteps,  // There may be too many rows to hold, or the caller may stop early.
};

// A prepared statement, as a driver implements it. Other code uses it through Query.
class Statement {
 public:
  virtual ~Statement() = default;

  // Copies the values.
  virtual void Bind(std::span<const SqlValue> values, Wanted wanted) = 0;
  // Says that Bind will soon be called with these values. Several such calls keep their order.
  virtual void Prefetch(std::span<const SqlValue> /*values*/) {}
  virtual void ForgetPrefetched() noexcept {}
  virtual bool Next() = 0;
  virtual void Reset() = 0;

  [[nodiscard]] virtual bool IsNull(int column) const = 0;
  [[nodiscard]] virtual std::int64_t Integer(int column) const = 0;
  [[nodiscard]] virtual double Real(int column) const = 0;
  [[nodiscard]] virtual std::string_view Bytes(int column) const = 0;

  // Throws std::logic_error if the result has no such column.
  [[nodiscard]] int Find(ColumnName name) const;

 protected:
  [[nodiscard]] bool has_columns() const { return !column_hashes_.empty(); }
  void AddColumn(std::string_view name) { column_hashes_.push_back(ColumnName::Hash(name)); }

 private:
  std::vector<std::uint64_t> column_hashes_;
};

// One execution of a statement, and its current row. NULL reads as 0 or "".
class Query {
 public:
  Query(Statement& statement, std::span<const SqlValue> values, Wanted wanted) : row_(statement) {
    statement.Bind(values, wanted);
  }
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  ~Query() { row_.Reset(); }

  // Moves to the next row, or returns false after the last.
  bool Next() { return row_.Next(); }

  // Returns read(row) for every row.
  template <typename Read>
  auto All(const Read& read) {
    std::vector<decltype(read(*this))> values;
    while (Next()) values.push_back(read(*this));
    return values;
  }

  // Returns read(row) for the first row, if there is one.
  template <typename Read>
  auto First(const Read& read) {
    return Next() ? std::optional(read(*this)) : std::nullopt;
  }

  [[nodiscard]] bool IsNull(ColumnName name) const { return row_.IsNull(row_.Find(name)); }
  [[nodiscard]] std::int64_t Integer(ColumnName name) const {
    return row_.Integer(row_.Find(name));
  }
  // For an int or an enumeration.
  template <typename Value>
  [[nodiscard]] Value As(ColumnName name) const {
    return static_cast<Value>(Integer(name));
  }
  [[nodiscard]] bool Bool(ColumnName name) const { return Integer(name) != 0; }
  [[nodiscard]] TimePoint Time(ColumnName name) const { return FromMicros(Integer(name)); }
  [[nodiscard]] double Real(ColumnName name) const { return row_.Real(row_.Find(name)); }
  // A BLOB or text. The view is valid until the next row.
  [[nodiscard]] std::string_view Bytes(ColumnName name) const {
    return row_.Bytes(row_.Find(name));
  }
  [[nodiscard]] std::string Text(ColumnName name) const { return std::string(Bytes(name)); }
  [[nodiscard]] std::optional<double> OptionalReal(ColumnName name) const {
    return IsNull(name) ? std::nullopt : std::optional(Real(name));
  }
  [[nodiscard]] std::optional<TimePoint> OptionalTime(ColumnName name) const {
    return IsNull(name) ? std::nullopt : std::optional(Time(name));
  }

 private:
  friend class SqlDatabase;

  Statement& row_;
};

// The pieces of SQL for which databases have no common spelling.
struct SqlDialect {
  std::string_view like_ignoring_case;
  std::string_view select_integers;  // Selects the integers in the JSON array bound to its "?".
};

// One connection, for one thread at a time. Every call may throw StoreError.
//
// Values are bound to a statement's "?" or "?N", and never become part of the SQL. Each statement
// is prepared once, and must not be running twice at once. A hint for one database goes in a
// comment that the other ignores: "FROM findings /*sqlite INDEXED BY open_findings*/", or
// "/*postgres ...*/". A hint must not change the result.
class SqlDatabase {
 public:
  virtual ~SqlDatabase() = default;

  [[nodiscard]] Query Run(std::string_view sql, std::span<const SqlValue> values,
                          Wanted wanted = Wanted::kAllRows) const {
    return {StatementFor(sql), values, wanted};
  }

  template <typename... Values>
  [[nodiscard]] Query Select(std::string_view sql, const Values&... values) const {
    return Run(sql, ToSqlValues(values...));
  }

  // Select for a result that may be large, or of which only the start may be read.
  template <typename... Values>
  [[nodiscard]] Query Scan(std::string_view sql, const Values&... values) const {
    return Run(sql, ToSqlValues(values...), Wanted::kRowsInSteps);
  }

  // Runs `sql` with each list of values in one round trip, and calls `read` for each in turn.
  void SelectEach(std::string_view sql, std::span<const std::vector<SqlValue>> lists,
                  const std::function<void(Query&)>& read) const;

  // In a transaction, an error may be thrown by a later call, at the latest by the commit.
  template <typename... Values>
  void Execute(std::string_view sql, const Values&... values) {
    for (Query query = Run(sql, ToSqlValues(values...), Wanted::kNothing); query.Next();) {
    }
  }

  // Returns the number of rows changed.
  template <typename... Values>
  [[nodiscard]] std::int64_t CountChanged(std::string_view sql, const Values&... values) {
    for (Query query = Select(sql, values...); query.Next();) {
    }
    return ChangedRows();
  }

  // Returns the id of the new row. The statement must end with "RETURNING" and that column.
  template <typename... Values>
  std::int64_t Insert(std::string_view sql, const Values&... values) {
    return Integers(sql, values...).at(0);
  }

  // The next three run a statement with one column. Integer returns nothing for no row or NULL, and
  // Text returns "".
  template <typename... Values>
  [[nodiscard]] std::optional<std::int64_t> Integer(std::string_view sql,
                                                    const Values&... values) const {
    Query query = Select(sql, values...);
    if (!query.Next() || query.row_.IsNull(0)) return std::nullopt;
    return query.row_.Integer(0);
  }
  template <typename... Values>
  [[nodiscard]] std::vector<std::int64_t> Integers(std::string_view sql,
                                                   const Values&... values) const {
    return Select(sql, values...).All([](const Query& query) { return query.row_.Integer(0); });
  }
  template <typename... Values>
  [[nodiscard]] std::string Text(std::string_view sql, const Values&... values) const {
    Query query = Select(sql, values...);
    return std::string(query.Next() ? query.row_.Bytes(0) : "");
  }

  [[nodiscard]] virtual SqlDialect dialect() const = 0;

  // Counts the rows changed through this connection so far, committed or not.
  [[nodiscard]] virtual std::int64_t TotalChangedRows() const = 0;

 protected:
  SqlDatabase() = default;
  SqlDatabase(SqlDatabase&&) = default;
  SqlDatabase& operator=(SqlDatabase&&) = default;

 private:
  friend class Transaction;

  template <typename... Values>
  static std::array<SqlValue, sizeof...(Values)> ToSqlValues(const Values&... values) {
    return {ToSqlValue(values)...};
  }
  [[nodiscard]] Statement& StatementFor(std::string_view sql) const;

  [[nodiscard]] virtual std::unique_ptr<Statement> Prepare(std::string_view sql) const = 0;
  [[nodiscard]] virtual std::int64_t ChangedRows() const = 0;
  virtual void Begin() = 0;
  virtual void Commit() = 0;
  virtual void RollBackIfOpen() noexcept = 0;

  mutable std::map<std::string, std::unique_ptr<Statement>, std::less<>> statements_;
};

// Rolls back unless committed. On a read-only connection it holds one snapshot.
class Transaction {
 public:
  explicit Transaction(SqlDatabase& database) : database_(database) { database.Begin(); }
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() { database_.RollBackIfOpen(); }

  // Once this returns, the changes survive a power cut.
  void Commit() { database_.Commit(); }

 private:
  SqlDatabase& database_;
};

// Returns a statement that inserts a row, or updates the row with the same key. Both lists are
// separated by commas. Its parameters are the key's columns and then the others.
std::string UpsertSql(std::string_view table, std::string_view key, std::string_view others);

// For a driver: turns each "/*NAME HINT*/" in `sql` into "HINT", where NAME is `database`.
std::string WithHints(std::string sql, std::string_view database);

}  // namespace benchwatch
