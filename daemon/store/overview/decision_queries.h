#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/model/action.h"
#include "daemon/store/tables/host_table.h"

namespace benchwatch::daemon {

// A run by the two names that an exclusion may give it.
struct RunNames {
  std::string id;
  std::string label;
};

// What people have decided, and what those decisions have left behind.
class DecisionQueries : public TableBase {
 public:
  using TableBase::TableBase;

  // Visits the actions from the newest to the oldest, until `visit` returns false.
  void ForEachAction(const std::function<bool(Action)>& visit) const;
  [[nodiscard]] std::optional<Action> FindAction(std::int64_t id) const;

  // The hosts in service that are paused at `now` or have been asked to run, by name.
  [[nodiscard]] std::vector<std::pair<std::string, HostRequests>> Requests(TimePoint now) const;

  [[nodiscard]] std::vector<RunNames> ExcludedRuns(SeriesId series) const;
  [[nodiscard]] bool IsRetired(SeriesId series) const;
  // By device and benchmark.
  [[nodiscard]] std::vector<Series> RetiredSeries(const std::string& host) const;
};

}  // namespace benchwatch::daemon
