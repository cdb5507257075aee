#pragma once

#include <cstdint>
#include <string>

#include "core/config/settings.h"

namespace benchwatch::agent {

// The table [builds] of the agent's config.
struct BuildSettings {
  std::string folder;  // Empty for the default, which depends on the agent's flags.
  std::uint64_t most_bytes = std::uint64_t{20} << 30U;
};

// Throws InputError.
BuildSettings ReadBuildSettings(const Settings& table);

}  // namespace benchwatch::agent
