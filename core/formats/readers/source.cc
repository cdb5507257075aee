#include "core/formats/readers/source.h"

#include <algorithm>

namespace benchwatch {
namespace {

constexpr std::size_t kMostLines = 20'000'000;

// Results repeat their file's headings, so a small file could otherwise fill the memory.
constexpr std::size_t kMostGrowth = 256;
constexpr std::size_t kFreeBytes = 64U << 20U;

std::string Clean(std::string_view text) {
  static const Pattern terminal_code(R"(^\x1b(?:\[[0-?]{0,32}[@-~]|\(B))");
  std::string clean;
  clean.reserve(text.size() + 1);
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto code = text[at] == '\x1b' ? terminal_code.Find(text.substr(at)) : std::nullopt;
    if (code) {
      at += code->front().size() - 1;
    } else if (text[at] != '\r') {
      clean += text[at];
    } else if (text.substr(at, 2) != "\r\n") {
      clean += '\n';
    }
  }
  if (!clean.ends_with('\n')) clean += '\n';
  return clean;
}

// Columns copied from a web page are held apart by no-break spaces. Lines of JSON and CSV, known by
// their quotes and commas, keep theirs, which may be part of a name.
std::string WithPlainSpaces(std::string text) {
  constexpr std::string_view kNoBreak = "\u00a0";
  if (text.find(kNoBreak) == std::string::npos) return text;
  std::string plain;
  for (std::string_view line : Lines(text)) {
    const bool keeps = line.find_first_of("\",") != std::string_view::npos;
    for (std::size_t at = 0; !keeps && (at = line.find(kNoBreak)) != std::string_view::npos;) {
      plain.append(line.substr(0, at)).append(" ");
      line.remove_prefix(at + kNoBreak.size());
    }
    plain.append(line).append("\n");
  }
  return plain;
}

}  // namespace

Source::Source(std::string_view text, std::string name, const ReadingSettings& settings,
               std::size_t first_line)
    : text_(WithPlainSpaces(Clean(text))),
      name_(std::move(name)),
      settings_(settings),
      starts_{0},
      lines_before_(first_line - 1) {
  while (starts_.back() < text_.size()) {
    if (lines_before_ + starts_.size() > kMostLines) {
      throw InputError(name_, {"has over " + Count(kMostLines, "line"), "split it"});
    }
    starts_.push_back(text_.find('\n', starts_.back()) + 1);
  }
}

bool Source::Mentions(std::string_view words) const {
  return text_.find(words) != std::string::npos;
}

bool Source::HasLine(std::string_view words) const {
  for (std::size_t at = text_.find(words); at != std::string::npos;
       at = text_.find(words, text_.find('\n', at))) {
    if (text_.find_first_not_of(" \t", starts_[LineAt(at) - 1 - lines_before_]) == at) return true;
  }
  return false;
}

std::string Source::DefaultBenchmark() const {
  if (!settings_.benchmark.empty()) return settings_.benchmark;
  const std::string file = name_.substr(name_.rfind('/') + 1);
  return file.substr(0, file.rfind('.'));
}

std::optional<std::string_view> Source::NextLine() {
  line_ = std::max(line_, lines_before_);
  while (line_ - lines_before_ + 1 < starts_.size()) {
    const std::size_t start = starts_[line_++ - lines_before_];
    const std::string_view line =
        Trim(text().substr(start, starts_[line_ - lines_before_] - start));
    if (!line.empty()) return line;
  }
  return std::nullopt;
}

std::size_t Source::LineAt(std::size_t offset) const {
  return std::upper_bound(starts_.begin(), starts_.end(), offset) - starts_.begin() + lines_before_;
}

std::string Source::Place() const { return name_ + ":" + std::to_string(line_); }

InputError Source::Mistake(Problem problem) const { return {Place(), std::move(problem)}; }

InputError Source::Damaged(std::string cause) const {
  return Mistake({std::move(cause), "use the output whole, as the program wrote it"});
}

void Source::Warn(Problem problem) const { settings_.warn(Error(Place(), std::move(problem))); }

double Source::Number(std::string_view text) const {
  if (const auto number = ParseNumber(Trim(text))) return *number;
  throw Damaged(Quote(text) + " is not a number");
}

Measurement& Source::Add(Measurement measurement) {
  result_bytes_ += ApproximateBytes(measurement);
  if (result_bytes_ > kFreeBytes + kMostGrowth * text_.size()) {
    throw Mistake({"the results are over " + Count(kMostGrowth, "time") + " the size of the file",
                   "shorten the names that they share"});
  }
  results_.push_back({std::move(measurement), Place()});
  return results_.back().measurement;
}

std::vector<std::string> Words(std::string_view line) { return Split(line, " \t"); }

std::vector<std::string> Cells(std::string_view line, char separator) {
  std::vector<std::string> cells;
  for (std::size_t start = 0; start <= line.size();) {
    const std::size_t end = std::min(line.find(separator, start), line.size());
    cells.emplace_back(Trim(line.substr(start, end - start)));
    start = end + 1;
  }
  return cells;
}

std::optional<std::string> After(std::string_view line, std::string_view start) {
  if (!line.starts_with(start)) return std::nullopt;
  return std::string(Trim(line.substr(start.size())));
}

void SetIfKnown(TextMap& map, const std::string& name, std::string_view value) {
  if (!value.empty()) map[name] = value;
}

}  // namespace benchwatch
