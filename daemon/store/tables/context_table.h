#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/model/measurement.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// What a run has in common with many others: environment, job, command and the names of its
// readings. Cache one for each series, because the next run usually has the same context. Start
// with an empty one, and reset it after a rollback.
struct RunContext {
  std::optional<std::uint64_t> hash;
  std::int64_t id = 0;
  std::vector<double> usual_readings;  // The readings of the first run in this context.
};

class ContextTable : public TableBase {
 public:
  using TableBase::TableBase;

  // Sets `context` to the context of `measurement`, and stores that if it is new.
  void Renew(RunContext& context, const Measurement& measurement);
};

}  // namespace benchwatch::daemon
