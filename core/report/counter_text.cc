#include "core/report/counter_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/model/commits/commit_range.h"
#include "core/report/table.h"

namespace benchwatch {
namespace {

constexpr std::size_t kMostCounterRows = 6;
constexpr std::size_t kWidestCommit = 3;

struct CounterPoint {
  const RunSummary* run;
  double value;
};
using CounterPoints = std::vector<CounterPoint>;

// Runs in a row with one commit and one value make one point.
std::map<std::string, CounterPoints> PointsByCounter(const std::vector<RunSummary>& runs) {
  std::map<std::string, CounterPoints> counters;
  for (const RunSummary& run : runs) {
    if (run.outcome != Outcome::kOk || run.excluded || run.placement == Placement::kSetAside)
      continue;
    for (const auto& [name, value] : run.counters) {
      CounterPoints& points = counters[name];
      const bool is_repeat = !points.empty() && !run.commit.empty() &&
                             points.back().run->commit == run.commit &&
                             points.back().value == value;
      if (!is_repeat) points.push_back({&run, value});
    }
  }
  return counters;
}

// The values that get a row, the highest first: all of them, or some from across their range.
std::vector<double> RowValues(const CounterPoints& points) {
  std::set<double> distinct;
  for (const CounterPoint& point : points) distinct.insert(point.value);
  std::vector<double> all(distinct.rbegin(), distinct.rend());
  if (all.size() <= kMostCounterRows) return all;
  std::vector<double> some;
  some.reserve(kMostCounterRows);
  for (std::size_t row = 0; row < kMostCounterRows; ++row)
    some.push_back(all[row * (all.size() - 1) / (kMostCounterRows - 1)]);
  return some;
}

std::string NameOfPoint(const CounterPoint& point) {
  const RunSummary& run = *point.run;
  return run.commit.empty() ? FormatSeconds(run.place.time) : Printable(ShortCommit(run.commit));
}

std::string CounterChart(const std::string& name, const CounterPoints& points, int columns) {
  const std::vector<double> values = RowValues(points);
  std::size_t margin = 0;
  for (const double value : values) margin = std::max(margin, fmt::formatted_size("{}", value));
  const auto room = static_cast<std::size_t>(std::max(10, columns - static_cast<int>(margin) - 2));
  const std::size_t width = std::min(
      room, points.size() * std::clamp<std::size_t>(room / points.size(), 1, kWidestCommit));
  std::vector<std::vector<std::string>> grid(values.size(), std::vector<std::string>(width, " "));
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto nearest = std::ranges::min_element(
        values, {}, [&](double value) { return std::abs(value - points[i].value); });
    grid[nearest - values.begin()][i * width / points.size()] = "●";
  }
  const bool has_commits = !points.back().run->commit.empty();
  std::string text = fmt::format("\n{} by {}\n", Printable(name), has_commits ? "commit" : "run");
  for (std::size_t row = 0; row < values.size(); ++row) {
    std::string line = fmt::format("{:>{}} ┤{}", values[row], margin, Join(grid[row], ""));
    text += line.erase(line.find_last_not_of(' ') + 1) + "\n";
  }
  const std::string indent(margin + 1, ' ');
  return text + fmt::format("{}└{}\n{}{} to {}\n", indent,
                            Join(std::vector<std::string>(width, "─"), ""), indent,
                            NameOfPoint(points.front()), NameOfPoint(points.back()));
}

std::string CounterChangeTable(const SeriesHistory& history) {
  if (history.counter_changes.empty()) return "";
  Table table({{"CHANGED (UTC)"}, {"COUNTER"}, {"FROM", true}, {"TO", true}, {"COMMIT"}});
  for (const auto& [place, name, before, after] : history.counter_changes) {
    const auto found = std::ranges::find(history.runs, place, &RunSummary::place);
    const RunSummary run = found == history.runs.end() ? RunSummary() : *found;
    table.AddRow({FormatSeconds(run.measured.value_or(place.time)), name, fmt::format("{}", before),
                  fmt::format("{}", after), DescribeCommit(run.commit, run.commit_facts)});
  }
  return "\n" + table.Render();
}

}  // namespace

std::string RenderCounters(const SeriesHistory& history, int columns) {
  std::string text;
  std::vector<std::string> steady;
  for (const auto& [name, points] : PointsByCounter(history.runs)) {
    if (RowValues(points).size() > 1) {
      text += CounterChart(name, points, columns);
    } else {
      steady.push_back(fmt::format("{} {}", Printable(name), points.front().value));
    }
  }
  text += CounterChangeTable(history);
  return steady.empty() ? text
                        : text + "\nCounters that did not change: " + Join(steady, ", ") + "\n";
}

}  // namespace benchwatch
