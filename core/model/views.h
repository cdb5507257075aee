#pragma once

// The daemon's queries and their answers.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/time.h"
#include "core/model/change.h"
#include "core/model/hardware/hardware.h"
#include "core/model/host.h"
#include "core/model/incident.h"
#include "core/model/measurement.h"

namespace benchwatch {

struct Quartiles {
  double lower = 0;
  double median = 0;
  double upper = 0;

  bool operator==(const Quartiles&) const = default;
};

struct RunSummary {
  std::string id;
  RunPlace place;
  Outcome outcome = Outcome::kOk;
  std::string detail;
  std::string run;
  std::string commit;
  std::int64_t sample_count = 0;
  Quartiles samples;  // Meaningful if there were any.
  bool confirmation = false;
  bool excluded = false;
  NumberMap counters;
  std::optional<CommitFacts> commit_facts;
  std::optional<TimePoint> measured;  // Set if that is not the time of its place.
  Placement placement = Placement::kInOrder;

  bool operator==(const RunSummary&) const = default;
};

// What has been learned about a series.
struct Standing {
  std::int64_t runs = 0;                // Ok runs.
  std::int64_t runs_needed = 0;         // Further runs until there is a baseline.
  std::optional<double> baseline;       // The level that is regarded as normal.
  std::optional<double> level;          // Where the series is now.
  std::optional<double> noise_percent;  // The run-to-run spread.
  // The smallest step that three runs would show, in percent.
  std::optional<double> visible_percent;
  bool regressed = false;

  bool operator==(const Standing&) const = default;
};

struct SeriesHistory {
  Series series;
  Standing standing;
  std::vector<RunSummary> runs;  // The latest ones, oldest first.
  std::vector<Change> changes;   // Within those runs.
  std::vector<CounterChange> counter_changes;

  bool operator==(const SeriesHistory&) const = default;
};

struct HistoryQuery {
  SeriesFilter filter;
  int most_series = 0;
  int most_runs = 0;
  std::optional<TimePoint> until;  // The latest runs up to this time.
  bool hardware = false;           // Asks for events and devices' readings, and for no series.
};

struct Histories {
  std::vector<SeriesHistory> series;
  std::int64_t matching = 0;          // May be more than were asked for.
  std::vector<HardwareEvent> events;  // The latest ones, oldest first.
  std::vector<DeviceHistory> devices;

  bool operator==(const Histories&) const = default;
};

struct ChannelState {
  std::string name;
  std::int64_t waiting = 0;
  std::string error;  // Why the waiting notices could not be delivered, if they were tried.

  bool operator==(const ChannelState&) const = default;
};

struct Status {
  std::string version;
  TimePoint time;
  std::string main_branch;
  std::int64_t measurements = 0;
  std::vector<Host> hosts;  // If not all are listed, those in trouble are.
  std::vector<Incident> open_incidents;
  Histories latest;  // One run for each series.
  std::vector<ChannelState> channels;
  std::vector<Action> mutes;    // The mutes that are in force.
  std::int64_t host_count = 0;  // Includes the hosts that are not listed.
  std::string store_problem;    // Why nothing can be stored, or that the size cap cannot be kept.
  std::vector<Action> maintenance;    // The windows that are planned or in force.
  std::vector<Deviation> deviations;  // Of all selected hosts, listed or not.

  bool operator==(const Status&) const = default;
};

struct IncidentQuery {
  bool open_only = false;
  std::string host;
  IncidentId before = 0;  // If not 0, only incidents with a lower id.
  int most = 0;
  IncidentId id = 0;  // If not 0, only this one.
  Selector selector;
};

// Selects measurements. A field that is empty selects all.
struct ExportQuery {
  SeriesFilter filter;
  std::string commit;  // A prefix of the commit.
  std::string run;
  std::optional<TimePoint> since;
  std::optional<TimePoint> until;  // Not included.
  TextMap environment;             // A run must have each of these values.
  // Of each series, only from the run that is this many from the end of those that count.
  int latest = 0;
};

struct ExportPage {
  std::vector<Measurement> measurements;
  std::string next;  // Asks for the following page. Empty on the last.
};

// What the detector found in a replay of files.
struct Detection {
  template <typename What>
  struct Found {
    Series series;
    What change;
    bool has_times = true;  // If not, the times in `change` are made up.
    bool withdrawn = false;
  };
  struct Announced {
    Incident incident;
    std::vector<std::size_t> changes;  // Positions in Detection::changes.
  };

  std::int64_t runs = 0;
  std::vector<SeriesHistory> series;   // Without their runs and changes.
  std::vector<Found<Change>> changes;  // In the order of their discovery.
  std::vector<Found<CounterChange>> counter_changes;
  std::vector<Announced> incidents;
};

}  // namespace benchwatch
