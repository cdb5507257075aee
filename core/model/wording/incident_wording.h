#pragma once

// The text about incidents that every output shares. Users' text in it is not escaped.

#include <string>
#include <vector>

#include "core/model/incident.h"

namespace benchwatch {

// "rig-07 GPU 3 (H200)". Empty if the series names neither host nor device.
std::string DescribeLocation(const Finding& finding);

// "gemm bf16 8192 is 4.6% slower, 1391 -> 1455 us"
std::string DescribeProblem(IncidentKind kind, const Finding& finding);

// "rig-07 GPU 3 (H200): gemm bf16 8192 is 4.6% slower, 1391 -> 1455 us"
std::string Title(const Incident& incident);

// The incident's kind, for people: "regression". It is "faulty unit" where a `wrong` result may
// mean only that a unit is slow.
std::string KindName(const Incident& incident);

// A title that says `what` of the worst finding, and counts the other findings or hosts.
std::string IncidentHeadline(const Incident& incident, const std::string& what);

// When the incident began, how certain it is, and its likely cause.
std::vector<std::string> MainEvidenceLines(const Incident& incident);

// A line for each finding after the worst.
std::vector<std::string> OtherFindingLines(const Incident& incident);

const char* WhyWithdrawn(const Incident& incident);

// The events of the incident, oldest first.
std::vector<std::pair<TimePoint, std::string>> Timeline(const Incident& incident);

// A shell command that makes the worst measurement again. Empty if none is known. Anybody who may
// submit can choose its words, so unless it is one of our built-in jobs it is commented out.
std::string ReproduceCommand(const Incident& incident);

}  // namespace benchwatch
