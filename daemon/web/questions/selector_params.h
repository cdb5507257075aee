#pragma once

// The params with which pages select machines and times. They are read like the flags of the same
// names. Each function throws InputError for one that is wrong.

#include <string>
#include <vector>

#include "core/model/selection/period.h"
#include "core/model/selection/selector.h"
#include "daemon/web/pages.h"

namespace benchwatch::daemon {

// `host`, `label` and `model`. Several labels have spaces between them.
Selector SelectorOf(const HttpRequest& request);

// `since` and `until`. Unlike with the flag, a date as `until` includes that day.
Period PeriodOf(const HttpRequest& request, TimePoint now);

// The value of "asked" around selectors.html: what the request has in each field of a filter's
// form.
Json AskedValues(const HttpRequest& request);

// Leaves in `ids` the incidents that all five params select. Returns the selection in words, which
// is empty if there is none.
std::string KeepSelectedIncidents(const PageContext& context, bool only_open,
                                  std::vector<IncidentId>& ids);

}  // namespace benchwatch::daemon
