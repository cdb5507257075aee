#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "core/analysis/detection/rules.h"
#include "core/base/time.h"
#include "core/model/incident.h"

namespace benchwatch::daemon {

// A channel that hears of incidents.
struct Route {
  std::string channel;
  Duration group_wait{};  // How long an alert waits for more findings with the same cause.
  std::optional<Duration> remind_every;
  bool send_resolved = true;
  // It hears of an incident once one of its findings matches all three.
  Severity least_severity = Severity::kInfo;
  SeriesPattern pattern;
  TextMap labels;  // Of the host, as shell patterns.
};

struct WatchSettings {
  Rules rules;
  bool confirm = true;
  Duration confirm_spacing = std::chrono::minutes(2);
  Duration confirm_within = std::chrono::hours(1);
  Duration silent_after = std::chrono::minutes(10);
  Duration overdue_after = std::chrono::hours(3);
  std::string main_branch = "main";
  std::vector<Route> routes;
  int most_series_per_host = 100'000;
};

}  // namespace benchwatch::daemon
