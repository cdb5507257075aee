#pragma once

// Values in PostgreSQL's binary format, on their way to the server and back.

#include <libpq-fe.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/sql/sql_database.h"

namespace benchwatch::postgres {

// The parameters of one call, as the arrays that libpq takes. They may point into the values.
class Parameters {
 public:
  void Set(std::span<const SqlValue> values);

  [[nodiscard]] int count() const { return static_cast<int>(types_.size()); }
  [[nodiscard]] const std::vector<Oid>& types() const { return types_; }
  [[nodiscard]] const char* const* data() const { return data_.data(); }
  [[nodiscard]] const int* lengths() const { return lengths_.data(); }
  [[nodiscard]] const int* formats() const { return formats_.data(); }

 private:
  std::vector<Oid> types_;
  std::vector<const char*> data_;
  std::vector<int> lengths_;
  std::vector<int> formats_;
  std::vector<std::string> buffers_;
};

// The answer to one statement. NULL reads as 0 or "".
class Rows {
 public:
  Rows() = default;
  explicit Rows(PGresult* result) : result_(result, PQclear) {}

  [[nodiscard]] PGresult* get() const { return result_.get(); }
  [[nodiscard]] int count() const { return PQntuples(get()); }

  [[nodiscard]] bool IsNull(int row, int column) const;
  // These two throw std::logic_error for a column of another type, such as the numeric of a sum.
  [[nodiscard]] std::int64_t Integer(int row, int column) const;
  [[nodiscard]] double Real(int row, int column) const;
  // The view may point into `buffer`.
  [[nodiscard]] std::string_view Bytes(int row, int column, std::string& buffer) const;

 private:
  [[nodiscard]] std::string_view Raw(int row, int column) const;

  std::unique_ptr<PGresult, decltype(&PQclear)> result_{nullptr, PQclear};
};

}  // namespace benchwatch::postgres
