#pragma once

#include "core/json/json.h"
#include "core/model/bisection.h"

namespace benchwatch {

// docs/reference/formats.md describes both.
Json ToJson(const Bisection& bisection);
Json ToJson(const FollowedBranch& branch);

}  // namespace benchwatch
