#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/analysis/incidents/peers.h"
#include "core/model/incident.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// The stored state of one series, as far as a ranking needs it.
struct SeriesLevel {
  PeerLevel level;         // Without a group, only its `series` is set.
  std::int64_t group = 0;  // Equal for like peers. 0 if the series is compared with none.
  std::int64_t order = 0;  // The members with the lowest are the group's sample.
  Better better = Better::kLower;
  TimePoint time;  // Of the latest run.
  Outcome outcome = Outcome::kOk;
  bool regressed = false;
};

class RankQueries : public TableBase {
 public:
  using TableBase::TableBase;

  // Visits each series of the main branch that is in service, in one pass in the order of their
  // ids.
  using Visit =
      std::function<void(std::string_view host, std::string_view device, const SeriesLevel&)>;
  void ForEachLevel(const Visit& visit) const;

  // The group as PeerGroupOf gave it.
  [[nodiscard]] std::string GroupText(std::int64_t group) const;

  // The level that the open regression of each series states.
  [[nodiscard]] std::map<SeriesId, double> RegressedLevels() const;
  // The latest incident with an open finding about the series, or 0.
  [[nodiscard]] IncidentId OpenIncidentOf(const Series& series) const;
};

}  // namespace benchwatch::daemon
