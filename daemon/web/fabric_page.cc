#include "daemon/web/fabric_page.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/selection/host_list.h"
#include "core/model/wording/series_names.h"
#include "daemon/queries/fabric_queries.h"
#include "daemon/web/questions/selector_params.h"
#include "daemon_web_assets.h"

namespace benchwatch::daemon {
namespace {

// A larger matrix has signs in place of figures.
constexpr std::size_t kMostLinesWithFigures = 16;
// With a longer name in a matrix, its rows are numbered and its columns have only those numbers.
constexpr std::size_t kLongestColumnName = 12;
constexpr std::size_t kMostFabricCards = 5;

struct LinkAppearance {
  const char* tone;
  const char* sign;
};

const LinkAppearance& AppearanceOfLink(LinkState state) {
  static constexpr std::array<LinkAppearance, 5> kLooks{
      {{"fine", ""}, {"learning", "~"}, {"much-worse", "▼"}, {"alarm", "×"}, {"alarm", "!"}}};
  return kLooks.at(static_cast<std::size_t>(state) - 1);
}

std::string LinkToLine(const HttpRequest& request, const MatrixLine& line) {
  if (!line.host.empty()) return HostLink(line.host);
  if (!line.group.empty()) return Link("fabric", {{"group", line.group}});
  if (line.count == 0) return "";
  return LinkWithChanges(
      request, {{"first", std::to_string(line.first)}, {"count", std::to_string(line.count)}});
}

Json LinkCellJson(const PageContext& context, const LinkMatrix& matrix, const MatrixCell& cell,
                  TimePoint stale_before) {
  const auto& [tone, sign] = AppearanceOfLink(cell.state);
  const bool is_stale = cell.state == LinkState::kGood && cell.time < stale_before;
  const bool has_figure = cell.value && matrix.lines.size() <= kMostLinesWithFigures;
  const std::string figure = cell.value ? FormatQuantity(*cell.value, matrix.unit) + ", " : "";
  return Json::Object(
      {{"cell_link", SeriesLink(cell.series)},
       {"tone", is_stale ? "stale" : tone},
       {"text", has_figure ? std::string(Trim(fmt::format("{} {}", sign, FormatValue(*cell.value))))
                           : sign},
       {"hint", fmt::format("{}: {}{}, {}", cell.link, figure, ToString(cell.state),
                            Ago(cell.time, context.now))}});
}

Json LinkMatrixJson(const PageContext& context, const LinkMatrix& matrix) {
  Json rows = Json::Array();
  const TimePoint stale_before = StaleBefore(context);
  const bool is_numbered = std::ranges::any_of(
      matrix.lines, [](const MatrixLine& one) { return one.name.size() > kLongestColumnName; });
  auto next = matrix.cells.begin();
  for (int row = 0; row < std::ssize(matrix.lines); ++row) {
    Json cells = Json::Array();
    for (int column = 0; column < std::ssize(matrix.lines); ++column) {
      const bool is_tested =
          next != matrix.cells.end() && next->row == row && next->column == column;
      cells.Append(is_tested ? LinkCellJson(context, matrix, *next++, stale_before)
                             : Json::Object({{"cell_link", ""}}));
    }
    const MatrixLine& line = matrix.lines[row];
    const std::string number = std::to_string(row + 1);
    rows.Append(Json::Object({{"name", line.name},
                              {"row_name", is_numbered ? number + " " + line.name : line.name},
                              {"column_name", is_numbered ? number : line.name},
                              {"line_link", LinkToLine(context.request, line)},
                              {"cells", cells}}));
  }
  return Json::Object({{"title", matrix.title},
                       {"unit", matrix.unit},
                       {"is_numbered", is_numbered},
                       {"is_dense", matrix.lines.size() > kMostLinesWithFigures},
                       {"rows", rows}});
}

Json NicRowJson(const PageContext& context, const NicRow& nic) {
  const bool is_stale = nic.time && *nic.time < StaleBefore(context);
  const char* tone_if_good = is_stale ? "stale" : "fine";
  const char* tone = nic.state == "good" ? tone_if_good : "worse";
  return Json::Object({{"nic_host", nic.host},
                       {"host_link", HostLink(nic.host)},
                       {"device", ShortDevice(nic.device)},
                       {"link", SeriesLink(nic.series)},
                       {"nic_group", nic.group},
                       {"state", nic.state},
                       {"tone", nic.state == "faulty" ? "alarm" : tone},
                       {"problem", nic.problem},
                       {"partner", nic.partner},
                       {"figures", nic.figures},
                       {"when", nic.time ? Ago(*nic.time, context.now) : ""}});
}

void AddView(const PageContext& context, const FabricView& view,
             const std::vector<LinkMatrix>& matrices, Json& values) {
  values.Set("matrices", Json::Array(matrices, [&](const LinkMatrix& matrix) {
               return LinkMatrixJson(context, matrix);
             }));
  values.Set("has_nics", !view.nics.empty());
  values.Set("nics",
             Json::Array(view.nics, [&](const NicRow& nic) { return NicRowJson(context, nic); }));
  const std::int64_t more = view.troubled_nics - std::ssize(view.nics);
  values.Set("more_nics", more > 0 ? std::to_string(more) : "");
}

// Nothing if no link has been tested.
std::optional<TimePoint> LatestTestIn(const FabricView& view) {
  std::optional<TimePoint> latest;
  for (const LinkMatrix& matrix : view.pairs) {
    for (const MatrixCell& cell : matrix.cells)
      latest = std::max(latest.value_or(cell.time), cell.time);
  }
  return latest;
}

int ReadPosition(const HttpRequest& request, const std::string& name) {
  constexpr std::int64_t kMost = 1'000'000;
  const std::string text = request.Param(name);
  const std::int64_t number = text.empty() ? 0 : ParseInteger(text).value_or(-1);
  if (number >= 0 && number <= kMost) return static_cast<int>(number);
  throw InputError(name, {fmt::format("\"{}\" is not a number of machines", text),
                          "start from the fabric page"});
}

}  // namespace

Page FabricPage(const PageContext& context) {
  const HttpRequest& request = context.request;
  const FabricQuery query{SelectorOf(request), request.Param("group"),
                          ReadPosition(request, "first"), ReadPosition(request, "count")};
  const FabricView view = ReadFabricView(context.store, context.queries, query, context.now);
  std::vector<IncidentId> incidents = OpenIncidentIds(context.store, std::nullopt);
  std::erase_if(incidents, [&context](IncidentId id) {
    return context.store.incidents().Head(id).kind != IncidentKind::kFabricFault;
  });
  const std::size_t open = incidents.size();
  incidents.resize(std::min(open, kMostFabricCards));
  const std::optional<TimePoint> latest = LatestTestIn(view);
  const bool is_stale = latest && *latest < StaleBefore(context);
  Json values = Json::Object(
      {{"asked", AskedValues(request)},
       {"group", query.group},
       {"is_part", !request.params.empty()},
       {"machines", Count(view.hosts, "machine")},
       {"has_pairs", !view.pairs.empty()},
       {"stale", is_stale ? Ago(*latest, context.now) : ""},
       {"is_calm", latest && !is_stale && view.troubled_nics == 0 && open == 0},
       {"cards", IncidentCards(context, incidents)},
       {"more_incidents", open > incidents.size() ? std::to_string(open - incidents.size()) : ""}});
  AddView(context, view, view.pairs, values);
  return {"Fabric", kFabricPage, values};
}

void AddLinks(const PageContext& context, const std::string& host, Json& values) {
  if (host.empty()) return;
  const FabricView view = ReadFabricView(context.store, context.queries,
                                         {.selector = {.hosts = HostListOf({host})}}, context.now);
  AddView(context, view, view.gpu_links, values);
  values.Set("pairs_link",
             view.pairs.empty() ? "" : Link("fabric", {{"host", HostListOf({host})}}));
}

}  // namespace benchwatch::daemon
