#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/change.h"
#include "core/model/host.h"
#include "core/model/series.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// A request for extra runs, which test a suspect run.
struct StoredSuspicion {
  RunPlace suspect;
  std::string job;
  TimePoint asked;
  bool overdue = false;  // The daemon has stopped waiting for the extra runs.
};

class SuspicionTable : public TableBase {
 public:
  using TableBase::TableBase;

  [[nodiscard]] std::optional<StoredSuspicion> Find(SeriesId series) const;
  void Save(const Series& series, const StoredSuspicion& suspicion);
  // Returns whether there was one.
  bool Remove(SeriesId series);

  // These two leave out overdue requests.
  [[nodiscard]] std::vector<SeriesId> AskedBefore(TimePoint time) const;
  [[nodiscard]] std::vector<ExtraRunOrder> OrdersFor(const std::string& host,
                                                     Duration spacing) const;
};

}  // namespace benchwatch::daemon
