#pragma once

// Warnings about flags that could have had an effect, but had none on this input.

#include "core/compare/comparison.h"
#include "core/config/settings.h"

namespace benchwatch::client {

// Warns of each flag of `compare` that can have no effect with this format, or with these sides.
void WarnOfIneffectiveFlags(const Settings& flags, const std::string& format);

// A flag such as --benchmark only fills in what results lack, but is easily taken for a filter.
// Warns of each such flag whose value no result of `input` has.
void WarnOfUnusedReadingFlags(const Settings& flags, const ComparisonInput& input);

// Warns of each --priority that fits no benchmark, and of a --history that holds none of them.
void WarnOfUnmatchedSelectors(const Settings& flags, const ComparisonReport& report);

}  // namespace benchwatch::client
