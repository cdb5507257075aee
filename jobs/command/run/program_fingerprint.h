#pragma once

#include "core/model/series.h"
#include "jobs/command/kind.h"

namespace benchwatch::jobs::command {

// The hashes of core/model/commits/fingerprint.h, for the program as it would be started from this
// process now. Empty if the program cannot be read. This process must have no children.
TextMap FingerprintOf(const CommandSpec& spec);

}  // namespace benchwatch::jobs::command
