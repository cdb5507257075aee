#pragma once

// The flag --checkout of the commands that read result files into series.

#include "core/config/command_line.h"
#include "core/git/commit_filler.h"
#include "core/import/reading_settings.h"

namespace benchwatch::client {

// Fresh results that name no commit are of the one that the checkout is at. Old ones stay without.
enum class ResultAge { kFresh, kOld };

Option CheckoutOption(ResultAge age);

// With the flag, this also sets the commit of `settings` to a hash. Throws InputError for a folder
// that is no checkout, and for a --commit that it lacks.
CommitFiller ReadCheckoutOption(const Settings& flags, ResultAge age, ReadingSettings& settings);

}  // namespace benchwatch::client
