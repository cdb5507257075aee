#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/model/measurement.h"
#include "core/sql/sqlite.h"

namespace benchwatch::daemon {

// What a run has in common with many others: environment, job, command and the names of its
// readings. Keep one for each series, since its next run mostly has the same and need not look it
// up. Start with an empty one, and again after a rollback.
struct RunContext {
  std::optional<std::uint64_t> hash;
  std::int64_t id = 0;
  std::vector<double> usual_readings;  // Those of its first run.
};

class ContextTable {
 public:
  explicit ContextTable(Database& database) : database_(database) {}

  // Makes `context` that of `measurement`, and stores it if it is new.
  void Renew(RunContext& context, const Measurement& measurement);

 private:
  Database& database_;
};

}  // namespace benchwatch::daemon
