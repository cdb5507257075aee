#pragma once

// Rows in the binary format of PostgreSQL's COPY. Text is escaped as text_escapes.h says.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/sql/sql_database.h"

namespace benchwatch::postgres {

enum class ColumnType { kBoolean, kSmallint, kBigint, kDouble, kText, kBytea };

// Takes a name as the server's format_type gives it.
std::optional<ColumnType> ColumnTypeNamed(std::string_view name);

// Collects the data of one COPY FROM.
class CopyEncoder {
 public:
  void BeginRow(std::size_t columns);
  // `value` must be NULL or of the kind that `type` holds.
  void Add(const SqlValue& value, ColumnType type);

  // Returns all the data, and starts afresh. There must be at least one row.
  std::string Finish();

 private:
  std::string data_;
  std::string buffer_;
};

// Reads the data of one COPY TO, of which the server sends each row as one message.
class CopyDecoder {
 public:
  explicit CopyDecoder(std::vector<ColumnType> types);

  // Returns false for the last message, which holds no row.
  bool Decode(std::string_view message);

  // It may point into the message.
  [[nodiscard]] std::span<const SqlValue> row() const { return row_; }

 private:
  std::vector<ColumnType> types_;
  std::vector<SqlValue> row_;
  std::vector<std::string> buffers_;  // For each column.
  bool has_read_header_ = false;
};

}  // namespace benchwatch::postgres
