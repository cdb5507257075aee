#include <fmt/core.h>

#include <cctype>

#include "core/formats/readers/formats.h"

namespace benchwatch {
namespace {

// "MBytes/sec", "GiB/s" and "max_mbytes_per_sec" each name a unit.
std::string UnitIn(std::string_view header, const Source& source) {
  static const Pattern rate(R"((?i)[\s_]([kmgt])(i?)(?:bi)?b(?:ytes)?(?:/s|_per_sec))");
  const auto parts = rate.Find(header);
  if (!parts) throw source.Damaged("the header names no rate");
  return fmt::format("{:c}{}B/s", std::toupper((*parts)[1][0]), (*parts)[2]);
}

void ReadHeading(std::string_view line, Measurement& run) {
  static const Pattern device(R"(^Using \S+ device:? (.*)$)");
  if (const auto name = After(line, "Implementation:")) run.key.params["implementation"] = *name;
  if (const auto name = After(line, "Precision:")) run.key.params["precision"] = *name;
  if (const auto size = After(line, "Array size:"))
    run.key.params["array"] = size->substr(0, size->find(" ("));
  if (const auto version = After(line, "Version:")) run.environment["babelstream"] = *version;
  if (const auto driver = After(line, "Driver:")) run.environment["driver"] = *driver;
  if (const auto gpu = device.Find(line)) run.environment["gpu"] = (*gpu)[1];
  if (line.starts_with("Validation failed") || line.starts_with("FAILED validation")) {
    run.outcome = Outcome::kWrong;
    run.detail = line;
  }
}

void ReadRow(std::string_view line, Measurement run, Source& source) {
  const bool is_csv = line.find(',') != std::string_view::npos;
  const std::vector<std::string> cells = is_csv ? Cells(line, ',') : Words(line);
  if (cells.size() != (is_csv ? 8 : 5)) throw source.Damaged("this row does not match its header");
  if (is_csv) {
    run.key.params["precision"] = cells[3] == "4" ? "float" : "double";
    run.key.params["array"] =
        fmt::format("{:.1f} MB", source.Number(cells[2]) * source.Number(cells[3]) / 1e6);
  }
  run.key.benchmark = "babelstream/" + cells[0];
  run.key.metric = "bandwidth";
  run.samples = {source.Number(cells[is_csv ? 4 : 1])};
  source.Add(std::move(run));
}

}  // namespace

bool ReadBabelStream(Source& source) {
  static const Pattern header(R"(^(?:Function\s.*\sMin \(sec\)|function,num_times,))");
  static const Pattern row(R"(^(?:Copy|Mul|Add|Triad|Dot|Nstream)(?:,|\s+\d))");
  if (!source.Mentions("Min (sec)") && !source.Mentions("function,num_times,")) return false;
  Measurement run;
  while (const auto line = source.NextLine()) {
    if (*line == "BabelStream" || *line == "GPU-STREAM") run = {};
    if (header.Find(*line)) {
      run.unit = UnitIn(*line, source);
    } else if (!run.unit.empty() && row.Find(*line)) {
      ReadRow(*line, run, source);
    } else {
      ReadHeading(*line, run);
    }
  }
  return !source.results().empty();
}

}  // namespace benchwatch
