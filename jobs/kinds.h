#pragma once

#include "core/job/job_kind.h"

namespace benchwatch::jobs {

// The kinds that kinds.def lists. `main` builds this list and passes it down.
JobKinds BuiltInKinds();

}  // namespace benchwatch::jobs
