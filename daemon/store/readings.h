#pragma once

// A run's counters, telemetry and verification figures, as they are stored. Most are the same from
// run to run, so a run keeps only those that differ from the usual ones of its context.

#include <string>
#include <string_view>
#include <vector>

#include "core/model/measurement.h"
#include "daemon/store/hasher.h"

namespace benchwatch::daemon {

// A part with nothing to say is empty.
struct EncodedReadings {
  std::string names;    // JSON: an array of names for each group.
  std::string usual;    // Figures, in the order of the names.
  std::string unusual;  // Figures, in pairs: a position among the usual ones, and its value.
};

// Selects the three parts from runs joined with contexts.
inline constexpr const char* kReadingColumns =
    "(SELECT text FROM texts WHERE texts.id = reading_names), usual_readings, unusual_readings";

// A CBOR array, which takes one to nine bytes a figure.
std::string EncodeFigures(const std::vector<double>& figures);
std::vector<double> DecodeFigures(std::string_view bytes);

std::string EncodeReadingNames(const Measurement& measurement);
// Much quicker than encoding them.
void HashReadingNames(const Measurement& measurement, Hasher& hasher);
// In the order of the names.
std::vector<double> ReadingsOf(const Measurement& measurement);
// `usual` must be of a run with the same names.
std::string EncodeUnusualReadings(const Measurement& measurement, const std::vector<double>& usual);

void DecodeReadings(const EncodedReadings& readings, Measurement& measurement);
NumberMap DecodeCounters(const EncodedReadings& readings);

}  // namespace benchwatch::daemon
