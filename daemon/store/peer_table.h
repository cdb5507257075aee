#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/analysis/incidents/peers.h"
#include "core/sql/sqlite.h"

namespace benchwatch::daemon {

// The level of each series among its peers. Records describes these calls.
class PeerTable {
 public:
  explicit PeerTable(Database& database) : database_(database) {}

  [[nodiscard]] std::optional<PeerLevel> LevelOf(SeriesId series) const;
  [[nodiscard]] std::string GroupOf(SeriesId series) const;
  [[nodiscard]] std::vector<PeerLevel> Peers(const std::string& group) const;
  [[nodiscard]] std::vector<PeerLevel> SlowPeers(const std::string& group, double bound,
                                                 Better better) const;

  void SaveLevel(const std::string& group, const Series& series, const PeerLevel& level);
  void Remove(SeriesId series);

 private:
  Database& database_;
};

}  // namespace benchwatch::daemon
