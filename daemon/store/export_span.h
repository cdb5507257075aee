#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "core/model/views.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// Finds where in a series the runs lie that an export's `environment` and `latest` select, without
// reading any of them whole. It remembers environments, so use one object for one query.
class ExportSpans : public TableBase {
 public:
  using TableBase::TableBase;

  // Moves `after` on to just before the first selected run, and returns the place of the last. If
  // none is selected, that is before every run.
  RunPlace Narrow(SeriesId series, const ExportQuery& query, std::optional<RunPlace>& after);

 private:
  bool HasValues(std::int64_t environment, const TextMap& values);

  std::map<std::int64_t, bool> environments_;
};

}  // namespace benchwatch::daemon
