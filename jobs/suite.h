#pragma once

#include <vector>

#include "core/job/assignment.h"

namespace benchwatch::jobs {

// What is measured when nothing else is asked for, device by device: each usable GPU, or the CPU
// if there is none.
std::vector<Assignment> StandardSuite(const std::vector<Device>& devices);

}  // namespace benchwatch::jobs
