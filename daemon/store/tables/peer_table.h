#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/analysis/incidents/peers.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// The level of each series among its peers. These calls are those of the interface in
// core/analysis/incidents.
class PeerTable : public TableBase {
 public:
  using TableBase::TableBase;

  [[nodiscard]] std::optional<PeerLevel> LevelOf(SeriesId series) const;
  [[nodiscard]] std::string GroupOf(SeriesId series) const;
  [[nodiscard]] std::vector<PeerLevel> Peers(const std::string& group) const;
  [[nodiscard]] std::vector<PeerLevel> SlowPeers(const std::string& group, double bound,
                                                 Better better) const;

  void SaveLevel(const std::string& group, const Series& series, const PeerLevel& level);
  void Remove(SeriesId series);
};

}  // namespace benchwatch::daemon
