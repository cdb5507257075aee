#pragma once

#include <string>
#include <vector>

#include "jobs/transfer/kind.h"

namespace benchwatch::jobs::transfer {

bool IsNicPreset(const std::string& name);

// The tests of nicp2p or nicrings, whose sizes are still 0. Throws InputError.
std::vector<TransferTest> NicPresetTests(const TransferSpec& spec, const Machine& machine);

}  // namespace benchwatch::jobs::transfer
