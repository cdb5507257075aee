#pragma once

// The readers, each in the file of its name. One adds a file's results to the Source, or returns
// false, having added none, if the content is not in its format. They throw InputError for a file
// that is in their format and wrong.

#include <optional>
#include <string_view>
#include <vector>

#include "core/import/parsing/source.h"

namespace benchwatch {

class Json;

struct ResultFormat {
  std::string_view name;
  bool (*read_text)(Source&) = nullptr;
  bool (*read_json)(const Json&, Source&) = nullptr;  // Gets each JSON value in the file.
  bool is_ours = false;
  // A table for people, which is read only if the file has no JSON of the same format.
  bool (*read_console)(Source&) = nullptr;
};

// In the order in which they are tried.
std::vector<ResultFormat> ResultFormats();

// Adds the file's results to `source`, and says which format the first of them were in. A log may
// hold the output of several tools. Nothing if it is in no known format.
std::optional<ResultFormat> ReadAnyFormat(Source& source);

bool ReadBabelStream(Source& source);
bool ReadBenchmarkTools(const Json& json, Source& source);
bool ReadBlasBench(Source& source);
bool ReadGoogleBenchmark(const Json& json, Source& source);
bool ReadGoogleBenchmarkConsole(Source& source);
bool ReadGoogleBenchmarkCsv(Source& source);
bool ReadHyperfine(const Json& json, Source& source);
bool ReadNcclTests(Source& source);
bool ReadNcclTestsJson(const Json& json, Source& source);
bool ReadNvbandwidthJson(const Json& json, Source& source);
bool ReadNvbandwidthText(Source& source);
bool ReadNvbench(const Json& json, Source& source);
bool ReadPytestBenchmark(const Json& json, Source& source);
bool ReadRcclTestsReport(Source& source);
bool ReadResultCsv(Source& source);
bool ReadResultLine(const Json& json, Source& source);
bool ReadRrperf(Source& source);
bool ReadTransferBench(Source& source);

// Is used only when the user gives an expression, and then for every file.
bool ReadRegex(const Regex& pattern, Source& source);

}  // namespace benchwatch
