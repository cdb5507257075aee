#pragma once

#include <optional>
#include <string>

#include "core/json/json.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// Text that is stored once and referred to by number.
class TextTable : public TableBase {
 public:
  using TableBase::TableBase;

  // Returns the number of `text`, or nothing if it is empty.
  std::optional<std::int64_t> Intern(const std::string& text) {
    if (text.empty()) return std::nullopt;
    if (const auto id = database_.Integer("SELECT id FROM texts WHERE text = ?", text)) return id;
    return database_.Insert("INSERT INTO texts (text) VALUES (?) RETURNING id", text);
  }
};

// A JSON object with sorted keys, so that equal maps give equal text. Decoding "" gives no entries.
inline std::string EncodeTextMap(const TextMap& map) { return Json(map).Dump(); }
inline TextMap DecodeTextMap(std::string_view text) {
  return text.empty() ? TextMap() : Json::ParseOwn(text).AsTextMap();
}

}  // namespace benchwatch::daemon
