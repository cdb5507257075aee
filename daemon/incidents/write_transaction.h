#pragma once

#include <map>
#include <set>
#include <string>

#include "core/analysis/incidents/peer_tracker.h"
#include "core/analysis/incidents/series_analyzer.h"
#include "daemon/incidents/sql_incident_store.h"
#include "daemon/incidents/sql_series_store.h"

namespace benchwatch::daemon {

// This name is recorded with the actions that the daemon takes by itself.
inline constexpr std::string_view kDaemonsName = "benchwatchd";

// What one write to the store works with.
struct WriteTransaction {
  // With `holds_back`, the findings that it opens are announced only once a fresh result shows
  // them.
  WriteTransaction(Store& written, const ProcessorSettings& in_force, TimePoint time,
                   bool holds_back = false)
      : store(written), settings(in_force), now(time), hold_back(holds_back) {}

  Store& store;
  const ProcessorSettings& settings;
  TimePoint now;
  bool hold_back;
  SqlSeriesStore series_store{store, settings, now};
  SqlIncidentStore incident_store{store, settings, now};
  IncidentTracker tracker{incident_store, now, hold_back};
  std::set<std::string> requested_hosts;  // Hosts that have been paused, resumed or triggered.
  // The series of tests between machines whose runs or decisions have changed, each with whether
  // runs other than its latest have.
  std::map<SeriesId, bool> paired_series;
  SeriesAnalyzer analyzer{series_store, incident_store, tracker};
  PeerTracker peers{series_store, tracker};
};

}  // namespace benchwatch::daemon
