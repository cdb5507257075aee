// The values for fleet.html.

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/base/units.h"
#include "core/model/selection/host_list.h"
#include "core/model/wording/series_names.h"
#include "daemon/web/fleet.h"
#include "daemon/web/questions/selector_params.h"
#include "daemon_web_assets.h"

namespace benchwatch::daemon {
namespace {

constexpr std::size_t kMostCards = 5;
constexpr std::size_t kMostColumns = 24;
constexpr std::size_t kRowsInPage = 100;
constexpr std::size_t kFewestForMap = 6;

struct GridCell {
  Assessment assessment;
  const SeriesStanding* series = nullptr;
};

struct DeviceRow {
  const FleetDevice* device;
  Condition condition = Condition::kNothing;
  std::map<std::size_t, GridCell> cells;  // By benchmark, the worst of its series.
};

struct HostRows {
  const FleetHost* host;
  Condition condition = Condition::kNothing;
  double loss = 0;  // The greatest loss that is beyond noise.
  std::vector<DeviceRow> rows;

  void Add(DeviceRow row) {
    condition = std::max(condition, row.condition);
    for (const auto& [benchmark, cell] : row.cells) {
      if (cell.assessment.condition >= Condition::kWorse)
        loss = std::max(loss, cell.assessment.loss.value_or(0));
    }
    rows.push_back(std::move(row));
  }
};

struct Grid {
  std::vector<std::string> labels;  // Of all benchmarks.
  std::vector<HostRows> blocks;     // The hosts that pass the filters.
};

bool HasWords(const std::string& text, const std::string& words) {
  return std::ranges::all_of(Split(Lower(words), " "), [lower = Lower(text)](const auto& word) {
    return lower.find(word) != std::string::npos;
  });
}

std::set<std::string> LabelsOf(const FleetHost& host) {
  std::set<std::string> labels;
  for (const auto& [name, value] : host.labels) labels.insert(fmt::format("{}={}", name, value));
  return labels;
}

DeviceRow RowOf(const Fleet& fleet, const FleetHost& host, const FleetDevice& device,
                const std::vector<bool>& chosen, bool against_peers) {
  DeviceRow row{&device};
  for (const SeriesStanding& series : device.series) {
    if (!chosen[series.benchmark]) continue;
    const Assessment assessment =
        Assess(series, fleet.benchmarks[series.benchmark].better, against_peers);
    GridCell& cell = row.cells[series.benchmark];
    if (cell.assessment < assessment) cell = {assessment, &series};
    row.condition = std::max(row.condition, assessment.condition);
  }
  if (!device.deferred.empty()) row.condition = std::max(row.condition, Condition::kBusy);
  if (host.silent) row.condition = std::max(row.condition, Condition::kSilent);
  if (!device.problem.empty()) row.condition = Condition::kAlarm;
  return row;
}

HostRows HostRowsOf(const Fleet& fleet, const FleetHost& host, const std::vector<bool>& chosen,
                    const HttpRequest& request, const std::set<std::string>& models,
                    bool against_peers) {
  HostRows block{&host, host.deferred.empty() ? Condition::kNothing : Condition::kBusy};
  if (host.has_own_incident) block.condition = Condition::kAlarm;
  if (host.silent) block.condition = Condition::kSilent;
  for (const FleetDevice& device : host.devices) {
    if (!models.contains(device.model)) continue;
    DeviceRow row = RowOf(fleet, host, device, chosen, against_peers);
    // A GPU without results gets a row, since that is unusual. A CPU without results does not.
    const bool expected = device.id != kCpuDevice && !request.params.contains("benchmark");
    if (expected || !row.cells.empty()) block.Add(std::move(row));
  }
  return block;
}

// The whole name of a model, as the page's list gives it, selects no other model.
std::set<std::string> SelectedModels(const Fleet& fleet, const std::string& pattern) {
  std::set<std::string> models;
  for (const FleetHost& host : fleet.hosts) {
    for (const FleetDevice& device : host.devices) models.insert(device.model);
  }
  if (!pattern.empty() && models.contains(pattern)) return {pattern};
  std::erase_if(models,
                [&pattern](const std::string& model) { return !MatchesModel(pattern, model); });
  return models;
}

Grid GridOf(const Fleet& fleet, const HttpRequest& request, bool against_peers) {
  const Selector selector = SelectorOf(request);
  const HostList hosts(selector.hosts);
  const std::set<std::string> models = SelectedModels(fleet, selector.model);
  const std::string words = request.Param("benchmark");
  Grid grid;
  std::vector<bool> chosen;
  chosen.reserve(fleet.benchmarks.size());
  for (const Series& benchmark : fleet.benchmarks) {
    chosen.push_back(HasWords(grid.labels.emplace_back(Label(benchmark.key)), words));
  }
  for (const FleetHost& host : fleet.hosts) {
    if (!HasWords(host.name, selector.hosts) && !hosts.Matches(host.name)) continue;
    if (!MatchesLabels(selector.labels, host.labels)) continue;
    HostRows block = HostRowsOf(fleet, host, chosen, request, models, against_peers);
    if (!block.rows.empty() || (selector.model.empty() && words.empty())) {
      grid.blocks.push_back(std::move(block));
    }
  }
  return grid;
}

// Returns the benchmarks to show. If there are too many, it keeps those that most need attention.
std::vector<std::size_t> ColumnsOf(const Grid& grid, std::span<const HostRows* const> blocks,
                                   Json& values) {
  std::map<std::size_t, std::pair<Condition, int>> weights;
  for (const HostRows* block : blocks) {
    for (const DeviceRow& row : block->rows) {
      for (const auto& [benchmark, cell] : row.cells) {
        auto& [condition, count] = weights[benchmark];
        if (cell.assessment.condition >= Condition::kWorse)
          condition = std::max(condition, cell.assessment.condition);
        ++count;
      }
    }
  }
  const auto benchmarks = std::views::keys(weights);
  std::vector<std::size_t> columns(benchmarks.begin(), benchmarks.end());
  std::ranges::stable_sort(columns, std::greater(), [&](std::size_t one) { return weights[one]; });
  if (columns.size() > kMostColumns) {
    values.Set("left_out",
               Count(std::ssize(columns) - std::int64_t{kMostColumns}, "more benchmark"));
    columns.resize(kMostColumns);
  }
  std::ranges::sort(columns, {}, [&grid](std::size_t column) { return grid.labels[column]; });
  return columns;
}

Json ToJson(const GridCell& cell, const Fleet& fleet, TimePoint now) {
  const SeriesStanding& series = *cell.series;
  const std::string& unit = fleet.benchmarks[series.benchmark].unit;
  std::string hint = Ago(series.time, now);
  if (series.median) hint = fmt::format("{}, {}", FormatQuantity(*series.median, unit), hint);
  if (series.baseline) hint += "; baseline " + FormatValue(*series.baseline);
  if (series.peers_level) hint += "; peers " + FormatValue(*series.peers_level);
  return Json::Object({{"tone", AppearanceOf(cell.assessment.condition).tone},
                       {"link", SeriesLink(series.id)},
                       {"hint", hint},
                       {"text", Describe(cell.assessment, series)}});
}

std::string StateOf(const FleetHost& host, TimePoint now) {
  if (host.silent) return "silent for " + FormatRoughly(now - *host.last_heard);
  return host.deferred.empty() ? "" : "busy: " + host.deferred;
}

Json ToJson(const HostRows& block, const std::vector<std::size_t>& columns, const Fleet& fleet,
            TimePoint now) {
  const FleetHost& host = *block.host;
  const std::set<std::string> labels = LabelsOf(host);
  const auto row_json = [&](const DeviceRow& row) {
    const FleetDevice& device = *row.device;
    return Json::Object({{"device", device.name.empty() ? "(no device)" : device.name},
                         {"model", device.model},
                         {"busy", device.deferred},
                         {"problem", device.problem},
                         {"cells", Json::Array(columns, [&](std::size_t column) {
                            const auto cell = row.cells.find(column);
                            return cell == row.cells.end() ? Json::Object({{"link", ""}})
                                                           : ToJson(cell->second, fleet, now);
                          })}});
  };
  return Json::Object({{"host", HostName(host.name)},
                       {"host_link", HostLink(host.name)},
                       {"labels", Join({labels.begin(), labels.end()}, "  ")},
                       {"silent", host.silent},
                       {"troubled", host.has_own_incident && !host.silent},
                       {"state", StateOf(host, now)},
                       {"waiting", block.rows.empty()},
                       {"rows", Json::Array(block.rows, row_json)}});
}

Json MapTile(const HostRows& block, TimePoint now) {
  const std::string state = StateOf(*block.host, now);
  return Json::Object({{"host", HostName(block.host->name)},
                       {"link", HostLink(block.host->name)},
                       {"tone", AppearanceOf(block.condition).tone},
                       {"sign", AppearanceOf(block.condition).sign},
                       {"hint", state.empty() ? AppearanceOf(block.condition).name : state},
                       {"pips", Json::Array(block.rows, [](const DeviceRow& row) {
                          return Json(AppearanceOf(row.condition).tone);
                        })}});
}

void AddGrid(const PageContext& context, const Fleet& fleet, const Grid& grid, Json& values) {
  std::vector<const HostRows*> blocks;
  std::size_t most_rows = 1;
  for (const HostRows& block : grid.blocks) {
    blocks.push_back(&block);
    most_rows = std::max(most_rows, block.rows.size());
  }
  std::ranges::stable_sort(blocks, std::greater(), [](const HostRows* block) {
    return std::pair(std::max(block->condition, Condition::kLearning), block->loss);
  });
  const PageRange range =
      Paginate(context.request, blocks.size(), std::max<std::size_t>(1, kRowsInPage / most_rows));
  const auto shown = range.Of(blocks);
  const std::vector<std::size_t> columns = ColumnsOf(grid, shown, values);
  values.Set("pager", range.pager);
  values.Set("has_blocks", !shown.empty());
  values.Set("span", std::int64_t{std::ssize(columns) + 1});
  values.Set("columns",
             Json::Array(columns, [&](std::size_t column) { return Json(grid.labels[column]); }));
  values.Set("blocks", Json::Array(shown, [&](const HostRows* block) {
               return ToJson(*block, columns, fleet, context.now);
             }));
  if (grid.blocks.size() < kFewestForMap) return;
  values.Set("has_map", true);
  values.Set("map", Json::Array(grid.blocks, [&](const HostRows& block) {
               return MapTile(block, context.now);
             }));
}

Json Options(std::set<std::string> all, const std::string& chosen) {
  all.insert(chosen);
  all.erase("");
  return Json::Array(all, [&chosen](const std::string& option) {
    return Json::Object({{"text", option}, {"chosen", option == chosen}});
  });
}

// The totals are for the whole fleet, whatever the filters are.
void AddTotals(const PageContext& context, const Fleet& fleet, std::int64_t incidents,
               Json& values) {
  std::set<std::string> labels;
  std::set<std::string> models;
  int silent = 0;
  int busy = 0;
  int series = 0;
  int learning = 0;
  for (const FleetHost& host : fleet.hosts) {
    labels.merge(LabelsOf(host));
    silent += static_cast<int>(host.silent);
    busy += static_cast<int>(!host.deferred.empty());
    for (const FleetDevice& device : host.devices) {
      models.insert(device.model);
      for (const SeriesStanding& one : device.series) {
        ++series;
        learning += static_cast<int>(!one.baseline);
      }
    }
  }
  Json counts = Json::Array();
  const auto add = [&counts](const char* title, std::int64_t count, const char* tone) {
    counts.Append(Tile(title, std::to_string(count), count > 0 ? tone : ""));
  };
  add(incidents == 1 ? "open incident" : "open incidents", incidents, "bad");
  add(fleet.hosts.size() == 1 ? "host" : "hosts", std::ssize(fleet.hosts), "");
  add("silent", silent, "bad");
  add("busy", busy, "");
  add("series", series, "");
  add("still learning", learning, "");
  values.Set("counts", counts);
  values.Set("label_options", Options(labels, context.request.Param("label")));
  values.Set("model_options", Options(models, context.request.Param("model")));
}

void AddIncidents(const PageContext& context, std::span<const IncidentId> open, Json& values) {
  const auto ids = open.first(std::min(open.size(), kMostCards));
  values.Set("cards", IncidentCards(context, ids));
  values.Set("more_incidents", open.size() > ids.size() ? std::to_string(open.size()) : "");
  std::vector<std::string> warnings;
  for (const ChannelState& channel : context.queries.ChannelStates(context.store)) {
    if (channel.error.empty()) continue;
    warnings.push_back(fmt::format("Cannot notify \"{}\": {} ({} waiting)", channel.name,
                                   channel.error, channel.waiting));
  }
  values.Set("warnings", warnings);
}

}  // namespace

Page FleetPage(const PageContext& context) {
  const HttpRequest& request = context.request;
  const bool against_peers = Choice(request, "against", {"baseline", "peers"}) == "peers";
  const Fleet fleet = ReadFleet(context, std::nullopt);
  const std::vector<IncidentId> open = OpenIncidentIds(context.store, std::nullopt);
  Json values = Json::Object({{"empty", fleet.hosts.empty() && open.empty()},
                              {"against_peers", against_peers},
                              {"host_words", request.Param("host")},
                              {"benchmark_words", request.Param("benchmark")}});
  values.Set("anchor", "#grid");
  AddTotals(context, fleet, std::ssize(open), values);
  AddIncidents(context, open, values);
  AddGrid(context, fleet, GridOf(fleet, request, against_peers), values);
  return {open.empty() ? "Fleet" : fmt::format("({}) Fleet", open.size()), kFleetPage, values};
}

}  // namespace benchwatch::daemon
