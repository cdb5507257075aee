#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/time.h"
#include "core/model/pattern.h"

namespace benchwatch {

using IncidentId = std::int64_t;

// The numbers are stored, and sent as they are.
enum class ActionKind {
  kAcknowledge = 1,  // Somebody is looking at `incident`.
  kAccept = 2,       // The present state of the series in `incident` is the new normal.
  kMute = 3,         // Incidents within `pattern` are not announced until `expires`.
  kUnmute = 4,       // Ends the mute that is action `undoes`.
  kExclude = 5,      // The run `run` of the series within `filter` is ignored.
  kInclude = 6,      // Undoes kExclude.
  kRetire = 7,       // What `filter` selects, or its card `device`, is gone for good.
  kPause = 8,        // The hosts that match `pattern` measure nothing until `expires`.
  kResume = 9,       // Undoes kPause.
  kTrigger = 10,     // The same hosts run the jobs that match `job` as soon as they are idle.
  kRedate = 11,      // Future runs within `filter` get their time of arrival.
  // The next four set `series_count`, and can be previewed.
  kRename = 12,        // Within `filter`, the series of `benchmark` become those of `new_name`.
  kRetireSeries = 13,  // The series within `filter`, and of `benchmark` if set, are out of service.
  kDeleteSeries = 14,  // The same series are deleted, with their runs.
  kUndoImport = 15,    // The runs that import number `undoes` stored are deleted.
  kMaintenance = 16,   // The hosts that match `pattern` are worked on from `starts` to `expires`.
  kEndMaintenance = 17,  // Ends or cancels the window that is action `undoes`.
};

// "unknown" for a value from a newer daemon.
std::string_view ToString(ActionKind kind);

// A decision of a person. Each kind uses only the members that its ActionKind comment names.
struct Action {
  std::int64_t id = 0;
  ActionKind kind = ActionKind::kAcknowledge;
  TimePoint time;
  std::string who;
  std::string why;
  IncidentId incident = 0;
  SeriesPattern pattern;
  std::optional<TimePoint> expires;
  std::int64_t undoes = 0;
  SeriesFilter filter;
  std::string run;  // The run's label, or the start of its id.
  std::string device;
  std::string job;
  std::int64_t affected = 0;  // How many series, runs or hosts it changed.
  std::string benchmark;
  std::string new_name;
  // How many series it changed. If this is set in a request, it must be what a preview would give.
  std::int64_t series_count = 0;
  std::vector<std::string> series_names;  // The first few of those series.
  std::int64_t merged = 0;                // How many of them joined a series that had the new name.
  bool preview = false;                   // It is only counted, and neither done nor kept.
  std::optional<TimePoint> starts;        // If it is absent in a request, it is now.

  bool operator==(const Action&) const = default;
};

// Says what the action did: "accepted incident #4".
std::string Describe(const Action& action);

// Also says who did it and why: "admin accepted incident #4: new compiler".
std::string Sentence(const Action& action);

}  // namespace benchwatch
