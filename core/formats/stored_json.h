#pragma once

// Values that are written to be read back, from the database or from a worker. What a release has
// stored in these forms, every later one must read.

#include <string>
#include <string_view>

#include "core/formats/json.h"
#include "core/model/host.h"
#include "core/model/measurement.h"

namespace benchwatch {

// A JSON object with sorted keys, so that equal maps give equal text.
std::string EncodeTextMap(const TextMap& map);
TextMap DecodeTextMap(std::string_view text);

// A run's counters, telemetry and verification figures. Many runs share `names`, so it is stored
// once; `values` takes one to nine bytes a figure. Both are empty if there are no figures.
struct EncodedReadings {
  std::string names;   // JSON: an array of names for each group.
  std::string values;  // CBOR: one array, in the same order.
};
std::string EncodeReadingNames(const Measurement& measurement);
std::string EncodeReadingValues(const Measurement& measurement);
void DecodeReadings(const EncodedReadings& readings, Measurement& measurement);

NumberMap DecodeCounters(const EncodedReadings& readings);

Json ToJson(const Device& device);
Device DeviceFromJson(const Json& json);

Json ToJson(const AgentReport& report);
AgentReport AgentReportFromJson(const Json& json);

}  // namespace benchwatch
