#pragma once

#include <optional>
#include <string>

#include "core/sql/sqlite.h"

namespace benchwatch::daemon {

// Text that is stored once and referred to by number.
class TextTable {
 public:
  explicit TextTable(Database& database) : database_(database) {}

  // Nothing for empty text.
  std::optional<std::int64_t> Intern(const std::string& text);

 private:
  Database& database_;
};

}  // namespace benchwatch::daemon
