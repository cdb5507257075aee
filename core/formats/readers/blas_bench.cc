// rocblas-bench and hipblaslt-bench, whose lines are often passed through a spreadsheet.

#include <algorithm>
#include <set>

#include "core/formats/readers/formats.h"

namespace benchwatch {
namespace {

struct Header {
  std::vector<std::string> names;  // In lower case, since releases differ in that.
  char separator = ',';
  std::string tool;
  std::string candidate;
};

std::vector<std::string> Unquoted(std::string line, char separator) {
  std::erase(line, '"');
  return Cells(line, separator);
}

std::optional<Header> ReadHeader(std::string_view line) {
  static const Pattern rate(
      R"((?i)^[\w\s,;"\[\]:/-]*?([,;\t])[ "]*(rocblas|hipblaslt)-(?:Gflops|GB/s))");
  static const Pattern numbered(R"(^\[(\d+)\]:?(.*)$)");
  const auto parts = rate.Find(line);
  if (!parts) return std::nullopt;
  Header header{Unquoted(Lower(line), (*parts)[1][0]), (*parts)[1][0], Lower((*parts)[2])};
  if (const auto first = numbered.Find(header.names.front())) {
    if ((*first)[1] != "0") header.candidate = (*first)[1];
    header.names.front() = std::string((*first)[2]);
  }
  return header;
}

void ReadCell(const std::string& name, const std::string& cell, Measurement& run,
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
  } else if (name == "function") {
    run.key.benchmark = cell;
  } else if (name.starts_with("rocblas-") || name.starts_with("hipblaslt-")) {
    if (number) run.telemetry[name.substr(name.find('-') + 1)] = *number;
  } else if (name.find("freq") != std::string::npos || name.find("mclk") != std::string::npos) {
    if (number) run.telemetry[name] = *number;
  } else if (run.samples.empty() && !name.starts_with("cpu-") && !name.ends_with("_iters")) {
    run.key.params[name] = cell;
  }
}

Measurement ReadRow(const Header& header, std::vector<std::string> cells, const Source& source) {
  const std::string& given_name = source.settings().benchmark;
  Measurement run{.key = {.benchmark = given_name.empty() ? header.tool + "-bench" : given_name},
                  .unit = "us"};
  SetIfKnown(run.key.params, "candidate", header.candidate);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    // The programs never group digits, so a comma within a cell is a decimal one.
    std::replace(cells[i].begin(), cells[i].end(), ',', '.');
    if (!header.names[i].empty()) ReadCell(header.names[i], cells[i], run, source);
  }
  if (run.samples.empty()) throw source.Damaged("the header has no column of microseconds");
  return run;
}

// The rows under `header`, up to the next header or winner. There must be one.
std::vector<std::pair<std::size_t, Measurement>> ReadRows(const Header& header, Source& source) {
  std::vector<std::pair<std::size_t, Measurement>> rows;
  while (const auto line = source.NextLine()) {
    if (line->starts_with("Winner") || ReadHeader(*line)) {
      source.MoveTo(source.line() - 1);
      break;
    }
    std::vector<std::string> cells = Unquoted(std::string(*line), header.separator);
    if (2 * cells.size() <= header.names.size() || Join(cells, "").empty()) continue;
    if (cells.size() != header.names.size())
      throw source.Damaged("the values do not match their header");
    rows.emplace_back(source.line(), ReadRow(header, std::move(cells), source));
  }
  if (rows.empty()) throw source.Damaged("the values under a header are missing");
  return rows;
}

}  // namespace

bool ReadBlasBench(Source& source) {
  static const Pattern mention("(?i)(?:rocblas|hipblaslt)-G");
  static const Pattern device(R"(^Device ID \d+ : (.*)$)");
  if (!mention.Find(source.text())) return false;
  TextMap environment;
  std::set<SeriesKey> seen;
  bool is_winner = false;
  while (const auto line = source.NextLine()) {
    if (const auto gpu = device.Find(*line)) environment.try_emplace("gpu", (*gpu)[1]);
    is_winner = is_winner || line->starts_with("Winner");
    const auto header = ReadHeader(*line);
    if (!header || std::exchange(is_winner, false)) continue;
    for (auto& [row_line, run] : ReadRows(*header, source)) {
      source.MoveTo(row_line);
      if (!seen.insert(run.key).second && !run.key.params.contains("a_type") &&
          source.settings().params.empty()) {
        source.Warn(
            {"this problem came before, and the output names no precision: the two count as runs "
             "of one benchmark",
             "if they differ, keep them in separate files and name each with --param "
             "precision=..."});
      }
      run.environment = environment;
      source.Add(std::move(run));
    }
  }
  return !seen.empty();
}

}  // namespace benchwatch
