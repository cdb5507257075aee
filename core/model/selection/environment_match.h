#pragma once

#include <algorithm>

#include "core/model/series.h"

namespace benchwatch {

// Whether `environment` has each of `wanted`. A version may leave out its last parts, so that
// "550.90" matches "550.90.07".
inline bool MatchesEnvironment(const TextMap& wanted, const TextMap& environment) {
  return std::ranges::all_of(wanted, [&environment](const auto& one) {
    const auto found = environment.find(one.first);
    return found != environment.end() && (found->second + ".").starts_with(one.second + ".");
  });
}

}  // namespace benchwatch
