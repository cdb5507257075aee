#pragma once

#include <string>

#include "core/model/measurement.h"

namespace benchwatch {

// Begins a cell whose text is written as a JSON string.
inline constexpr std::string_view kEscapedCell = "json:\"";

// Our CSV, which reads back as the same measurements: the header, then a row for each sample.
std::string MeasurementCsvHeader();
std::string ToCsv(const Measurement& measurement);

}  // namespace benchwatch
