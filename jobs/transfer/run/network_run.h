#pragma once

#include "jobs/common/run/step_run.h"
#include "jobs/transfer/kind.h"

namespace benchwatch::jobs::transfer {

// Runs this rank's part of a test that has NICs or several ranks. Every rank gets all results.
void MeasureOnNetwork(const TransferTest& test, StepRun& step);

}  // namespace benchwatch::jobs::transfer
