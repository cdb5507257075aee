#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "core/analysis/detection/rules.h"
#include "core/analysis/hardware/fault_table.h"
#include "core/base/time.h"
#include "core/model/fleet/fleet_suite.h"
#include "core/model/incident.h"

namespace benchwatch::daemon {

// Which incidents one channel is notified of.
struct Route {
  std::string channel;
  Duration group_wait{};  // How long an alert waits for more findings with the same cause.
  std::optional<Duration> remind_every;
  bool send_resolved = true;
  // The channel is notified once a finding of the incident matches both of these.
  Severity least_severity = Severity::kInfo;
  SeriesPattern pattern;
  // When the channel gets the weekly report, counted from Monday 00:00 UTC.
  std::optional<Duration> report_at;
  std::vector<Severity> severities;  // If there are any, the severity must be one of them.
  bool takes_rest = false;
  std::vector<Route> others;  // With `takes_rest`, it gets no finding that one of these gets.
};

struct ProcessorSettings {
  Rules rules;
  bool confirm = true;
  Duration confirm_spacing = std::chrono::minutes(2);
  Duration confirm_within = std::chrono::hours(1);
  Duration silent_after = std::chrono::minutes(10);
  Duration overdue_after = std::chrono::hours(3);
  std::string main_branch = "main";
  std::vector<Route> routes;
  int most_series_per_host = 100'000;
  FaultTable faults;
  Duration straggler_after = std::chrono::minutes(5);
  Duration unmeasured_after = std::chrono::days(7);
  // The first of these labels that a machine has names its group in the fabric.
  std::vector<std::string> group_labels{"switch", "rack"};
  FleetSuite suite;
  std::vector<std::string> heartbeats;  // Their names, under which their errors are stored.
};

}  // namespace benchwatch::daemon
