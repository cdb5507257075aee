#pragma once

// A run's counters, telemetry and verification figures, as they are stored. Most are the same from
// run to run, so a run keeps only those that differ from the usual ones of its context.

#include <string>
#include <string_view>
#include <vector>

#include "core/model/measurement.h"
#include "core/sql/sql_database.h"

namespace benchwatch::daemon {

// Selects a run's readings from runs joined with contexts. Each column is empty if it has no items.
//   names: JSON, with an array of names for each group.
//   usual_readings: figures, in the order of the names.
//   unusual_readings: figures in pairs, each a position among the usual ones and its value.
inline constexpr std::string_view kReadingColumns =
    "(SELECT text FROM texts WHERE texts.id = reading_names) AS names, usual_readings, "
    "unusual_readings";

// A CBOR array, which takes one to nine bytes a figure.
std::string EncodeFigures(const std::vector<double>& figures);
std::vector<double> DecodeFigures(std::string_view bytes);

std::string EncodeReadingNames(const Measurement& measurement);
// Much faster than encoding the names. The hash differs from one process to the next.
std::size_t HashReadingNames(const Measurement& measurement);
// Returns the values in the order of the names.
std::vector<double> ReadingsOf(const Measurement& measurement);
// `usual` must come from a run with the same names.
std::string EncodeUnusualReadings(const Measurement& measurement, const std::vector<double>& usual);

// `row` must have kReadingColumns.
void ReadReadings(const Query& row, Measurement& measurement);
NumberMap ReadCounters(const Query& row);

}  // namespace benchwatch::daemon
