#pragma once

// What `compare` and `check` share.

#include <set>
#include <string>
#include <vector>

#include "core/compare/comparison.h"
#include "core/import/reading_settings.h"

namespace benchwatch::client {

// How many of a stored series' runs tell of its level and noise.
inline constexpr int kHistoryRuns = 200;

// `own`, with the flags for ReadComparisonSettings and for reading files.
std::vector<Option> WithJudgingOptions(std::vector<Option> own);
ComparisonSettings ReadComparisonSettings(const Settings& flags, ComparisonSettings defaults = {});

// The results in `paths`. Excluded runs are left out. Bad files are reported, and raise `status`.
Side ReadSide(const std::vector<std::string>& paths, const ReadingSettings& settings,
              ExitStatus& status);

// The ids of the results of the reference and the candidates.
std::set<std::string> JudgedIds(const ComparisonInput& input);

// The results in --history, without those of `contest`. The commit, branch and time on the command
// line are not theirs.
Side ReadHistory(const Settings& flags, const ComparisonInput& input, ExitStatus& status);

// Gives results whose params only came or went those of their match, on whichever machine.
void JoinSides(ComparisonInput& input);

// Tells the reader of the report that files were bad, if `status` says so.
void NoteBadFiles(ExitStatus status, ComparisonInput& input);

}  // namespace benchwatch::client
