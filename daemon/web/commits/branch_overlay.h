#pragma once

#include "core/json/json.h"
#include "core/model/views.h"
#include "daemon/web/http.h"

namespace benchwatch::daemon {

// A chart of `branch` over the same series of the main branch, and a row for each of the branch's
// latest commits with its difference from main. Null unless both have a run that counts.
Json BranchOverlay(const HttpRequest& request, const SeriesHistory& branch,
                   const SeriesHistory& main, const std::string& main_name);

}  // namespace benchwatch::daemon
