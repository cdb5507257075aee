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

  bool operator==(const Action&) const = default;
};

// Says what the action did: "accepted incident #4".
std::string Describe(const Action& action);

// Also says who did it and why: "admin accepted incident #4: new compiler".
std::string Sentence(const Action& action);

}  // namespace benchwatch
