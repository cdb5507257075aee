#include "core/report/fabric_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>
#include <vector>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/base/units.h"
#include "core/model/wording/series_names.h"
#include "core/report/table.h"

namespace benchwatch {
namespace {

constexpr std::size_t kLongestLineName = 32;
constexpr std::size_t kListedNics = 30;

using TextGrid = std::vector<std::vector<std::string>>;

const char* SignOf(LinkState state) {
  constexpr std::array kSigns{".", "~", "!", "X", "W"};
  const auto position = static_cast<std::size_t>(state) - 1;
  return position < kSigns.size() ? kSigns.at(position) : "?";
}

TextGrid GridOf(const LinkMatrix& matrix, bool with_figures) {
  const std::size_t size = matrix.lines.size();
  TextGrid grid(size, std::vector<std::string>(size, with_figures ? "-" : " "));
  for (const MatrixCell& cell : matrix.cells) {
    std::string text = SignOf(cell.state);
    if (with_figures) {
      if (cell.state == LinkState::kGood) text.clear();
      text += cell.value ? FormatValue(*cell.value) : "";
    }
    grid.at(cell.row).at(cell.column) = text;
  }
  return grid;
}

std::string NameOfLine(const LinkMatrix& matrix, std::size_t line) {
  return fmt::format("{:>{}} {}", line + 1, matrix.lines.size() > 9 ? 2 : 1,
                     Shortened(Printable(matrix.lines[line].name), kLongestLineName));
}

// The columns have the rows' numbers, since names would make them too wide.
std::string WithFigures(const LinkMatrix& matrix) {
  std::vector<Table::Column> columns{{"from \\ to"}};
  TextGrid grid = GridOf(matrix, /*with_figures=*/true);
  for (std::size_t line = 0; line < grid.size(); ++line)
    columns.push_back({std::to_string(line + 1), true});
  Table table(columns);
  for (std::size_t line = 0; line < grid.size(); ++line) {
    grid[line].insert(grid[line].begin(), NameOfLine(matrix, line));
    table.AddRow(grid[line]);
  }
  return table.Render();
}

std::string WithSigns(const LinkMatrix& matrix) {
  const TextGrid grid = GridOf(matrix, /*with_figures=*/false);
  std::string ruler;
  for (std::size_t line = 0; line < grid.size(); line += 10)
    ruler += fmt::format("{:<10}", line + 1);
  Table table({{"from \\ to"}, {ruler}});
  for (std::size_t line = 0; line < grid.size(); ++line) {
    table.AddRow({NameOfLine(matrix, line), Join(grid[line], "")});
  }
  return table.Render();
}

std::string RenderLinkMatrix(const LinkMatrix& matrix, int columns) {
  std::string grid = WithFigures(matrix);
  const bool fits = std::cmp_less_equal(Width(Lines(grid).front()), columns);
  if (!fits) grid = WithSigns(matrix);
  std::set<LinkState> states;
  for (const MatrixCell& cell : matrix.cells) states.insert(cell.state);
  if (fits) states.erase(LinkState::kGood);
  std::vector<std::string> legend;
  legend.reserve(states.size());
  for (const LinkState state : states) {
    legend.push_back(fmt::format(
        "{} {}", SignOf(state),
        state == LinkState::kCleared ? "was bad, both ends good since" : ToString(state)));
  }
  return fmt::format("{}{}\n{}{}\n", Printable(matrix.title),
                     fits ? ", in " + Printable(matrix.unit) : "", grid,
                     legend.empty() ? "" : Join(legend, "   ") + "\n");
}

std::string RenderNics(const FabricView& view) {
  Table table({{"HOST"}, {"NIC"}, {"GROUP"}, {"STATE"}, {"PARTNER"}, {"LAST TEST"}, {"AGO", true}});
  const std::size_t listed = std::min(view.nics.size(), kListedNics);
  for (std::size_t row = 0; row < listed; ++row) {
    const NicRow& nic = view.nics[row];
    table.AddRow({nic.host, ShortDevice(nic.device), nic.group, nic.state, nic.partner, nic.figures,
                  nic.time ? FormatRoughly(std::max(Duration(), view.time - *nic.time)) : ""});
    const bool is_repeated =
        nic.state != "faulty" && row + 1 < listed && view.nics[row + 1].problem == nic.problem;
    if (!nic.problem.empty() && !is_repeated) table.AddNote(nic.problem);
  }
  const std::int64_t more = view.troubled_nics - static_cast<std::int64_t>(listed);
  return table.Render() + (more > 0 ? fmt::format("and {} more\n", more) : "");
}

}  // namespace

std::string RenderFabric(const FabricView& view, int columns) {
  std::string text;
  for (const auto* matrices : {&view.gpu_links, &view.pairs}) {
    for (const LinkMatrix& matrix : *matrices) text += RenderLinkMatrix(matrix, columns);
  }
  if (!view.nics.empty()) return text + RenderNics(view);
  if (!view.pairs.empty()) {
    return text + fmt::format("No NIC of {} is slow or failing.\n", Count(view.hosts, "machine"));
  }
  return text +
         (view.has_offer || view.hosts > 0
              ? "No test with a partner has ended yet; `benchwatch status` says why jobs wait.\n"
              : "No machine has been paired. Two agents need the same job that takes a partner;\n"
                "see the guide \"Testing the fabric\".\n");
}

}  // namespace benchwatch
