#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/analysis/peers.h"
#include "core/base/sqlite.h"

namespace benchwatch {

// The levels by which like devices are compared. The calls are those of Records.
class PeerTable {
 public:
  explicit PeerTable(Database& database) : database_(database) {}

  [[nodiscard]] std::optional<PeerLevel> LevelOf(SeriesId series) const;
  void SaveLevel(const std::string& group, const PeerLevel& level);
  [[nodiscard]] std::vector<PeerLevel> Peers(const std::string& group) const;

  // The series may be slower than its peers from now on.
  void Accept(SeriesId series);
  void Remove(SeriesId series);

 private:
  Database& database_;
};

}  // namespace benchwatch
