#pragma once

#include "daemon/watch/watch_cache.h"

namespace benchwatch {

// Carries out what a person has decided, and keeps it. Returns it with its id, time and effect.
// Throws InputError if it cannot be done.
Action CarryOut(Pass& pass, WatchCache& watches, Action action);

}  // namespace benchwatch
