#pragma once

#include <optional>
#include <vector>

#include "jobs/transfer/kind.h"

namespace benchwatch::jobs::transfer {

// What a dry run lists if this machine cannot run the job, or if the settings describe another: the
// expansion for that other machine, after remarks that say so. The steps have lines and no results.
// Nothing if the job is for this machine. Throws InputError for what no machine could run.
std::optional<std::vector<Step>> StepsForAnotherMachine(const TransferSpec& spec, const Site& site);

}  // namespace benchwatch::jobs::transfer
