#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/base/time.h"

namespace benchwatch {

// What a sender says of an import. Batches with the same token are one import.
struct ImportLabel {
  std::string token;
  std::string who;
  std::string source;  // Such as the names of the files.

  bool operator==(const ImportLabel&) const = default;
};

// An import that has stored results.
struct ImportRecord {
  std::int64_t id = 0;
  TimePoint time;
  std::string who;
  std::string source;
  std::int64_t results = 0;
  std::int64_t series = 0;
  std::optional<TimePoint> undone;

  bool operator==(const ImportRecord&) const = default;
};

}  // namespace benchwatch
