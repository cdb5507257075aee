#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/import/formats.h"
#include "core/import/parsing/tool_csv.h"

namespace benchwatch {
namespace {

// "MBytes/sec", "GiB/s" and "max_mbytes_per_sec" each name a unit.
std::string UnitIn(std::string_view header, const Source& source) {
  static const Regex rate(R"((?i)[\s_,(]([kmgt])(i?)(?:bi)?b(?:ytes)?(?:/s|_per_sec))");
  const auto parts = rate.Find(header);
  if (!parts) throw source.Damaged("the header names no rate");
  return fmt::format("{:c}{}B/s", std::toupper((*parts)[1][0]), Lower((*parts)[2]));
}

void ReadHeading(std::string_view line, Measurement& run) {
  static const Regex device(R"(^Using \S+ device:? (.*)$)");
  if (const auto name = After(line, "Implementation:")) run.key.params["implementation"] = *name;
  if (const auto name = After(line, "Precision:")) run.key.params["precision"] = *name;
  if (const auto size = After(line, "Array size:"))
    run.key.params["array"] = size->substr(0, size->find(" ("));
  if (const auto version = After(line, "Version:")) run.environment["babelstream"] = *version;
  if (const auto driver = After(line, "Driver:")) run.environment["driver"] = *driver;
  if (const auto gpu = device.Find(line)) run.environment["gpu"] = (*gpu)[1];
}

// One start of the program, which prints one table.
class Invocation {
 public:
  explicit Invocation(Source& source) : source_(source) {}

  void Read(std::string_view line) {
    static const Regex header(R"(^Function\s.*\sMin \(sec\))");
    static const Regex triad_only(R"(^Bandwidth \(\w+/s\): +(\S+))");
    if (line == "BabelStream" || line == "GPU-STREAM") {
      if (has_banner_ || has_table_) End();
      heading_ = {};
      has_banner_ = true;
    } else if (line.starts_with("Validation failed") || line.starts_with("FAILED validation")) {
      if (!has_table_ || next_verdict_.empty()) next_verdict_ = line;
    } else if (header.Find(line)) {
      BeginTable(line);
    } else if (auto csv = ToolCsvHeader::Read(line, {"function", "num_times", "sizeof"})) {
      BeginTable(line);
      csv_header_ = std::move(csv);
    } else if (const auto rate = triad_only.Find(line)) {
      BeginTable(line);
      source_.TryRow([&] { Add("Triad", source_.Number((*rate)[1]), heading_); });
    } else if (has_table_ && IsRow(line)) {
      source_.TryRow([&] { csv_header_ ? ReadCsvRow(line) : ReadTextRow(line); });
    } else {
      runs_five_kernels_ |= line.starts_with("Running kernels");
      ReadHeading(line, heading_);
    }
  }

  void End() {
    constexpr std::size_t kClassicKernels = 5;
    // The verdict goes to stderr, so in a merged log it may come after the table that it is about.
    if (!next_verdict_.empty()) verdict_ = std::exchange(next_verdict_, "");
    const std::size_t rows = has_table_ ? source_.results().size() - first_ : 0;
    if (rows > 0 && !verdict_.empty()) source_.MarkWrong(first_, verdict_);
    if (rows == 0 && (has_banner_ || has_table_)) {
      source_.AddExtra(
          {.key = {.benchmark = "babelstream", .params = heading_.key.params},
           .outcome = verdict_.empty() ? Outcome::kFailed : Outcome::kWrong,
           .detail = verdict_.empty() ? "the run printed no result" : AsDetail(verdict_),
           .environment = heading_.environment});
    } else if (rows < kClassicKernels && (rows > 1 || (rows == 1 && runs_five_kernels_))) {
      source_.WarnOfEarlyEnd("a table ends after " +
                             Count(static_cast<std::int64_t>(rows), "kernel") +
                             ", so the others are missing");
    }
    verdict_.clear();
    has_banner_ = has_table_ = runs_five_kernels_ = false;
    source_.BeginInvocation();
  }

 private:
  static bool IsRow(std::string_view line) {
    static const Regex row(
        R"((?:^|[,;\t])["]?(?:Copy|Mul|Add|Triad|Dot|Nstream)(?:[,;"\s]|$)|^\w+(?:\s+\d+\.\d+){4}$)");
    return row.Find(line).has_value();
  }

  // Output with --csv has no banner, so a second header also means a second run.
  void BeginTable(std::string_view header) {
    const std::string verdict = std::exchange(next_verdict_, "");
    if (has_table_) End();
    verdict_ = verdict;
    has_table_ = true;
    first_ = source_.results().size();
    heading_.unit = UnitIn(header, source_);
    csv_header_.reset();
  }

  void ReadTextRow(std::string_view line) {
    constexpr std::size_t kColumns = 5;
    const std::vector<std::string> cells = Words(line);
    if (cells.size() != kColumns) throw source_.Damaged("this row does not match its header");
    Add(cells[0], source_.Number(cells[1]), heading_);
  }

  void ReadCsvRow(std::string_view line) {
    TextMap cells = csv_header_->NamedCellsOf(line, source_);
    const auto number = [&](const std::string& name) {
      if (const auto value = ToolCsvHeader::NumberIn(cells[name])) return *value;
      throw source_.Damaged(Quote(cells[name]) + " is not a number");
    };
    // The name of the rate's column follows its unit.
    const auto rate = std::ranges::find_if(cells, [](const auto& cell) {
      return cell.first.starts_with("max_") && cell.first != "max_runtime";
    });
    if (rate == cells.end()) throw source_.Damaged("the header names no rate");
    Measurement run = heading_;
    run.key.params["precision"] = number("sizeof") == sizeof(float) ? "float" : "double";
    run.key.params["array"] =
        fmt::format("{:.1f} MB", number("n_elements") * number("sizeof") / 1e6);
    Add(cells["function"], number(rate->first), std::move(run));
  }

  void Add(const std::string& kernel, double rate, Measurement run) {
    run.key.benchmark = "babelstream/" + kernel;
    run.key.metric = "bandwidth";
    run.samples = {rate};
    if (!verdict_.empty()) {
      run.outcome = Outcome::kWrong;
      run.detail = verdict_;
    }
    source_.Add(std::move(run));
  }

  Source& source_;
  Measurement heading_;
  bool has_banner_ = false;
  bool has_table_ = false;
  bool runs_five_kernels_ = false;
  std::size_t first_ = 0;                    // The position of the table's first result.
  std::optional<ToolCsvHeader> csv_header_;  // Nothing if the table is text.
  std::string verdict_;                      // The failed validation of this table.
  std::string next_verdict_;                 // A failed validation that has no table yet.
};

}  // namespace

bool ReadBabelStream(Source& source) {
  static const Regex csv_mention("(?i)num_times");
  const bool has_banner = source.HasLine("BabelStream") && source.HasLine("Implementation:");
  if (!has_banner && !source.Mentions("Min (sec)") && !csv_mention.Find(source.text())) {
    return false;
  }
  const std::size_t before = source.results().size();
  Invocation invocation(source);
  while (const auto line = source.NextLine()) invocation.Read(*line);
  invocation.End();
  return source.results().size() > before;
}

}  // namespace benchwatch
