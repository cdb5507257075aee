#pragma once

#include <string>
#include <string_view>

#include "core/model/measurement.h"

namespace benchwatch {

// A measurement as the bytes of its Protobuf message, and back. Its text must be UTF-8.
std::string Pack(const Measurement& measurement);
Measurement UnpackMeasurement(const std::string& bytes);

// The same for only the fields that have no column in the daemon's store, which measurement.cc
// lists. The bytes are empty if none of those fields is set.
std::string PackExtraFields(const Measurement& measurement);
void UnpackExtraFields(const std::string& bytes, Measurement& measurement);

// The same for the facts of a commit. Equal facts give equal bytes.
std::string Pack(const CommitFacts& facts);
CommitFacts UnpackCommitFacts(std::string_view bytes);

}  // namespace benchwatch
