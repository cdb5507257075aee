#pragma once

#include "daemon/store/store.h"
#include "daemon/watch/settings.h"

namespace benchwatch::daemon {

// What the agent of `host` is to do and to know now.
Orders OrdersFor(Store& store, const WatchSettings& settings, const std::string& host,
                 TimePoint now);

// Withdraws the trigger of `host` if it has expired, or if `report` shows that its jobs have run.
// Returns whether it did, in which case the agent needs new orders.
bool WithdrawFinishedTrigger(Store& store, const std::string& host, const AgentReport& report,
                             TimePoint now);

}  // namespace benchwatch::daemon
