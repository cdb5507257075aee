#pragma once

#include <string_view>

#include "core/json/json.h"
#include "core/model/measurement.h"

namespace benchwatch {

// A result line, as docs/reference/formats.md defines it. Fields that are empty are left out.
Json ToJson(const Measurement& measurement);

// Throws InputError, blaming `place`, for a field of the wrong type. Unknown fields are ignored.
// Whether the measurement is complete and within limits is for FindFault to say.
Measurement MeasurementFromJson(const Json& json, std::string_view place);

}  // namespace benchwatch
