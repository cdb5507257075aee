#include "daemon/store/tables/text_table.h"

#include "core/json/json.h"

namespace benchwatch::daemon {

std::optional<std::int64_t> TextTable::Intern(const std::string& text) {
  if (text.empty()) return std::nullopt;
  if (const auto id = database_.Integer("SELECT id FROM texts WHERE text = ?", text)) return id;
  return database_.Insert("INSERT INTO texts (text) VALUES (?)", text);
}

std::string EncodeTextMap(const TextMap& map) { return Json(map).Dump(); }

TextMap DecodeTextMap(std::string_view text) {
  return text.empty() ? TextMap() : Json::ParseOwn(text).AsTextMap();
}

}  // namespace benchwatch::daemon
