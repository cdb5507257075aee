#pragma once

// What every output says of bisections and of followed branches. Users' text in it is not escaped.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/bisection.h"
#include "core/model/diagnosis.h"

namespace benchwatch {

// "unknown" for a value from a newer daemon.
std::string_view ToString(BisectOutcome outcome);

// Whether it has named a commit or a range.
bool BlamesCode(const Bisection& bisection);
// Whether it has ended, and has shown whether the code is the cause.
bool IsConclusive(const Bisection& bisection);

// 1a2b3c4d5e6f "Unroll the inner loop"
std::string Describe(const NamedCommit& commit);

// What it has found or is doing, then the evidence, then a link if there is one.
std::vector<std::string> BisectionLines(const Bisection& bisection);
// The link to the first bad commit or to the range. Empty if there is none.
std::string LinkOf(const Bisection& bisection);

// The same for the latest bisections of an incident.
std::vector<std::string> BisectionLines(const Incident& incident);

// Nothing unless a bisection has shown whether the code is the cause.
std::optional<Diagnosis> DiagnoseByBisection(const Incident& incident);

// "kernels" follows main at 1a2b3c4d5e6f: 3 commits waiting; building 5e6f1a2b3c4d
std::string Describe(const FollowedBranch& branch);

}  // namespace benchwatch
