// rocblas-bench and hipblaslt-bench.

#include <set>

#include "core/formats/readers/formats.h"

namespace benchwatch {
namespace {

void ReadProblemCell(const std::string& name, const std::string& cell, Measurement& run) {
  if (name.find("freq") != std::string::npos || name.find("MCLK") != std::string::npos) {
    if (const auto clock = ParseNumber(cell)) run.telemetry[name] = *clock;
  } else if (name == "function") {
    run.key.benchmark = cell;
  } else if (name != "cold_iters" && name != "hot_iters") {
    // Releases differ in the case of these three.
    run.key.params[name == "M" || name == "N" || name == "K" ? Lower(name) : name] = cell;
  }
}

void ReadResultCell(const std::string& name, const std::string& cell, Measurement& run,
                    const Source& source) {
  const auto number = ParseNumber(cell);
  if (name == "us" || name == "rocblas-us") {
    if (run.samples.empty()) run.samples = {source.Number(cell)};  // A second is the CPU's.
  } else if (name.starts_with("norm_error") || name == "atol" || name == "rtol") {
    if (number) {
      run.verification[name] = *number;
    } else {
      run.outcome = Outcome::kWrong;
      run.detail = name + " is " + cell;
    }
  } else if (number && !name.starts_with("CPU")) {
    run.telemetry[Lower(name.substr(name.find('-') + 1))] = *number;
  }
}

// Reads the values under a header.
void ReadValues(const std::vector<std::string>& names, Measurement& run, Source& source) {
  auto line = source.NextLine();
  while (line && line->find(',') == std::string_view::npos) line = source.NextLine();
  const std::vector<std::string> cells = Cells(line.value_or(""), ',');
  if (cells.size() != names.size()) throw source.Damaged("the values do not match their header");
  bool in_problem = true;
  for (std::size_t i = 0; i < names.size(); ++i) {
    in_problem = in_problem && !names[i].ends_with("-Gflops") && !names[i].ends_with("-GB/s");
    if (names[i].empty()) continue;
    in_problem ? ReadProblemCell(names[i], cells[i], run)
               : ReadResultCell(names[i], cells[i], run, source);
  }
  if (run.samples.empty()) throw source.Damaged("the header has no column of microseconds");
}

}  // namespace

bool ReadBlasBench(Source& source) {
  static const Pattern header(
      R"(^(?:\[(\d+)\]:?)?([\w ,-]*, *(rocblas|hipblaslt)-(?:Gflops|GB/s) *,.*)$)");
  static const Pattern device(R"(^Device ID \d+ : (.*)$)");
  if (!source.Mentions("rocblas-G") && !source.Mentions("hipblaslt-G")) return false;
  TextMap environment;
  std::set<SeriesKey> seen;
  bool is_winner = false;
  while (const auto line = source.NextLine()) {
    if (const auto gpu = device.Find(*line)) environment.try_emplace("gpu", (*gpu)[1]);
    is_winner = is_winner || line->starts_with("Winner");
    const auto parts = header.Find(*line);
    if (!parts || std::exchange(is_winner, false)) continue;
    const std::string& given_name = source.settings().benchmark;
    Measurement run{
        .key = {.benchmark = given_name.empty() ? std::string((*parts)[3]) + "-bench" : given_name},
        .unit = "us",
        .environment = environment};
    if ((*parts)[1] != "0") SetIfKnown(run.key.params, "candidate", (*parts)[1]);
    ReadValues(Cells((*parts)[2], ','), run, source);
    if (!seen.insert(run.key).second && !run.key.params.contains("a_type") &&
        source.settings().params.empty()) {
      source.Warn(
          {"this problem came before, and the output names no precision: the two count as runs of "
           "one benchmark",
           "if they differ, keep them in separate files and name each with --param precision=..."});
    }
    source.Add(std::move(run));
  }
  return !seen.empty();
}

}  // namespace benchwatch
