#include "core/report/run_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/analysis/statistics.h"
#include "core/base/csv.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/host.h"
#include "core/model/wording/series_names.h"
#include "core/report/table.h"

namespace benchwatch {
namespace {

// One result, and what the user called it, if that is not its label.
struct Entry {
  const Measurement& result;
  std::string line;
  const Cell* cell;
  std::vector<std::string> remarks;
  std::size_t step;

  [[nodiscard]] std::string Name() const { return line.empty() ? Label(result.key) : line; }
};

void AddRow(const Entry& entry, const Step& step, bool numbered, const RunStyle& style,
            Table& table) {
  const Measurement& result = entry.result;
  for (const std::string& remark : entry.remarks) table.AddHeading(remark);
  std::vector<std::string> row{numbered ? std::to_string(entry.step + 1) : "",
                               ShortDevice(result.key.device), entry.Name(),
                               std::string(ToString(result.outcome))};
  if (result.outcome == Outcome::kOk) {
    const double median = Median(result.samples);
    row.insert(row.end(),
               {FormatQuantity(median, result.unit),
                median == 0 ? "" : FormatPercent(100 * ScaledMad(result.samples) / median),
                std::to_string(result.samples.size()), step.note ? step.note(result, median) : ""});
  }
  table.AddRow(row);
  if (!result.detail.empty()) table.AddNote(result.detail);
  for (std::size_t i = 0; style.show_iterations && i < result.samples.size(); ++i) {
    table.AddRow({"", "", fmt::format("  iteration {}", i + 1), "",
                  FormatQuantity(result.samples[i], result.unit)});
  }
}

void AddOnce(const std::string& name, std::vector<std::string>& names) {
  if (std::ranges::count(names, name) == 0) names.push_back(name);
}

// "GPU 2" comes before "GPU 10".
void SortNaturally(std::vector<std::string>& names) {
  std::ranges::sort(names, {}, [](const std::string& name) {
    return std::tuple(name.substr(0, name.find_first_of("0123456789")), name.size(), name);
  });
}

std::string Matrix(const std::string& title, const std::vector<Entry>& entries,
                   const RunStyle& style) {
  std::vector<std::string> rows;
  std::vector<std::string> columns;
  std::map<std::pair<std::string, std::string>, std::string> figures;
  std::string unit;
  for (const auto& [result, line, cell, remarks, step] : entries) {
    if (cell == nullptr || cell->matrix != title) continue;
    AddOnce(cell->row, rows);
    AddOnce(cell->column, columns);
    unit = result.unit;
    figures[{cell->row, cell->column}] = result.outcome == Outcome::kOk
                                             ? FormatValue(Median(result.samples))
                                             : ToString(result.outcome);
  }
  SortNaturally(rows);
  SortNaturally(columns);
  std::vector<Table::Column> heads{{unit}};
  for (const std::string& column : columns) heads.push_back({"to " + column, true});
  Table table(heads);
  for (const std::string& row : rows) {
    std::vector<std::string> cells{row};
    for (const std::string& column : columns)
      cells.push_back(figures.try_emplace({row, column}, "-").first->second);
    table.AddRow(cells);
  }
  return title + "\n" + table.Render(style.show_borders);
}

std::string Csv(const std::vector<Entry>& entries, const RunStyle& style) {
  std::string text =
      CsvLine({"test", "device", "benchmark", "outcome", "iteration", "value", "unit", "detail"});
  for (const Entry& entry : entries) {
    const Measurement& result = entry.result;
    const auto add = [&](const std::string& iteration, const std::string& value) {
      text += CsvLine({std::to_string(entry.step + 1), result.key.device, Printable(entry.Name()),
                       std::string(ToString(result.outcome)), iteration, value, result.unit,
                       Printable(result.detail)});
    };
    add("median", result.samples.empty() ? "" : fmt::format("{}", Median(result.samples)));
    for (std::size_t i = 0; style.show_iterations && i < result.samples.size(); ++i) {
      add(std::to_string(i + 1), fmt::format("{}", result.samples[i]));
    }
  }
  return text;
}

std::vector<Entry> PairWithSteps(const std::vector<Step>& steps,
                                 const std::vector<Measurement>& results) {
  std::vector<Entry> entries;
  for (std::size_t number = 0; number < steps.size(); ++number) {
    const Step& step = steps[number];
    for (std::size_t i = 0; i < step.results.size() && entries.size() < results.size(); ++i) {
      entries.push_back(
          {results[entries.size()],
           i < step.lines.size() ? step.lines[i] : (step.lines.empty() ? "" : "total"),
           i < step.cells.size() ? &step.cells[i] : nullptr,
           i == 0 ? step.remarks : std::vector<std::string>(), number});
    }
  }
  return entries;
}

}  // namespace

std::string RenderRun(const std::vector<Device>& devices, const std::vector<Step>& steps,
                      const std::vector<Measurement>& results, const RunStyle& style) {
  const std::vector<Entry> entries = PairWithSteps(steps, results);
  if (style.csv) return Csv(entries, style);

  std::vector<std::string> parts(1);
  for (const Device& device : devices) {
    const bool measured = std::ranges::any_of(results, [&device](const Measurement& result) {
      return result.key.device.find(device.id) != std::string::npos;
    });
    if (!measured || !device.usable()) continue;
    parts.front() += (device.is_gpu() ? fmt::format("GPU {} is ", device.index) : "") +
                     Printable(DescribeDevice(device)) + "\n";
  }

  std::vector<std::string> matrices;
  Table table({{"TEST", true},
               {"DEVICE"},
               {"BENCHMARK"},
               {"OUTCOME"},
               {"MEDIAN", true},
               {"SPREAD", true},
               {"SAMPLES", true},
               {"", true}});
  const bool numbered =
      std::ranges::any_of(steps, [](const Step& step) { return step.lines.size() > 1; });
  bool has_rows = false;
  for (const Entry& entry : entries) {
    if (entry.cell != nullptr) AddOnce(entry.cell->matrix, matrices);
    // When several tests fill matrices, their totals get no rows.
    const bool in_matrix =
        entry.cell != nullptr || (!steps[entry.step].cells.empty() && steps.size() > 1);
    if (in_matrix && entry.result.outcome == Outcome::kOk && !style.show_iterations) continue;
    AddRow(entry, steps[entry.step], numbered, style, table);
    has_rows = true;
  }
  for (const std::string& title : matrices) parts.push_back(Matrix(title, entries, style));
  if (has_rows) parts.push_back(table.Render(style.show_borders));
  std::erase(parts, "");
  return Join(parts, "\n");
}

std::string RenderDryRun(const std::vector<Step>& steps) {
  std::string text;
  for (const Step& step : steps) {
    for (const std::string& remark : step.remarks) text += "## " + Printable(remark) + "\n";
    text += fmt::format("Test {}\n", &step - steps.data() + 1);
    for (const std::string& line : step.lines) text += "  " + line + "\n";
    for (std::size_t i = 0; step.lines.empty() && i < step.results.size(); ++i) {
      const SeriesKey& key = step.results[i].key;
      text += Printable(fmt::format("  {}{}{}", Label(key), key.device.empty() ? "" : " on ",
                                    ShortDevice(key.device))) +
              "\n";
    }
  }
  return text;
}

}  // namespace benchwatch
