#pragma once

// Values that are written to be read back, from the database or from a worker. What a release has
// stored in these forms, every later one must read.

#include <string>
#include <string_view>

#include "core/json/json.h"
#include "core/model/host.h"
#include "core/model/measurement.h"

namespace benchwatch {

// A JSON object with sorted keys, so that equal maps give equal text.
std::string EncodeTextMap(const TextMap& map);

Json ToJson(const Device& device);
Device DeviceFromJson(const Json& json);

}  // namespace benchwatch
