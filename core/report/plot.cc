#include "core/report/plot.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/base/units.h"
#include "core/model/commits/commit_range.h"

namespace benchwatch {
namespace {

constexpr int kRows = 11;
constexpr int kWidestStep = 3;
constexpr const char* kRun = "●";
constexpr const char* kExtraRun = "○";
constexpr const char* kBaseline = "┄";
constexpr const char* kAxis = "─";
constexpr const char* kWorse = "W";
constexpr const char* kBetter = "B";
constexpr const char* kNotOk = "x";

// The values that the rows stand for.
class Scale {
 public:
  explicit Scale(const std::vector<double>& values)
      : low_(std::ranges::min(values)), high_(std::ranges::max(values)) {
    // A range of at least 1% keeps a steady series from looking wild.
    const double middle = (low_ + high_) / 2;
    const double least = middle == 0 ? 1 : std::abs(middle) / 100;
    if (high_ - low_ < least) {
      low_ = middle - least / 2;
      high_ = middle + least / 2;
    }
  }

  [[nodiscard]] int RowOf(double value) const {
    const double fraction = high_ > low_ ? (high_ - value) / (high_ - low_) : 0;
    return static_cast<int>(std::lround(fraction * (kRows - 1)));
  }

  [[nodiscard]] std::string LabelOf(int row) const {
    if (row % (kRows / 2) != 0) return "";
    return FormatValue(std::lerp(high_, low_, static_cast<double>(row) / (kRows - 1)));
  }

 private:
  double low_;
  double high_;
};

bool IsPlotted(const RunSummary& run) {
  return run.outcome == Outcome::kOk && !run.excluded && run.placement != Placement::kSetAside;
}

// What the axis runs from and to.
std::string Extent(const RunSummary& first, const RunSummary& last) {
  if (first.commit_facts && last.commit_facts) {
    return Printable(
        fmt::format("commits {} to {}", ShortCommit(first.commit), ShortCommit(last.commit)));
  }
  return fmt::format("{} to {} UTC", FormatSeconds(first.place.time),
                     FormatSeconds(last.place.time));
}

std::string Legend(const SeriesHistory& history, const std::vector<std::string>& axis) {
  std::vector<std::string> entries{fmt::format("{} median of a run", kRun)};
  if (std::ranges::any_of(history.runs, &RunSummary::confirmation))
    entries.push_back(fmt::format("{} extra run", kExtraRun));
  if (history.standing.baseline) entries.push_back(fmt::format("{} baseline", kBaseline));
  for (const auto& [mark, meaning] :
       {std::pair{kWorse, "got worse"}, {kBetter, "got better"}, {kNotOk, "not counted"}}) {
    if (std::ranges::count(axis, mark) > 0) entries.push_back(fmt::format("{} {}", mark, meaning));
  }
  return Join(entries, "  ");
}

}  // namespace

std::string Plot(const SeriesHistory& history, int columns) {
  const std::vector<RunSummary>& runs = history.runs;
  std::vector<double> values;
  for (const RunSummary& run : runs) {
    if (IsPlotted(run)) values.push_back(run.samples.median);
  }
  if (values.empty()) return "";
  const auto& baseline = history.standing.baseline;
  if (baseline) values.push_back(*baseline);
  const Scale scale(values);

  std::size_t margin = 0;
  for (int row = 0; row < kRows; ++row) margin = std::max(margin, scale.LabelOf(row).size());
  const auto room = static_cast<std::size_t>(std::max(10, columns - static_cast<int>(margin) - 2));
  const std::size_t step = std::clamp<std::size_t>(room / runs.size(), 1, kWidestStep);
  const std::size_t width = std::min(room, runs.size() * step);

  std::vector<std::vector<std::string>> grid(kRows, std::vector<std::string>(width, " "));
  if (baseline) std::ranges::fill(grid[scale.RowOf(*baseline)], kBaseline);
  std::vector<std::string> axis(width, kAxis);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const std::size_t column = i * width / runs.size();
    const auto change = std::ranges::find(history.changes, runs[i].place, &Change::first_after);
    if (change != history.changes.end()) axis[column] = change->regression ? kWorse : kBetter;
    if (IsPlotted(runs[i])) {
      grid[scale.RowOf(runs[i].samples.median)][column] = runs[i].confirmation ? kExtraRun : kRun;
    } else if (axis[column] == kAxis) {
      axis[column] = kNotOk;
    }
  }

  std::string text;
  for (int row = 0; row < kRows; ++row) {
    const std::string label = scale.LabelOf(row);
    std::string line =
        fmt::format("{:>{}} {}{}", label, margin, label.empty() ? "│" : "┤", Join(grid[row], ""));
    text += line.erase(line.find_last_not_of(' ') + 1) + "\n";
  }
  const std::string indent(margin + 1, ' ');
  text += fmt::format("{}└{}\n", indent, Join(axis, ""));
  text += indent + Extent(runs.front(), runs.back()) + "\n";
  return text + indent + Legend(history, axis) + "\n";
}

}  // namespace benchwatch
