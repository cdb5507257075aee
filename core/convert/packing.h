#pragma once

#include <string>

#include "core/model/measurement.h"

namespace benchwatch {

// A measurement as the bytes of its Protobuf message, and back. Its text must be UTF-8.
std::string Pack(const Measurement& measurement);
Measurement UnpackMeasurement(const std::string& bytes);

}  // namespace benchwatch
