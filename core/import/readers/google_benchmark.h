#pragma once

// What the readers of Google Benchmark's JSON, CSV and console output share.

#include <vector>

#include "core/import/parsing/source.h"
#include "core/json/json.h"

namespace benchwatch {

// Adds the results of one run, whose context and rows have the fields of the JSON format.
void AddGoogleBenchmarkRun(const Json& context, const std::vector<Json>& rows, Source& source);

}  // namespace benchwatch
