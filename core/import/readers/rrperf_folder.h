#pragma once

#include <string>

#include "core/model/measurement.h"

namespace benchwatch {

// What the run directory around the result file at `path` says: the run's name, time, commit and
// machine. Throws InputError if one of its three text files is there and wrong.
Measurement DescribeRrperfRun(const std::string& path);

}  // namespace benchwatch
