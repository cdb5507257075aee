#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "daemon/store/store.h"

namespace benchwatch::daemon {

// Finds series by their keys. On a database server, asking would take a quarter of the time of
// storing a result, so there it remembers each series whose unit and direction are settled.
class KnownSeries {
 public:
  std::vector<std::optional<StoredSeries>> FindEach(Store& store, std::span<const SeriesKey> keys);

  // Call this after a rollback, and when a series may have been renamed or deleted.
  void Clear() { by_key_.clear(); }

 private:
  struct Settled {
    SeriesId id = 0;
    std::string unit;
    Better better = Better::kLower;
  };

  std::unordered_map<std::string, Settled> by_key_;
};

}  // namespace benchwatch::daemon
