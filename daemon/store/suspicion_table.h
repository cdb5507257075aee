#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/change.h"
#include "core/model/host.h"
#include "core/model/series.h"
#include "core/sql/sqlite.h"

namespace benchwatch::daemon {

// Extra runs have been asked for, to test a suspect run.
struct StoredSuspicion {
  RunPlace suspect;
  std::string job;
  TimePoint asked;
  bool overdue = false;  // They are no longer waited for.
};

class SuspicionTable {
 public:
  explicit SuspicionTable(Database& database) : database_(database) {}

  [[nodiscard]] std::optional<StoredSuspicion> Find(SeriesId series) const;
  void Save(const Series& series, const StoredSuspicion& suspicion);
  // Returns whether there was one.
  bool Remove(SeriesId series);

  // Of those that are still waited for.
  [[nodiscard]] std::vector<SeriesId> AskedBefore(TimePoint time) const;
  [[nodiscard]] std::vector<ExtraRunOrder> OrdersFor(const std::string& host,
                                                     Duration spacing) const;

 private:
  Database& database_;
};

}  // namespace benchwatch::daemon
