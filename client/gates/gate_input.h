#pragma once

// The flags and the input files that `compare` and `check` share.

#include <string>
#include <vector>

#include "core/compare/comparison.h"
#include "core/compare/sides.h"
#include "core/import/reading_settings.h"

namespace benchwatch::client {

// `own`, with the flags for ReadComparisonSettings, for GateSelection and for reading files.
std::vector<Option> WithJudgingOptions(std::vector<Option> own);
ComparisonSettings ReadComparisonSettings(const Settings& flags, ComparisonSettings defaults = {});

// Throws InputError if --fail-on has a word that is neither a condition nor a counter that is usual
// or that a result of `input` has.
void RequireKnownCounters(const Settings& flags, const ComparisonSettings& settings,
                          const ComparisonInput& input);

// The results in `paths`. Excluded runs are left out. Bad files are reported, and raise `status`.
Side ReadSide(const std::vector<std::string>& paths, const ReadingSettings& settings,
              ExitStatus& status);

// The results in --history that are not in `input`. The flags --commit, --branch and --time do not
// apply to them.
Side ReadHistory(const Settings& flags, const ComparisonInput& input, ExitStatus& status);

// Gives matching results the same params, on any machine, where params only appeared or
// disappeared.
void JoinSides(ComparisonInput& input);

// Tells the reader of the report that files were bad, if `status` says so.
void NoteBadFiles(ExitStatus status, ComparisonInput& input);

}  // namespace benchwatch::client
