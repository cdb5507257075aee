#pragma once

// What the daemon and the agent agree on about `benchwatch trigger`.

#include "core/base/time.h"

namespace benchwatch {

// A job that could not run within this time of a trigger goes back to its schedule.
inline constexpr Duration kTriggerLifetime = std::chrono::hours(24);

// The job pattern of a trigger that has been served or has expired. It matches no job. Older agents
// keep a trigger until another one replaces it, so the daemon sends this one to withdraw it.
inline constexpr const char* kWithdrawnTrigger = "(the trigger is withdrawn)";

}  // namespace benchwatch
