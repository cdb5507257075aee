#pragma once

#include "daemon/watch/watch_cache.h"

namespace benchwatch {

// Carries out what a person has decided, and keeps it. Returns it with its id, time and effect.
// Throws InputError if it cannot be done.
Action CarryOut(Pass& pass, WatchCache& watches, Action action);

// Takes the series of a host's card out of service, or with an empty `device` all of the host's,
// and closes their findings. Returns how many series those were.
std::int64_t RetireDevice(Pass& pass, WatchCache& watches, const std::string& host,
                          const std::string& device);

}  // namespace benchwatch
