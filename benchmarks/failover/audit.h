#pragma once

// Compares what the agents sent with what the store and the webhook have. Each function prints one
// line, and returns whether all is as it should be.

#include <string>
#include <vector>

#include "benchmarks/failover/faulty_agent.h"
#include "core/json/json.h"
#include "core/rpc/daemon_client.h"

namespace benchwatch {

std::vector<Incident> AllIncidents(const DaemonClient& daemon);

// The ids of the notices that announced each of `incidents`, with repeats.
std::vector<std::vector<std::string>> AlertsOf(const std::vector<Incident>& incidents,
                                               const std::vector<Json>& notices);

bool AuditResults(const DaemonClient& daemon, const std::vector<std::string>& acknowledged);
bool AuditIncidents(const std::vector<Incident>& incidents,
                    const std::vector<InjectedFault>& faults);
bool AuditNotices(const std::vector<Incident>& incidents, const std::vector<Json>& notices);

}  // namespace benchwatch
