// Google Benchmark's CSV and console output, whose rows are turned into those of its JSON.

#include <algorithm>
#include <set>

#include "core/base/time_text.h"
#include "core/import/formats.h"
#include "core/import/parsing/json_values.h"
#include "core/import/parsing/tool_csv.h"
#include "core/import/readers/google_benchmark.h"

namespace benchwatch {
namespace {

// The lines that come before a table. They go to stderr, so a log may lack them.
void ReadContextLine(std::string_view line, Json& context) {
  static const Regex date(R"(^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:Z|[-+]\d\d:\d\d)?$)");
  static const Regex cpus(R"(^Run on \((\d+) X )");
  if (date.Find(line) && ParseTime(line)) context.Set("date", line);
  if (const auto count = cpus.Find(line)) context.Set("num_cpus", (*count)[1]);
  if (line.starts_with("***WARNING*** CPU scaling")) context.Set("cpu_scaling_enabled", true);
  if (line.starts_with("***WARNING*** Library was built as DEBUG")) {
    context.Set("library_build_type", "debug");
  }
}

// Collects the rows of each run. A table says neither which rows are aggregates nor which are
// repetitions of one benchmark, so both are worked out from the names and their order.
class Runs {
 public:
  explicit Runs(Source& source) : source_(source) {}

  void ReadOtherLine(std::string_view line) { ReadContextLine(line, next_context_); }

  // The console repeats its header within a run, but only where the columns change.
  void ReadHeader(std::string_view line) {
    const std::string header = Join(Words(line), " ");
    if (header == header_ || !next_context_["num_cpus"].AsText().empty()) End();
    if (rows_.empty()) context_ = next_context_;
    next_context_ = Json::Object({});
    header_ = header;
    follows_header_ = true;
  }

  [[nodiscard]] bool has_header() const { return !header_.empty(); }

  void Add(const Json& row) {
    if (std::exchange(follows_header_, false) && !rows_.empty() &&
        NameAt(0) == row["name"].AsText()) {
      End();
    }
    rows_.push_back({row, source_.line()});
  }

  void End() {
    if (rows_.empty()) return;
    int family = 0;
    for (std::size_t start = 0; start < rows_.size();) start = MarkBenchmark(start, family++);
    const std::size_t line = source_.line();
    source_.BeginInvocation();
    source_.ClearEnvironment();
    AddGoogleBenchmarkRun(context_, rows_, source_);
    source_.MoveTo(line);
    rows_.clear();
  }

 private:
  [[nodiscard]] std::string NameAt(std::size_t i) const {
    return i < rows_.size() ? rows_[i].fields["name"].AsText() : "";
  }

  [[nodiscard]] bool HasNoTime(std::size_t i) const {
    return rows_[i].fields["error_occurred"].AsBoolean() || rows_[i].fields["skipped"].AsBoolean();
  }

  // The name of the benchmark whose aggregates begin at row `i` without any repetition before them.
  [[nodiscard]] std::optional<std::string> AggregatedAt(std::size_t i) const {
    static const Regex first_aggregate("^(.*)_(mean|BigO)$");
    const std::string name = NameAt(i);
    const auto parts = first_aggregate.Find(name);
    if (!parts) return std::nullopt;
    const std::string base((*parts)[1]);
    const bool is_followed = NameAt(i + 1) == base + "_median" || NameAt(i + 1) == base + "_stddev";
    return is_followed || (*parts)[2] == "BigO" ? std::optional(base) : std::nullopt;
  }

  // A program's own aggregates have any name, but give the same count of iterations as the first.
  [[nodiscard]] bool IsAggregate(std::size_t i, const std::string& name, std::size_t first) const {
    const std::optional<std::string> kind = After(NameAt(i), name + "_");
    return kind &&
           (kind == "median" || kind == "stddev" || kind == "cv" ||
            rows_[i].fields["iterations"].AsText() == rows_[first].fields["iterations"].AsText());
  }

  // Gives the benchmark that begins at row `start` the fields that JSON has, and returns its end.
  std::size_t MarkBenchmark(std::size_t start, int family) {
    const std::optional<std::string> aggregated = AggregatedAt(start);
    const std::string name = aggregated.value_or(NameAt(start));
    std::size_t end = start;
    bool has_failure = false;
    for (; end < rows_.size() && NameAt(end) == name && !aggregated; ++end) {
      has_failure = has_failure || HasNoTime(end);
    }
    const bool has_aggregates = aggregated || (end > start + 1 && NameAt(end) == name + "_mean");
    // The library prints aggregates after repetitions, unless these failed.
    if (!has_aggregates && !has_failure) end = start + 1;
    for (std::size_t i = start; i < end; ++i) rows_[i].fields.Set("run_type", "iteration");
    const std::size_t first_aggregate = end;
    std::set<std::string> seen;
    while (has_aggregates && IsAggregate(end, name, first_aggregate) &&
           seen.insert(NameAt(end)).second) {
      rows_[end].fields.Set("aggregate_name", NameAt(end).substr(name.size() + 1));
      ++end;
    }
    for (std::size_t i = start; i < end; ++i) {
      rows_[i].fields.Set("run_name", name);
      rows_[i].fields.Set("family_index", family);
    }
    return end;
  }

  Source& source_;
  Json context_ = Json::Object({});
  Json next_context_ = Json::Object({});
  std::string header_;
  bool follows_header_ = false;
  std::vector<GoogleBenchmarkRow> rows_;
};

// The library pads names to one width, so a row whose columns lie to the right of the header's has
// the program's own output in front of it. Returns the length of that output.
std::size_t LengthOfTextBeforeRow(std::string_view line, std::string_view header) {
  constexpr std::size_t kTimeWidth = 10;
  static const Regex aligned_header(R"(^(Benchmark +) {10}Time {11,}CPU)");
  static const Regex timed(R"(^(\S.*?) +(\d[\d.e+]*|-?nan) (?:ns|us|ms|s|%) +\S+ \S+ +\d+\b)");
  static const Regex untimed(R"(^(\S.*? )(?:ERROR OCCURRED|SKIPPED): ')");
  static const Regex aggregate("_(?:mean|median|stddev|cv)$");
  const auto titles = aligned_header.Find(header);
  if (!titles) return 0;
  std::size_t width = 0;  // Of this row's name, with its padding.
  std::string_view name;
  if (const auto verdict = untimed.Find(line)) {
    name = Trim((*verdict)[1]);
    width = (*verdict)[1].size() - 1;
  } else if (const auto cells = timed.Find(line)) {
    const std::string_view time = (*cells)[2];
    const auto end = static_cast<std::size_t>(time.data() - line.data()) + time.size();
    name = (*cells)[1];
    width = end - std::min(end, std::max(kTimeWidth, time.size()) + 1);
  }
  const std::size_t excess = width - std::min(width, (*titles)[1].size());
  // Older releases leave too little room for the names of aggregates.
  const bool overflows = name.size() == width && aggregate.Find(name);
  return overflows || excess >= name.size() ? 0 : excess;
}

// Nothing if `line` is no row. The counters after the times are rounded, so they are not read.
std::optional<Json> ReadConsoleRow(std::string_view line) {
  static const Regex timed(
      R"(^(\S.*?)\s+(\d[\d.e+]*|-?nan) (ns|us|ms|s|%)\s+(\d[\d.e+]*|-?nan) (?:ns|us|ms|s|%)\s+(\d+)\b)");
  static const Regex complexity(R"(^(\S.*_(?:BigO|RMS))\s+\S+ \S+\s+\S+ \S+)");
  static const Regex untimed(R"(^(\S.*?)\s+(ERROR OCCURRED|SKIPPED): '(.*?)'?$)");
  if (const auto verdict = untimed.Find(line)) {
    const bool skipped = (*verdict)[2] == "SKIPPED";
    return Json::Object({{"name", (*verdict)[1]},
                         {skipped ? "skipped" : "error_occurred", true},
                         {skipped ? "skip_message" : "error_message", AsDetail((*verdict)[3])}});
  }
  if (const auto fit = complexity.Find(line)) return Json::Object({{"name", (*fit)[1]}});
  const auto cells = timed.Find(line);
  if (!cells) return std::nullopt;
  return Json::Object({{"name", (*cells)[1]},
                       {"real_time", ParseNumber((*cells)[2])},
                       {"time_unit", (*cells)[3]},
                       {"cpu_time", ParseNumber((*cells)[4])},
                       {"iterations", (*cells)[5]}});
}

Json ReadCsvRow(const ToolCsvHeader& header, std::string_view line, const Source& source) {
  std::vector<std::string> cells = header.CellsOf(line, source);
  // A row with an error has no cells for the program's own counters.
  const std::size_t fixed =
      std::ranges::find(header.names(), "error_message") + 1 - header.names().begin();
  if (cells.size() < std::min(fixed, header.names().size()) ||
      cells.size() > header.names().size()) {
    throw source.Damaged("this row does not match its header");
  }
  Json row = Json::Object({});
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::string& name = header.names()[i];
    if (cells[i].empty() || name == "label") continue;
    if (name == "error_occurred") {
      row.Set(Lower(cells[i]) == "true" ? name : "skipped", true);
    } else if (name == "name" || name == "time_unit" || name == "error_message") {
      row.Set(name, cells[i]);
    } else {
      row.Set(i < fixed ? name : header.spellings()[i], ToolCsvHeader::NumberIn(cells[i]));
    }
  }
  if (!Has(row, "real_time")) return row;
  // A spreadsheet may fill the column with "false", which means a skip only where there is no time.
  row.Set("skipped", false);
  if (!Has(row, "time_unit") && !row["name"].AsText().ends_with("_RMS")) {
    throw source.Damaged("this row has no unit of time");
  }
  return row;
}

}  // namespace

bool ReadGoogleBenchmarkConsole(Source& source) {
  static const Regex header(R"((?m)^[ \t]*Benchmark[ \t]+Time[ \t]+CPU[ \t]+Iterations)");
  static const Regex part_of_row(
      R"(\s\s\d[\d.]* (?:ns|us|ms|s)(?:\s|$)|^\S+\s\s+\d[\d.]* ?[num]?$)");
  if (!source.Mentions("Iterations") || !header.Find(source.text())) return false;
  Runs runs(source);
  std::string_view header_line;
  while (auto line = source.NextLine()) {
    if (const std::size_t length = LengthOfTextBeforeRow(*line, header_line); length > 0) {
      source.Warn(
          {Quote(line->substr(0, length)) + " is taken as other output in front of this row",
           "write the results to a file with --benchmark_out"});
      line = Trim(line->substr(length));
    }
    if (header.Find(*line)) {
      header_line = *line;
      runs.ReadHeader(*line);
    } else if (const auto row = runs.has_header() ? ReadConsoleRow(*line) : std::nullopt) {
      runs.Add(*row);
    } else if (runs.has_header() && (part_of_row.Find(*line) || source.MayBeCutOff())) {
      source.LeaveOut("this row is cut off, or mixed with other text");
    } else {
      runs.ReadOtherLine(*line);
    }
  }
  runs.End();
  return true;
}

bool ReadGoogleBenchmarkCsv(Source& source) {
  static const Regex mention(R"((?im)time_unit[" ]*(?:[,;\t]|$))");
  if (!mention.Find(source.text())) return false;
  Runs runs(source);
  std::optional<ToolCsvHeader> header;
  while (const auto line = source.NextLine()) {
    if (auto next = ToolCsvHeader::Read(*line, {"name", "iterations", "real_time", "time_unit"})) {
      header = std::move(next);
      runs.End();
      runs.ReadHeader(*line);
    } else if (header && (header->IsRow(*line) || line->starts_with('"'))) {
      source.TryRow([&] { runs.Add(ReadCsvRow(*header, *line, source)); });
    } else {
      runs.ReadOtherLine(*line);
    }
  }
  runs.End();
  return header.has_value();
}

}  // namespace benchwatch
