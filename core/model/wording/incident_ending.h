#pragma once

#include <string>

#include "core/model/incident.h"

namespace benchwatch {

// Why a resolved incident was closed: "accepted", "retired, not recovered". Empty while it is open,
// and if all of it has recovered.
std::string HowItEnded(const Incident& incident);

}  // namespace benchwatch
