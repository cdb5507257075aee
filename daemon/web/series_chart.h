#pragma once

// What core/report/html/chart.js draws of a stored series.

#include <optional>
#include <string>
#include <vector>

#include "core/model/commits/commit_range.h"
#include "daemon/store/overview/trace_queries.h"
#include "daemon/store/store.h"

namespace benchwatch::daemon {

struct ChartOptions {
  RunRange stretch;
  std::optional<double> baseline;
  std::optional<RunPlace> selected;
  bool by_commit = false;
  bool normalised = false;
  bool from_zero = false;
  bool peers = false;
};

// Something that happened between one run and the next.
struct SeriesEvent {
  RunPlace place;
  std::string text;
  std::optional<CommitRange> commits;
};

struct SeriesChart {
  std::string data;              // JSON. Empty if no run in the stretch counts.
  std::vector<RunPoint> points;  // All that are in the stretch.
  std::size_t drawn = 0;
  // Both are oldest first. The changes of environment are those between the runs that are drawn.
  std::vector<SeriesEvent> changes;
  std::vector<SeriesEvent> new_environments;
};

SeriesChart ChartOf(Store& store, const Series& series, const ChartOptions& choices);

// The samples of one run, in their order. Empty if there are none.
std::string ChartOfSamples(const std::vector<double>& samples, const std::string& unit);

// A run's place as URLs have it: "2026-03-01T02:00:00Z,17".
std::string FormatPlace(RunPlace place);

}  // namespace benchwatch::daemon
