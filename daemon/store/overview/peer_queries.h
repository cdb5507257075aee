#pragma once

#include <vector>

#include "core/model/series.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

struct GroupMember {
  SeriesId series = 0;
  double baseline = 0;
};

class PeerQueries : public TableBase {
 public:
  using TableBase::TableBase;

  // The series and all of its peers, by host and device. Empty if it is compared with none.
  [[nodiscard]] std::vector<GroupMember> GroupOf(SeriesId series) const {
    constexpr std::string_view kSql =
        "SELECT id, baseline FROM peers CROSS JOIN series WHERE peers.series = id AND peer_group = "
        "(SELECT peer_group FROM peers WHERE series = ?) ORDER BY host, device";
    return database_.Select(kSql, series).All([](const Query& row) {
      return GroupMember{row.Integer("id"), row.Real("baseline")};
    });
  }
};

}  // namespace benchwatch::daemon
