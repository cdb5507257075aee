#pragma once

#include "daemon/web/pages.h"

namespace benchwatch::daemon {

// Compares the commits, tags or branches that the params `a` and `b` name.
Page ComparePage(const PageContext& context);

}  // namespace benchwatch::daemon
