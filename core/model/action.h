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
  kExclude = 5,      // The run `run` of the series within `filter` counts for nothing.
  kInclude = 6,      // It counts again.
  kRetire = 7,       // The host `filter.host`, or its card `device`, is gone for good.
  kPause = 8,        // The hosts that match `pattern.host` measure nothing until `expires`.
  kResume = 9,       // They measure again.
  kTrigger = 10,     // They run the jobs that match `job` as soon as they are idle.
  kRedate = 11,      // Runs within `filter` that are dated in the future go where they arrived.
};

// "unknown" for a value from a newer daemon.
std::string_view ToString(ActionKind kind);

// Something that a person has decided. Each kind uses only the members that it names.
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
  std::string run;  // Its label, or the start of its id.
  std::string device;
  std::string job;
  std::int64_t affected = 0;  // How many series, runs or hosts it changed.

  bool operator==(const Action&) const = default;
};

// What it did: "accepted incident #4".
std::string Describe(const Action& action);

// With who and why: "admin accepted incident #4: new compiler".
std::string Sentence(const Action& action);

}  // namespace benchwatch
