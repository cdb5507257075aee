#pragma once

#include "core/base/time.h"

namespace benchwatch {

// How long to wait after `failures` failures in a row: `first`, doubling up to `longest`, less a
// random part of up to a quarter so that a fleet does not retry in step.
Duration Backoff(int failures, Duration first, Duration longest);

}  // namespace benchwatch
