#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jobs/transfer/kind.h"

namespace benchwatch::jobs::transfer {

// The names of the presets and of the named paths.
std::vector<std::string> TransferNames();
DeviceUse DeviceUseOfName(const std::string& name);

// How many of the `present` devices a preset uses. Throws InputError if more are `asked` for.
std::size_t CountToKeep(std::size_t present, std::optional<int> asked, std::string_view what,
                        const std::string& place);

// The tests of `spec.name`, whose sizes are still 0.
std::vector<TransferTest> NamedTests(const TransferSpec& spec, const Site& site);

// The name of a transfer whose GPUs are numbered from 0, if it has one.
std::optional<std::string> NameOfPath(const Transfer& transfer);

// The NUMA nodes and the usable GPUs among `devices`.
LineContext ContextOf(const std::vector<Device>& devices);

}  // namespace benchwatch::jobs::transfer
