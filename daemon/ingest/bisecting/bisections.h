#pragma once

#include <string>

#include "daemon/incidents/write_transaction.h"

namespace benchwatch::daemon {

// Stores what the agent's heartbeat says of its bisections, and tells people of a verdict. It then
// orders a bisection for each regression of the host that lies between two commits of a followed
// branch, unless another bisection covers those commits.
void ReviewBisections(WriteTransaction& transaction, const std::string& host,
                      const AgentReport& report);

}  // namespace benchwatch::daemon
