// The text that nccl-tests and rccl-tests print.

#include <algorithm>
#include <set>

#include "core/import/formats.h"
#include "core/import/readers/nccl_run.h"

namespace benchwatch {
namespace {

constexpr std::size_t kMostColumns = 100;

bool IsTimeColumn(const std::string& name) { return name == "time" || name == "cputime"; }

bool IsTitle(std::string_view line) {
  return line.starts_with("# Collective test starting") || line.starts_with("# nThread");
}

bool IsColumnHeader(std::string_view line) {
  static const Regex header(R"(^# +size +count .*algbw)");
  return header.Find(line).has_value();
}

void WarnIfRow(std::string_view line, Source& source) {
  static const Regex row(R"(^\d+\s+\d+\s+[a-z]\w*\s.*\d\.\d+\s+\d+\.\d)");
  if (row.Find(line)) source.LeaveOut("this row has no header above it");
}

// The versions are printed by the test and by the library, before or within a run's header.
void ReadVersions(std::string_view line, Source& source) {
  static const Regex library(
      R"(^(NCCL|RCCL|HIP|ROCm) version *:? *([^\s+]+)(?:\+(cuda|hip)(\S+))?)");
  static const Regex tests(
      R"(^(?:# )?([nr]ccl)-tests:? [Vv]ersion (\S+)(?:.* [nr]ccl-library=(\d+))?)");
  if (const auto parts = library.Find(line)) {
    source.SetEnvironment(Lower((*parts)[1]), (*parts)[2]);
    if (!(*parts)[3].empty()) source.SetEnvironment(std::string((*parts)[3]), (*parts)[4]);
  } else if (const auto own = tests.Find(line)) {
    const std::string name((*own)[1]);
    source.SetEnvironment(name + "-tests", (*own)[2]);
    if (!(*own)[3].empty()) source.SetEnvironment(name, NcclVersion((*own)[3]));
  }
}

// The number after `name` in the line that begins "# nThread", or 0.
std::int64_t SettingIn(std::string_view line, std::string_view name) {
  const std::size_t at = line.find(name);
  if (at == std::string_view::npos) return 0;
  const std::vector<std::string> words = Words(line.substr(at + name.size()));
  return words.empty() ? 0 : ParseInteger(words.front()).value_or(0);
}

// One run of the program, from its header to its footer.
class RunText {
 public:
  explicit RunText(Source& source) : source_(source), run_(source) {}

  // Whether `line` is part of a header that this run has had already, and so begins the next.
  [[nodiscard]] bool IsEndedBy(std::string_view line) const {
    if (IsTitle(line)) return has_settings_ || has_table();
    return (has_footer_ || has_table()) && IsColumnHeader(line);
  }

  void Read(std::string_view line) {
    static const Regex error(R"(\S+: Test (?:\w+ failure|timeout).*)");
    static const Regex figures(R"(^\d+(?:\s+\d+(?:\s+[a-z]|$)|$)|\d\.\d+\s+\d+\.\d+\s+\d+\.\d)");
    if (line.starts_with('#')) return ReadComment(line);
    if (const auto message = error.Find(line)) {
      if (error_.empty()) error_ = message->front();
    } else if (figures.Find(line) && !has_footer_ && has_table()) {
      source_.TryRow([&] { ReadRow(line); });
    } else {
      WarnIfRow(line, source_);
    }
  }

  void End() {
    if (!has_footer_) run_.AddCrash(error_);
  }

 private:
  [[nodiscard]] bool has_table() const { return !columns_.empty(); }

  void ReadComment(std::string_view line) {
    static const Regex limit(R"(^# Avg bus bandwidth *: *(\S+) +(OK|FAILED))");
    if (line.starts_with("# Out of bounds values")) {
      has_footer_ = true;
      if (line.find("FAILED") != std::string_view::npos) {
        run_.MarkWrong("the run ended with " + Quote(line));
      }
    } else if (const auto check = limit.Find(line)) {
      run_.AddLimitCheck(ParseNumber((*check)[1]).value_or(0), (*check)[2] == "OK");
    } else if (line.find("algbw") != std::string_view::npos) {
      columns_ = Words(line.substr(1));
      if (columns_.size() > kMostColumns) throw source_.Damaged("this header has too many columns");
    } else if (line.find("in-place") != std::string_view::npos) {
      in_place_only_ = line.find("out-of-place") == std::string_view::npos;
    } else {
      ReadSetup(line, run_.setup());
    }
  }

  void ReadSetup(std::string_view line, NcclSetup& setup) {
    static const Regex rank(
        R"(^# +Rank +\d+ (?:Group +(\d+) )?.*?on +(\S+) +device +\d+ +\[[^\]]*\] +(.*)$)");
    if (const auto name = After(line, "# Collective test starting:")) {
      setup.collective = name->ends_with("_perf") ? name->substr(0, name->size() - 5) : *name;
    } else if (line.starts_with("# nThread")) {
      has_settings_ = true;
      setup.uses_graphs = SettingIn(line, " graph:") > 0;
      setup.is_unaligned = SettingIn(line, " unalign:") > 0;
      setup.aggregated_iterations = SettingIn(line, " agg iters:");
    } else if (line.starts_with("# Blocking Enabled")) {
      setup.is_blocking = true;
    } else if (const auto parts = rank.Find(line)) {
      if (setup.ranks++ == 0) setup.gpu = (*parts)[3];
      setup.hosts.emplace_back((*parts)[2]);
      groups_.emplace((*parts)[1]);
      setup.groups = groups_.size();
    }
  }

  // The cells of the row in `line`, which may follow the text of another program.
  [[nodiscard]] std::vector<std::string> CellsOf(std::string_view line) const {
    static const Regex start(R"((?:^|\s\s)\d+\s+\d+\s+[a-z]\w*\s)");
    const auto found = start.Find(line);
    if (!found) throw source_.Damaged("this row is cut off, or mixed with other text");
    line.remove_prefix(found->front().data() - line.data());
    std::vector<std::string> cells = Words(line);
    const std::size_t redop = std::ranges::find(columns_, "redop") - columns_.begin();
    if (redop < std::min(columns_.size(), cells.size()) && ParseNumber(cells[redop])) {
      cells.insert(cells.begin() + static_cast<std::ptrdiff_t>(redop), "none");
    }
    if (cells.size() + (columns_.back() == "timestamp" ? 1 : 0) < columns_.size()) {
      throw source_.Damaged("this row has fewer cells than its header");
    }
    if (cells.size() > columns_.size() + 1 && start.Find(line, found->front().size())) {
      throw source_.Damaged("this line holds parts of several rows");
    }
    return cells;
  }

  void ReadRow(std::string_view line) {
    static const Regex word(R"(^(?:-1|[\w/]+)$)");
    const std::vector<std::string> cells = CellsOf(line);
    TextMap params;
    std::size_t column = 0;
    for (; column < columns_.size() && !IsTimeColumn(columns_[column]); ++column) {
      if (column >= cells.size() || !word.Find(cells[column])) {
        throw source_.Damaged("this row is mixed with other text");
      }
      if (columns_[column] != "count") params[columns_[column]] = cells[column];
    }
    std::vector<NcclTiming> timings;
    for (; column < std::min(columns_.size(), cells.size()); ++column) {
      if (IsTimeColumn(columns_[column])) {
        timings.push_back({.params = params, .in_place = in_place_only_ || !timings.empty()});
      }
      ReadCell(columns_[column], cells[column], timings.back());
    }
    for (const NcclTiming& timing : timings) run_.Add(timing);
  }

  void ReadCell(const std::string& name, const std::string& cell, NcclTiming& timing) const {
    const auto number = ParseNumber(cell);
    if (IsTimeColumn(name)) {
      timing.is_cpu_time = name == "cputime";
      if (!cell.ends_with("nan") && cell != "inf") timing.microseconds = source_.Number(cell);
    } else if ((name == "algbw" || name == "busbw") && number) {
      timing.rates[name] = *number;
    } else if ((name == "error" || name == "#wrong") && cell.ends_with('*')) {
      timing.wrong = "the error " + cell + " is over the test's limit";  // As rccl-tests marks it.
    } else if (name == "error") {
      timing.largest_error = number;
    } else if (name == "#wrong") {
      timing.wrong = DescribeWrongElements(cell, source_);
    }
  }

  Source& source_;
  NcclRun run_;
  std::set<std::string> groups_;
  std::vector<std::string> columns_;
  bool in_place_only_ = false;
  bool has_settings_ = false;
  bool has_footer_ = false;
  std::string error_;  // The first that the program printed.
};

}  // namespace

bool ReadNcclTests(Source& source) {
  static const Regex header(R"((?m)^\s*# +size +count .*algbw)");
  if (!source.HasLine("# nThread") && !(source.Mentions("algbw") && header.Find(source.text()))) {
    return false;
  }
  std::optional<RunText> run;
  while (const auto line = source.NextLine()) {
    if (run && run->IsEndedBy(*line)) {
      run->End();
      run.reset();
    }
    if (!run && (IsTitle(*line) || IsColumnHeader(*line))) run.emplace(source);
    ReadVersions(*line, source);
    if (run) {
      run->Read(*line);
    } else {
      WarnIfRow(*line, source);
    }
  }
  if (run) run->End();
  return true;
}

}  // namespace benchwatch
