#pragma once

#include <optional>
#include <string>

#include "core/model/series.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// Text that is stored once and referred to by number.
class TextTable : public TableBase {
 public:
  using TableBase::TableBase;

  // Returns the number of `text`, or nothing if it is empty.
  std::optional<std::int64_t> Intern(const std::string& text);
};

// A JSON object with sorted keys, so that equal maps give equal text. Decoding "" gives no entries.
std::string EncodeTextMap(const TextMap& map);
TextMap DecodeTextMap(std::string_view text);

}  // namespace benchwatch::daemon
