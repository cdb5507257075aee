#pragma once

// What the client and the dashboard do alike to make the sides of a comparison from stored runs.

#include <set>
#include <string>
#include <vector>

#include "core/compare/matching.h"
#include "core/model/views.h"

namespace benchwatch {

// The number of a stored series' runs from which its level and noise are estimated.
inline constexpr int kHistoryRuns = 200;
// The number of each series' runs that stand for a host or a branch.
inline constexpr int kDefaultLastRuns = 10;

// The first 7 digits of a hash, which all of its abbreviations share. Any other label stays whole.
std::string CommitKey(const std::string& commit);

// `run` as a result whose one sample is its median.
Measurement MedianOnly(const Series& series, const RunSummary& run);

// A summary does not say what its machine was like, so it is taken to be like that of `full`.
Measurement WithMachineOf(const Measurement& full, Measurement summary);

// The ids of the results of the reference and the candidates.
std::set<std::string> JudgedIds(const ComparisonInput& input);

// Keeps the results of the one commit that `prefix` begins or is the whole hash of. Throws
// InputError, blaming `place`, if it fits several.
void KeepOneCommit(const std::string& place, const std::string& prefix,
                   std::vector<Measurement>& results);

// Removes the runs of a checkout with uncommitted changes from each series that has clean runs too.
// Returns whether it removed any.
bool RemoveDirtyRuns(std::vector<Measurement>& runs);
// The same for the side of one commit. It adds a note if any run was dirty.
void LeaveOutDirtyRuns(Side& side, std::vector<std::string>& notes);

// Removes each card's runs from before the latest change of its driver, system or libraries, and
// adds a note if there were any. Each series' runs must be oldest first.
void KeepLatestStack(Side& side, std::vector<std::string>& notes);

}  // namespace benchwatch
