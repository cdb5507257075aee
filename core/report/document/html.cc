// The values for page.html.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/base/time_text.h"
#include "core/base/units.h"
#include "core/report/document/document.h"
#include "core/report/html/page.h"
#include "core/report/markdown_text.h"
#include "core_document_assets.h"

namespace benchwatch {
namespace {

// This keeps a mail within the size that mail programs show in full.
constexpr std::size_t kLongestHtmlText = 600;
constexpr std::size_t kLongestUnbrokenCell = 20;

Json HtmlText(const std::string& text) { return Abridged(text, kLongestHtmlText); }

bool HasMedian(const RunSummary& run) {
  return run.outcome == Outcome::kOk && !run.excluded && run.placement != Placement::kSetAside;
}

// Places runs in a plot, in percent of its size, so that it fits any width and its text stays
// legible.
class PlotArea {
 public:
  explicit PlotArea(const Document::PeerPlot& plot)
      : first_(plot.history.runs.front().place.time), last_(plot.history.runs.back().place.time) {
    std::vector<double> values;
    if (plot.peer_median) values.push_back(*plot.peer_median);
    for (const auto* runs : {&plot.history.runs, &plot.peer_runs}) {
      for (const RunSummary& run : *runs) {
        if (HasMedian(run)) values.push_back(run.samples.median);
      }
    }
    const auto [low, high] = std::ranges::minmax(values);
    // A range of at least 1% keeps a steady series from looking wild.
    const double middle = (low + high) / 2;
    const double half = std::max((high - low) / 2, middle == 0 ? 1 : std::abs(middle) / 200);
    low_ = middle - half;
    high_ = middle + half;
  }

  [[nodiscard]] std::string X(TimePoint time) const {
    const auto micros = [this](TimePoint until) {
      return static_cast<double>((until - first_).count());
    };
    return fmt::format("{:.1f}%", last_ > first_ ? 1 + 98 * micros(time) / micros(last_) : 50.0);
  }
  [[nodiscard]] std::string Y(double value) const {
    return fmt::format("{:.1f}%", 92 - 86 * (value - low_) / (high_ - low_));
  }
  [[nodiscard]] double ValueAt(double fraction) const { return std::lerp(low_, high_, fraction); }

  [[nodiscard]] Json Dots(const std::vector<RunSummary>& runs) const {
    Json dots = Json::Array();
    for (const RunSummary& run : runs) {
      if (HasMedian(run))
        dots.Append(Json::Object({{"x", X(run.place.time)}, {"y", Y(run.samples.median)}}));
    }
    return dots;
  }

 private:
  TimePoint first_;
  TimePoint last_;
  double low_ = 0;
  double high_ = 0;
};

Json InHtml(const Document::Subheading& heading) {
  return Json::Object({{"subheading", HtmlText(heading.text)}});
}

Json InHtml(const Document::Paragraph& paragraph) {
  return Json::Object({{"paragraph", HtmlText(paragraph.text)}});
}

Json InHtml(const Document::List& list) {
  return Json::Object(
      {{"is_list", !list.items.empty()}, {"items", Json::Array(list.items, HtmlText)}});
}

Json InHtml(const Document::Commands& commands) {
  return Json::Object({{"commands", commands.lines}});
}

Json InHtml(const Document::Facts& facts) {
  Json entries = Json::Array();
  for (const auto& [name, value] : facts.facts) {
    if (!value.empty())
      entries.Append(Json::Object({{"name", HtmlText(name)}, {"value", HtmlText(value)}}));
  }
  return Json::Object({{"is_facts", true}, {"facts", entries}});
}

Json InHtml(const Document::Grid& whole) {
  const Document::Grid grid = WithoutEmptyColumns(whole);
  const auto row_values = [&grid](const std::vector<std::string>& row) {
    Json cells = Json::Array();
    for (std::size_t i = 0; i < row.size(); ++i) {
      const char* style = row[i].size() > kLongestUnbrokenCell ? "long" : "";
      cells.Append(Json::Object({{"text", HtmlText(row[i])},
                                 {"column", grid.columns[i].title},
                                 {"style", grid.columns[i].is_figure ? "figure" : style}}));
    }
    return Json::Object({{"cells", cells}});
  };
  const auto column_values = [](const Document::Grid::Column& column) {
    return Json::Object({{"text", column.title}, {"style", column.is_figure ? "figure" : ""}});
  };
  return Json::Object({{"is_grid", !grid.columns.empty()},
                       {"columns", Json::Array(grid.columns, column_values)},
                       {"rows", Json::Array(grid.rows, row_values)}});
}

Json InHtml(const Document::PeerPlot& plot) {
  const std::vector<RunSummary>& runs = plot.history.runs;
  if (std::ranges::none_of(runs, HasMedian)) return Json::Object({{"plot", false}});
  const PlotArea area(plot);
  std::vector<std::string> bad;
  for (const RunSummary& run : runs) {
    const bool is_bad = run.outcome == Outcome::kWrong || run.outcome == Outcome::kFailed ||
                        run.outcome == Outcome::kTimeout;
    if (is_bad && !run.excluded) bad.push_back(area.X(run.place.time));
  }
  const auto tick = [&area](double fraction) {
    return Json::Object(
        {{"y", area.Y(area.ValueAt(fraction))}, {"text", FormatValue(area.ValueAt(fraction))}});
  };
  return Json::Object(
      {{"plot", Json::Object({{"ticks", Json::Array(std::vector{0.0, 0.5, 1.0}, tick)},
                              {"own", area.Dots(runs)},
                              {"others", area.Dots(plot.peer_runs)},
                              {"has_others", !plot.peer_runs.empty()},
                              {"bad", bad},
                              {"has_bad", !bad.empty()},
                              {"median", plot.peer_median ? area.Y(*plot.peer_median) : ""},
                              {"from", FormatUtc("%F %H:%M", runs.front().place.time)},
                              {"to", FormatUtc("%F %H:%M", runs.back().place.time)}})}});
}

}  // namespace

std::string RenderHtml(const Document& document) {
  const auto block_values = [](const Document::Block& block) {
    return std::visit([](const auto& one) { return InHtml(one); }, block);
  };
  const auto section_values = [&](const Document::Section& section) {
    return Json::Object(
        {{"heading", section.heading}, {"blocks", Json::Array(section.blocks, block_values)}});
  };
  return RenderTemplate(
      kDocumentPage, Json::Object({{"title", HtmlText(document.title)},
                                   {"subtitle", HtmlText(document.subtitle)},
                                   {"summary", Json::Array(document.summary, HtmlText)},
                                   {"sections", Json::Array(document.sections, section_values)}}));
}

}  // namespace benchwatch
