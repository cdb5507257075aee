#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>

#include "core/model/measurement.h"

namespace benchwatch {

// Gives the measurements of one file ids that depend only on what they say and on how many equal
// ones came before. Sending the file again then adds nothing, yet equal runs are all kept. Stored
// data depends on these ids: they must stay the same from release to release.
class ContentIds {
 public:
  // Returns the number of earlier calls with this digest.
  using CountEarlier = std::function<std::int64_t(const std::string& digest)>;

  // Without `count_earlier`, the counts are kept in memory.
  explicit ContentIds(CountEarlier count_earlier = {}) : count_earlier_(std::move(count_earlier)) {}

  std::string Next(const Measurement& measurement);

 private:
  CountEarlier count_earlier_;
  std::unordered_map<std::string, std::int64_t> occurrences_;
};

}  // namespace benchwatch
