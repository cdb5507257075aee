#pragma once

#include <optional>
#include <vector>

#include "jobs/transfer/kind.h"

namespace benchwatch::jobs::transfer {

// What a dry run lists for a job that is meant for another machine: its expansion there, after
// remarks that say so. It is meant for another if the settings describe one, if it needs GPUs and
// there are none, or if it has NICs or ranks and cannot run here. The steps have lines and no
// results. Nothing if the job is for this machine. Throws InputError if it does not fit its
// machine.
std::optional<std::vector<Step>> StepsForAnotherMachine(const TransferSpec& spec, const Site& site);

}  // namespace benchwatch::jobs::transfer
