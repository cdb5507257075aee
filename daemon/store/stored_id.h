#pragma once

#include <string_view>

#include "core/sql/sql_database.h"

namespace benchwatch::daemon {

// The value for the id of a result. Only ids of the length that benchwatch makes are packed.
inline SqlValue StoredId(std::string_view id) {
  constexpr std::size_t kOwnIdLength = 32;
  return id.size() == kOwnIdLength ? SqlValue(CompactText{id}) : SqlValue(id);
}

}  // namespace benchwatch::daemon
