#pragma once

#include <string>

#include "core/model/measurement.h"

namespace benchwatch {

// Our CSV, which reads back as the same measurements: the header, then a row for each sample.
std::string MeasurementCsvHeader();
std::string ToCsv(const Measurement& measurement);

}  // namespace benchwatch
