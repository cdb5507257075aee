#pragma once

// The values that the store keeps as Protobuf messages. Encoding replaces bytes that are not UTF-8
// with U+FFFD. Decoding throws StoreError if the bytes are not such a message.

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/analysis/incidents/incident_store.h"
#include "core/model/host.h"
#include "core/model/verdict.h"

namespace benchwatch::daemon {

std::string Encode(const Action& action);
std::string Encode(const BisectOrder& order);
std::string Encode(const Bisection& bisection);
std::string Encode(const Change& change);
std::string Encode(const CheckOrder& order);
std::string Encode(const HostVerdict& verdict);
std::string Encode(const Finding& finding);     // Leaves out the series.
std::string Encode(const AgentReport& report);  // Leaves out the time. Its text must be UTF-8.
// Empty if both lists are. Leaves out each finding's incident and series.
std::string Encode(const std::vector<IncidentFinding>& findings,
                   const std::vector<Change>& changes);

Action DecodeAction(std::string_view bytes);
BisectOrder DecodeBisectOrder(std::string_view bytes);
Bisection DecodeBisection(std::string_view bytes);
Change DecodeChange(std::string_view bytes);
CheckOrder DecodeCheckOrder(std::string_view bytes);
HostVerdict DecodeVerdict(std::string_view bytes);
Finding DecodeFinding(std::string_view bytes);
AgentReport DecodeReport(std::string_view bytes);
// Faster for a whole fleet. Each report has only those of its jobs that are deferred.
std::vector<AgentReport> DecodeReportsWithDeferredJobs(const std::vector<std::string>& encoded);
std::pair<std::vector<IncidentFinding>, std::vector<Change>> DecodeFindingsAndChanges(
    std::string_view bytes);

}  // namespace benchwatch::daemon
