#pragma once

// The flags and environment variables of `benchwatch run KIND`.

#include <vector>

#include "core/config/command_line.h"
#include "core/job/job.h"
#include "core/report/run_text.h"

namespace benchwatch::client {

// The keys of `kind`, and those that only change what is printed.
std::vector<Option> OptionsFor(const JobKind& kind);

// Returns `flags`, with the settings that it lacks taken from the keys' environment variables.
Settings WithEnvironment(Settings flags, const JobKind& kind);

RunStyle ReadRunStyle(const Settings& settings);

}  // namespace benchwatch::client
