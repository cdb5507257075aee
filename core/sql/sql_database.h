#pragma once

// The SQL interface that does not depend on the kind of database. sqlite.h implements it.

#include <array>
#include <cstdint>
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

// Marks bytes that are bound as a BLOB and not as text.
struct Blob {
  std::string_view bytes;
};

// Marks text that the database may store in half the space if it is hexadecimal.
struct CompactText {
  std::string_view text;
};

// A value for a statement's parameter. The first alternative is NULL.
using SqlValue =
    std::variant<std::monostate, std::int64_t, double, std::string_view, Blob, CompactText>;

template <typename Value>
SqlValue ToSqlValue(const Value& value) {
  if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
    return static_cast<std::int64_t>(value);
  } else if constexpr (std::is_same_v<Value, TimePoint>) {
    return ToMicros(value);
  } else if constexpr (requires { value.has_value(); }) {
    return value ? ToSqlValue(*value) : SqlValue();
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

// A prepared statement, as a driver implements it. Other code uses it through Query.
class Statement {
 public:
  virtual ~Statement() = default;

  // Copies the values.
  virtual void Bind(std::span<const SqlValue> values) = 0;
  virtual bool Next() = 0;
  virtual void Reset() = 0;

  [[nodiscard]] virtual bool IsNull(int column) const = 0;
  [[nodiscard]] virtual std::int64_t Integer(int column) const = 0;
  [[nodiscard]] virtual double Real(int column) const = 0;
  [[nodiscard]] virtual std::string_view Bytes(int column) const = 0;

  // Throws std::logic_error if the result has no such column.
  [[nodiscard]] int Find(ColumnName name) const;

 protected:
  void AddColumn(std::string_view name) { column_hashes_.push_back(ColumnName::Hash(name)); }

 private:
  std::vector<std::uint64_t> column_hashes_;
};

// One execution of a statement, and its current row. NULL reads as 0 or "".
class Query {
 public:
  Query(Statement& statement, std::span<const SqlValue> values) : row_(statement) {
    statement.Bind(values);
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
// comment that the others ignore: "FROM findings /*sqlite INDEXED BY open_findings*/".
class SqlDatabase {
 public:
  virtual ~SqlDatabase() = default;

  [[nodiscard]] Query Run(std::string_view sql, std::span<const SqlValue> values) const;

  template <typename... Values>
  [[nodiscard]] Query Select(std::string_view sql, const Values&... values) const {
    return Run(sql, std::array<SqlValue, sizeof...(values)>{ToSqlValue(values)...});
  }

  // Returns the number of rows changed.
  template <typename... Values>
  std::int64_t Execute(std::string_view sql, const Values&... values) {
    for (Query query = Select(sql, values...); query.Next();) {
    }
    return ChangedRows();
  }

  // Returns the id that the database gave the new row.
  template <typename... Values>
  std::int64_t Insert(std::string_view sql, const Values&... values) {
    Execute(sql, values...);
    return LastInsertedId();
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

 protected:
  SqlDatabase() = default;
  SqlDatabase(SqlDatabase&&) = default;
  SqlDatabase& operator=(SqlDatabase&&) = default;

 private:
  friend class Transaction;

  [[nodiscard]] virtual std::unique_ptr<Statement> Prepare(std::string_view sql) const = 0;
  [[nodiscard]] virtual std::int64_t ChangedRows() const = 0;
  [[nodiscard]] virtual std::int64_t LastInsertedId() const = 0;
  virtual void Begin() = 0;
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
  void Commit() { database_.Execute("COMMIT"); }

 private:
  SqlDatabase& database_;
};

// Returns a statement that inserts a row, or updates the row with the same key. Both lists are
// separated by commas. Its parameters are the key's columns and then the others.
std::string UpsertSql(std::string_view table, std::string_view key, std::string_view others);

}  // namespace benchwatch
