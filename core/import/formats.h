#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/import/parsing/source.h"

namespace benchwatch {

class Json;

// Every reader in readers/, with the name of its format, in the order in which they are tried.
//   TEXT     gets the whole file.
//   JSON     gets each JSON value in the file.
//   CONSOLE  gets the whole file, unless the file also has JSON of the format of that name.
// A reader adds results to the Source, or returns false, having added none, if the content is not
// in its format. It throws InputError for a file that is in its format but wrong.
#define BENCHWATCH_READERS(TEXT, JSON, CONSOLE)           \
  TEXT(ReadRrperf, "rrperf")                              \
  TEXT(ReadNvbandwidthText, "nvbandwidth")                \
  JSON(ReadNvbandwidthJson, "nvbandwidth")                \
  TEXT(ReadNcclTests, "nccl-tests")                       \
  JSON(ReadNcclTestsJson, "nccl-tests")                   \
  TEXT(ReadBlasBench, "rocblas-bench, hipblaslt-bench")   \
  TEXT(ReadBabelStream, "BabelStream")                    \
  TEXT(ReadTransferBench, "TransferBench")                \
  TEXT(ReadRcclTestsReport, "rccl-tests")                 \
  TEXT(ReadGoogleBenchmarkCsv, "Google Benchmark")        \
  JSON(ReadGoogleBenchmark, "Google Benchmark")           \
  CONSOLE(ReadGoogleBenchmarkConsole, "Google Benchmark") \
  JSON(ReadNvbench, "nvbench")                            \
  JSON(ReadHyperfine, "hyperfine")                        \
  JSON(ReadPytestBenchmark, "pytest-benchmark")           \
  JSON(ReadBenchmarkTools, "BenchmarkTools.jl")           \
  TEXT(ReadResultCsv, "CSV with a value column")          \
  JSON(ReadResultLine, "result lines")

#define BENCHWATCH_DECLARE_TEXT(reader, name) bool reader(Source& source);
#define BENCHWATCH_DECLARE_JSON(reader, name) bool reader(const Json& json, Source& source);
BENCHWATCH_READERS(BENCHWATCH_DECLARE_TEXT, BENCHWATCH_DECLARE_JSON, BENCHWATCH_DECLARE_TEXT)

// Used only when the user gives a regular expression, and then for every file.
bool ReadRegex(const Regex& pattern, Source& source);

// One line of the list above.
struct ResultFormat {
  std::string_view name;
  bool (*read_text)(Source&) = nullptr;
  bool (*read_json)(const Json&, Source&) = nullptr;
  bool (*read_console)(Source&) = nullptr;

  [[nodiscard]] bool is_ours() const {
    return read_text == ReadResultCsv || read_json == ReadResultLine;
  }
};

std::vector<ResultFormat> ResultFormats();

// Adds the file's results to `source`, and returns the format of the first, since a log may hold
// the output of several tools. Returns nothing if the file is in no known format.
std::optional<ResultFormat> ReadAnyFormat(Source& source);

}  // namespace benchwatch
