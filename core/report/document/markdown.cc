#include <fmt/core.h>

#include <algorithm>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/report/document/document.h"
#include "core/report/markdown_text.h"
#include "core/report/plot.h"

namespace benchwatch {
namespace {

constexpr int kMarkdownPlotColumns = 90;

// At the start of a line, these characters would begin a quote or a list.
std::string MarkdownLine(const std::string& text) {
  const std::string line = MarkdownText(Trim(text));
  return (line.find_first_of(">-+") == 0 ? "\\" : "") + line;
}

// Unlike a fenced code block, an indented one cannot be ended by what is in it.
std::string Indented(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += "    " + Printable(line) + "\n";
  return text;
}

std::string InMarkdown(const Document::Subheading& heading) {
  return "### " + MarkdownText(heading.text) + "\n";
}

std::string InMarkdown(const Document::Paragraph& paragraph) {
  return MarkdownLine(paragraph.text) + "\n";
}

std::string InMarkdown(const Document::List& list) {
  std::string text;
  for (const std::string& item : list.items) text += "- " + MarkdownLine(item) + "\n";
  return text;
}

std::string InMarkdown(const Document::Commands& commands) { return Indented(commands.lines); }

std::string InMarkdown(const Document::Facts& facts) {
  std::string text;
  for (const auto& [name, value] : facts.facts) {
    if (!value.empty()) text += fmt::format("- {}: {}\n", MarkdownLine(name), MarkdownText(value));
  }
  return text;
}

std::string InMarkdown(const Document::Grid& whole) {
  const Document::Grid grid = WithoutEmptyColumns(whole);
  if (grid.columns.empty()) return "";
  const auto row = [](const std::vector<std::string>& cells) {
    return "| " + Join(Collect(cells, MarkdownText), " | ") + " |\n";
  };
  std::string text = row(Collect(grid.columns, &Document::Grid::Column::title)) + "|";
  for (const auto& column : grid.columns) text += column.is_figure ? " ---: |" : " --- |";
  text += "\n";
  for (const std::vector<std::string>& cells : grid.rows) text += row(cells);
  return text;
}

std::string InMarkdown(const Document::PeerPlot& plot) {
  constexpr std::string_view kLineName = "baseline";
  SeriesHistory history = plot.history;
  history.standing.baseline = plot.peer_median;
  std::string text = Plot(history, kMarkdownPlotColumns);
  if (const std::size_t at = text.rfind(kLineName); at != std::string::npos) {
    text.replace(at, kLineName.size(), "peer median");
  }
  return Indented(Split(text, "\n"));
}

}  // namespace

Document::Grid WithoutEmptyColumns(Document::Grid grid) {
  for (auto& row : grid.rows) row.resize(grid.columns.size());
  for (std::ptrdiff_t column = std::ssize(grid.columns); column-- > 0;) {
    const auto is_empty = [column](const auto& row) { return row.begin()[column].empty(); };
    if (!std::ranges::all_of(grid.rows, is_empty)) continue;
    grid.columns.erase(grid.columns.begin() + column);
    for (auto& row : grid.rows) row.erase(row.begin() + column);
  }
  return grid;
}

std::string RenderMarkdown(const Document& document) {
  std::vector<std::string> parts{"# " + MarkdownText(document.title) + "\n",
                                 InMarkdown(Document::Paragraph{document.subtitle}),
                                 InMarkdown(Document::List{document.summary})};
  for (const Document::Section& section : document.sections) {
    parts.push_back("## " + MarkdownText(section.heading) + "\n");
    for (const Document::Block& block : section.blocks) {
      parts.push_back(std::visit([](const auto& one) { return InMarkdown(one); }, block));
    }
  }
  std::erase(parts, "");
  return Join(parts, "\n");
}

}  // namespace benchwatch
