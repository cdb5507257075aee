#pragma once

// Changes, findings and actions as the JSON of their `facts` columns. What a release has stored in
// these forms, every later one must read.

#include <string>
#include <string_view>

#include "core/model/incident.h"

namespace benchwatch::daemon {

std::string EncodeChange(const Change& change);
Change DecodeChange(std::string_view text);

// Without its series.
std::string EncodeFinding(const Finding& finding);
Finding DecodeFinding(std::string_view text);

// Without its id.
std::string EncodeAction(const Action& action);
Action DecodeAction(std::string_view text);

}  // namespace benchwatch::daemon
