#pragma once

// Plans maintenance windows, and begins and ends them.

#include <string>

#include "daemon/incidents/write_transaction.h"

namespace benchwatch::daemon {

// These carry out and keep an action of the kind kMaintenance or kEndMaintenance, and return it
// with its id and effect. They throw InputError.
Action PlanMaintenance(WriteTransaction& transaction, Action action);
Action EndMaintenance(WriteTransaction& transaction, Action action);

// Adds `host` to the windows that select it now. Call this after storing its heartbeat.
void JoinMaintenance(WriteTransaction& transaction, const std::string& host);

// Moves the windows on whose time has come, which pauses and resumes their hosts and announces what
// is still wrong. The daemon has been hearing agents without a break since `listening_since`.
void AdvanceMaintenance(WriteTransaction& transaction, TimePoint listening_since);

}  // namespace benchwatch::daemon
