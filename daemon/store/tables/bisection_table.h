#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/model/action.h"
#include "core/model/bisection.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

struct StoredBisection {
  IncidentId incident = 0;
  BisectOrder order;
  // The positions in the history of the order's two ends.
  std::int64_t good_position = 0;
  std::int64_t bad_position = 0;
  Bisection state;
};

// The bisections that agents have been asked for. Every list is oldest first.
class BisectionTable : public TableBase {
 public:
  using TableBase::TableBase;

  void Add(const StoredBisection& bisection, TimePoint now);
  void SaveState(const Bisection& state);
  void Remove(const std::string& id);

  [[nodiscard]] std::vector<StoredBisection> RunningOn(const std::string& host) const;
  [[nodiscard]] std::vector<StoredBisection> Of(IncidentId incident) const;
  [[nodiscard]] std::vector<Bisection> StatesOf(IncidentId incident) const;
};

}  // namespace benchwatch::daemon
