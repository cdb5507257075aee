#pragma once

// The readers, each in the file of its name. One adds a file's results to the Source, or returns
// false, having added none, if the content is not in its format. They throw InputError for a file
// that is in their format and wrong.

#include <string_view>
#include <vector>

#include "core/formats/readers/source.h"

namespace benchwatch {

class Json;

struct ResultFormat {
  std::string_view name;
  bool (*read_text)(Source&) = nullptr;
  bool (*read_json)(const Json&, Source&) = nullptr;  // Gets each JSON value in the file.
  bool is_ours = false;
};

// In the order in which they are tried.
std::vector<ResultFormat> ResultFormats();

bool ReadBabelStream(Source& source);
bool ReadBenchmarkTools(const Json& json, Source& source);
bool ReadBlasBench(Source& source);
bool ReadGoogleBenchmark(const Json& json, Source& source);
bool ReadHyperfine(const Json& json, Source& source);
bool ReadNcclTests(Source& source);
bool ReadNvbandwidthJson(const Json& json, Source& source);
bool ReadNvbandwidthText(Source& source);
bool ReadNvbench(const Json& json, Source& source);
bool ReadPytestBenchmark(const Json& json, Source& source);
bool ReadResultCsv(Source& source);
bool ReadResultLine(const Json& json, Source& source);
bool ReadRrperf(Source& source);
bool ReadTransferBench(Source& source);

// Is used only when the user gives an expression, and then for every file.
bool ReadRegex(const Pattern& pattern, Source& source);

}  // namespace benchwatch
