#pragma once

// What the readers of Google Benchmark's JSON, CSV and console output share.

#include <vector>

#include "core/import/parsing/source.h"
#include "core/json/json.h"

namespace benchwatch {

struct GoogleBenchmarkRow {
  Json fields;  // As the JSON format names them.
  std::size_t line = 0;
};

// Adds the results of one run. `context` has the fields of the JSON format.
void AddGoogleBenchmarkRun(const Json& context, const std::vector<GoogleBenchmarkRow>& rows,
                           Source& source);

}  // namespace benchwatch
