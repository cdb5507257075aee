// nccl-tests and rccl-tests.

#include <algorithm>
#include <map>

#include "core/formats/readers/formats.h"

namespace benchwatch {
namespace {

constexpr std::size_t kMostColumns = 100;

bool IsTimeColumn(const std::string& name) { return name == "time" || name == "cputime"; }

// Older releases do not say which collective they ran.
std::string GuessCollective(const Source& source) {
  static const Pattern collective(
      "(all|reduce)[-_]?(reduce|gather|scatter)|alltoallv?|broadcast|sendrecv|hypercube|reduce|"
      "gather|scatter");
  std::string name = source.DefaultBenchmark();
  if (!source.settings().benchmark.empty()) return name;
  const std::string lower = Lower(name);
  if (const auto found = collective.Find(lower)) {
    return (*found)[1].empty() ? std::string((*found)[0])
                               : std::string((*found)[1]).append("_").append((*found)[2]);
  }
  source.Warn({"the output does not name its collective, so it is named after the file",
               "name it, as in --benchmark all_reduce"});
  return name;
}

// One run of the program, from its header to its footer.
class Run {
 public:
  explicit Run(Source& source) : source_(source), first_(source.results().size()) {}

  [[nodiscard]] bool has_table() const { return !columns_.empty(); }

  void ReadComment(std::string_view line) {
    static const Pattern rank(R"(^# +Rank +\d+ .*?on +(\S+) +device +\d+ +\[[^\]]*\] +(.*)$)");
    if (const auto name = After(line, "# Collective test starting:")) {
      collective_ = name->ends_with("_perf") ? name->substr(0, name->size() - 5) : *name;
    } else if (const auto parts = rank.Find(line)) {
      if (ranks_++ > 0) return;
      common_.key.host = (*parts)[1];
      common_.environment["gpu"] = (*parts)[2];
    } else if (line.find("algbw") != std::string_view::npos) {
      columns_ = Words(line.substr(1));
      if (columns_.size() > kMostColumns) throw source_.Damaged("this header has too many columns");
    } else if (line.find("in-place") != std::string_view::npos) {
      in_place_only_ = line.find("out-of-place") == std::string_view::npos;
    }
  }

  void ReadRow(std::vector<std::string> cells) {
    const auto redop = static_cast<std::size_t>(
        std::find(columns_.begin(), columns_.end(), "redop") - columns_.begin());
    if (redop < std::min(columns_.size(), cells.size()) && ParseNumber(cells[redop])) {
      cells.insert(cells.begin() + static_cast<std::ptrdiff_t>(redop), "none");
    }
    if (cells.size() + (columns_.back() == "timestamp" ? 1 : 0) < columns_.size()) {
      if (!cut_row_) cut_row_ = source_.Damaged("this row has fewer cells than its header");
      return;
    }
    Measurement run = Named();
    if (ranks_ > 0) run.key.params["ranks"] = std::to_string(ranks_);
    std::size_t column = 0;
    for (; column < columns_.size() && !IsTimeColumn(columns_[column]); ++column) {
      // Newer releases print these two for a collective that has neither.
      if (columns_[column] == "count" || cells[column] == "none" || cells[column] == "-1") continue;
      run.key.params[columns_[column]] = cells[column];
    }
    for (bool in_place = in_place_only_; column < columns_.size(); in_place = true) {
      run.key.params["place"] = in_place ? "in" : "out";
      column = ReadGroup(run, cells, column);
    }
  }

  void ReadFooter(std::string_view line) {
    if (cut_row_) throw InputError(*cut_row_);
    if (line.find("FAILED") == std::string_view::npos || found_wrong_) return;
    for (std::size_t i = first_; i < source_.results().size(); ++i) {
      Measurement& run = source_.results()[i].measurement;
      run.outcome = Outcome::kWrong;
      run.detail = "the run ended with " + Quote(line);
    }
  }

  void ReportDeath() {
    Measurement& run = source_.Add(Named());
    run.outcome = Outcome::kFailed;
    run.detail = "the output has no footer, so the run died";
  }

 private:
  Measurement Named() {
    if (collective_.empty()) collective_ = GuessCollective(source_);
    common_.key.benchmark = collective_;
    return common_;
  }

  // Reads from the time at `column` to the next one, and returns where that is.
  std::size_t ReadGroup(Measurement run, const std::vector<std::string>& cells,
                        std::size_t column) {
    run.key.metric = columns_[column] == "time" ? "time" : "cpu time";
    run.samples = {source_.Number(cells[column])};
    for (++column; column < columns_.size() && !IsTimeColumn(columns_[column]); ++column) {
      const std::string& name = columns_[column];
      const auto number = column < cells.size() ? ParseNumber(cells[column]) : std::nullopt;
      if (!number) continue;
      if (name == "algbw" || name == "busbw") run.telemetry[name] = *number;
      if (name == "error") run.verification["largest_error"] = *number;
      if (name == "#wrong" && *number > 0) {
        run.outcome = Outcome::kWrong;
        run.detail = cells[column] + " elements were wrong";
        found_wrong_ = true;
      }
    }
    // Sizes too small for one element all print as 0.
    const auto [known, is_new] = positions_.try_emplace(run.key, source_.results().size());
    if (is_new || run.outcome != Outcome::kOk) {
      source_.Add(std::move(run));
    } else {
      source_.results()[known->second].measurement.samples.push_back(run.samples.front());
    }
    return column;
  }

  Source& source_;
  std::size_t first_;
  Measurement common_{.unit = "us"};
  std::string collective_;
  int ranks_ = 0;
  std::vector<std::string> columns_;
  bool in_place_only_ = false;
  bool found_wrong_ = false;
  std::optional<InputError> cut_row_;  // No mistake if the run died there.
  std::map<SeriesKey, std::size_t> positions_;
};

}  // namespace

bool ReadNcclTests(Source& source) {
  static const Pattern header(R"((?m)^\s*# +size +count .*algbw)");
  static const Pattern row(R"(^\d+\s+\d+\s+[a-z])");
  if (!source.HasLine("# nThread") && !(source.Mentions("algbw") && header.Find(source.text())))
    return false;
  std::optional<Run> run;
  while (const auto line = source.NextLine()) {
    const bool begins =
        line->starts_with("# nThread") || line->starts_with("# Collective test starting");
    if (begins && run && run->has_table()) {
      run->ReportDeath();
      run.reset();
    }
    if (!run && (begins || header.Find(*line))) run.emplace(source);
    if (!run) continue;
    if (line->starts_with("# Out of bounds values")) {
      run->ReadFooter(*line);
      run.reset();
    } else if (line->starts_with('#')) {
      run->ReadComment(*line);
    } else if (row.Find(*line)) {
      if (!run->has_table()) throw source.Damaged("this row has no header above it");
      run->ReadRow(Words(*line));
    }
  }
  if (run) run->ReportDeath();
  return true;
}

}  // namespace benchwatch
