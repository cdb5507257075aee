#pragma once

#include "jobs/common/run/step_run.h"
#include "jobs/network/run/partner_connection.h"

namespace benchwatch::jobs::network {

// Raise the number whenever the two ends would misread each other.
inline constexpr const char* kProtocol = "network 1";

// Runs one end of a test, and gives each of the step's results its samples or its outcome.
void MeasureEnd(StepRun& step, NicLibrary& library, const Patience& patience = {});

}  // namespace benchwatch::jobs::network
