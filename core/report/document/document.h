#pragma once

// A report as plain text in sections, which can be written as Markdown or as HTML. Any text in it
// may be a user's, and stays text.

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/model/views.h"

namespace benchwatch {

struct Document {
  struct Subheading {
    std::string text;
  };
  struct Paragraph {
    std::string text;
  };
  struct List {
    std::vector<std::string> items;
  };
  struct Commands {
    std::vector<std::string> lines;
  };
  // Names and values. Those with an empty value are left out.
  struct Facts {
    std::vector<std::pair<std::string, std::string>> facts;
  };
  // A column that is empty in every row is left out, and so is a table without rows.
  struct Grid {
    struct Column {
      std::string title;
      bool is_figure = false;
    };
    std::vector<Column> columns;
    std::vector<std::vector<std::string>> rows;
  };
  // The runs of one series beside those of some of its peers.
  struct PeerPlot {
    SeriesHistory history;
    std::optional<double> peer_median;
    std::vector<RunSummary> peer_runs;
  };
  using Block = std::variant<Subheading, Paragraph, List, Commands, Facts, Grid, PeerPlot>;

  struct Section {
    std::string heading;
    std::vector<Block> blocks;
  };

  std::string title;
  std::string subtitle;
  std::vector<std::string> summary;  // All that a chat message says, the most important first.
  std::vector<Section> sections;
};

std::string RenderMarkdown(const Document& document);

// One file without scripts, which loads nothing else.
std::string RenderHtml(const Document& document);

// The same table without its empty columns.
Document::Grid WithoutEmptyColumns(Document::Grid grid);

}  // namespace benchwatch
