#pragma once

#include "daemon/store/store.h"
#include "daemon/watch/settings.h"

namespace benchwatch {

// What the agent of `host` is to do and to know now.
Orders OrdersFor(Store& store, const WatchSettings& settings, const std::string& host,
                 TimePoint now);

}  // namespace benchwatch
