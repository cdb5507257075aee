// The values for fleet.html.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/base/units.h"
#include "core/model/wording.h"
#include "daemon/store/overview/incident_queries.h"
#include "daemon/web/fleet.h"
#include "daemon_web_assets.h"

namespace benchwatch::daemon {
namespace {

constexpr std::size_t kMostCards = 5;
constexpr std::size_t kMostColumns = 24;
constexpr std::size_t kRowsInPage = 100;
constexpr std::size_t kFewestForMap = 6;

struct Cell {
  Verdict verdict;
  const SeriesStanding* series = nullptr;
};

struct Row {
  const FleetDevice* device;
  Look look = Look::kNothing;
  std::map<std::size_t, Cell> cells;  // By benchmark, the worst of its series.
};

struct Block {
  const FleetHost* host;
  Look look = Look::kNothing;
  double loss = 0;  // The greatest that is beyond noise.
  std::vector<Row> rows;

  void Add(Row row) {
    look = std::max(look, row.look);
    for (const auto& [benchmark, cell] : row.cells) {
      if (cell.verdict.look >= Look::kWorse) loss = std::max(loss, cell.verdict.loss.value_or(0));
    }
    rows.push_back(std::move(row));
  }
};

struct Grid {
  std::vector<std::string> labels;  // Of all benchmarks.
  std::vector<Block> blocks;        // The hosts that pass the filters.
};

bool HasWords(const std::string& text, const std::string& words) {
  const std::vector<std::string> wanted = Split(Lower(words), " ");
  return std::all_of(wanted.begin(), wanted.end(), [lower = Lower(text)](const std::string& word) {
    return lower.find(word) != std::string::npos;
  });
}

std::set<std::string> LabelsOf(const FleetHost& host) {
  std::set<std::string> labels;
  for (const auto& [name, value] : host.labels) labels.insert(fmt::format("{}={}", name, value));
  return labels;
}

Row RowOf(const Fleet& fleet, const FleetHost& host, const FleetDevice& device,
          const std::vector<bool>& chosen, bool against_peers) {
  Row row{&device};
  for (const SeriesStanding& series : device.series) {
    if (!chosen[series.benchmark]) continue;
    const Verdict verdict = Judge(series, fleet.benchmarks[series.benchmark].better, against_peers);
    Cell& cell = row.cells[series.benchmark];
    if (cell.verdict < verdict) cell = {verdict, &series};
    row.look = std::max(row.look, verdict.look);
  }
  if (!device.deferred.empty()) row.look = std::max(row.look, Look::kBusy);
  if (host.silent) row.look = std::max(row.look, Look::kSilent);
  if (!device.problem.empty()) row.look = Look::kAlarm;
  return row;
}

Block BlockOf(const Fleet& fleet, const FleetHost& host, const std::vector<bool>& chosen,
              const HttpRequest& request, bool against_peers) {
  const std::string model = request.Param("model");
  Block block{&host, host.deferred.empty() ? Look::kNothing : Look::kBusy};
  if (host.troubled) block.look = Look::kAlarm;
  if (host.silent) block.look = Look::kSilent;
  for (const FleetDevice& device : host.devices) {
    if (!model.empty() && device.model != model) continue;
    Row row = RowOf(fleet, host, device, chosen, against_peers);
    // A GPU without results is news; a CPU without them is usual.
    const bool expected = device.id != kCpuDevice && !request.params.contains("benchmark");
    if (expected || !row.cells.empty()) block.Add(std::move(row));
  }
  return block;
}

Grid GridOf(const Fleet& fleet, const HttpRequest& request, bool against_peers) {
  const std::string label = request.Param("label");
  const std::string model = request.Param("model");
  const std::string words = request.Param("benchmark");
  Grid grid;
  std::vector<bool> chosen;
  chosen.reserve(fleet.benchmarks.size());
  for (const Series& benchmark : fleet.benchmarks) {
    chosen.push_back(HasWords(grid.labels.emplace_back(Label(benchmark.key)), words));
  }
  for (const FleetHost& host : fleet.hosts) {
    if (!HasWords(host.name, request.Param("host"))) continue;
    if (!label.empty() && !LabelsOf(host).contains(label)) continue;
    Block block = BlockOf(fleet, host, chosen, request, against_peers);
    if (!block.rows.empty() || (model.empty() && words.empty())) {
      grid.blocks.push_back(std::move(block));
    }
  }
  return grid;
}

// If there are too many, those that most need attention.
std::vector<std::size_t> ColumnsOf(const Grid& grid, const std::vector<const Block*>& blocks,
                                   Json& values) {
  std::map<std::size_t, std::pair<Look, int>> weights;
  for (const Block* block : blocks) {
    for (const Row& row : block->rows) {
      for (const auto& [benchmark, cell] : row.cells) {
        auto& [look, count] = weights[benchmark];
        if (cell.verdict.look >= Look::kWorse) look = std::max(look, cell.verdict.look);
        ++count;
      }
    }
  }
  std::vector<std::size_t> columns;
  columns.reserve(weights.size());
  for (const auto& [benchmark, weight] : weights) columns.push_back(benchmark);
  std::stable_sort(columns.begin(), columns.end(),
                   [&](std::size_t a, std::size_t b) { return weights[a] > weights[b]; });
  if (columns.size() > kMostColumns) {
    values.Set("left_out",
               Count(std::ssize(columns) - std::int64_t{kMostColumns}, "more benchmark"));
    columns.resize(kMostColumns);
  }
  std::sort(columns.begin(), columns.end(),
            [&grid](std::size_t a, std::size_t b) { return grid.labels[a] < grid.labels[b]; });
  return columns;
}

Json ToJson(const Cell& cell, const Fleet& fleet, TimePoint now) {
  const SeriesStanding& series = *cell.series;
  const std::string& unit = fleet.benchmarks[series.benchmark].unit;
  std::string hint = Ago(series.time, now);
  if (series.median) hint = fmt::format("{}, {}", FormatQuantity(*series.median, unit), hint);
  if (series.baseline) hint += "; baseline " + FormatValue(*series.baseline);
  if (series.peers_level) hint += "; peers " + FormatValue(*series.peers_level);
  return Json::Object({{"tone", ToneOf(cell.verdict.look)},
                       {"link", SeriesLink(series.id)},
                       {"hint", hint},
                       {"text", Describe(cell.verdict, series)}});
}

std::string StateOf(const FleetHost& host, TimePoint now) {
  if (host.silent) return "silent for " + FormatRoughly(now - *host.last_heard);
  return host.deferred.empty() ? "" : "busy: " + host.deferred;
}

Json ToJson(const Block& block, const std::vector<std::size_t>& columns, const Fleet& fleet,
            TimePoint now) {
  const FleetHost& host = *block.host;
  const std::set<std::string> labels = LabelsOf(host);
  const auto row_json = [&](const Row& row) {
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
                       {"troubled", host.troubled && !host.silent},
                       {"state", StateOf(host, now)},
                       {"waiting", block.rows.empty()},
                       {"rows", Json::Array(block.rows, row_json)}});
}

Json MapTile(const Block& block, TimePoint now) {
  const std::string state = StateOf(*block.host, now);
  return Json::Object(
      {{"host", HostName(block.host->name)},
       {"link", HostLink(block.host->name)},
       {"tone", ToneOf(block.look)},
       {"sign", SignOf(block.look)},
       {"hint", state.empty() ? NameOf(block.look) : state},
       {"pips", Json::Array(block.rows, [](const Row& row) { return Json(ToneOf(row.look)); })}});
}

void AddGrid(const Visit& visit, const Fleet& fleet, const Grid& grid, Json& values) {
  std::vector<const Block*> blocks;
  std::size_t most_rows = 1;
  for (const Block& block : grid.blocks) {
    blocks.push_back(&block);
    most_rows = std::max(most_rows, block.rows.size());
  }
  std::stable_sort(blocks.begin(), blocks.end(), [](const Block* a, const Block* b) {
    return std::pair(std::max(a->look, Look::kLearning), a->loss) >
           std::pair(std::max(b->look, Look::kLearning), b->loss);
  });
  const Slice slice =
      SliceOf(visit.request, blocks.size(), std::max<std::size_t>(1, kRowsInPage / most_rows));
  blocks = {blocks.begin() + static_cast<std::ptrdiff_t>(slice.first),
            blocks.begin() + static_cast<std::ptrdiff_t>(slice.end)};
  const std::vector<std::size_t> columns = ColumnsOf(grid, blocks, values);
  values.Set("pager", slice.pager);
  values.Set("has_blocks", !blocks.empty());
  values.Set("span", std::int64_t{std::ssize(columns) + 1});
  values.Set("columns",
             Json::Array(columns, [&](std::size_t column) { return Json(grid.labels[column]); }));
  values.Set("blocks", Json::Array(blocks, [&](const Block* block) {
               return ToJson(*block, columns, fleet, visit.now);
             }));
  if (grid.blocks.size() < kFewestForMap) return;
  values.Set("has_map", true);
  values.Set("map", Json::Array(grid.blocks,
                                [&](const Block& block) { return MapTile(block, visit.now); }));
}

Json Options(std::set<std::string> all, const std::string& chosen) {
  all.insert(chosen);
  all.erase("");
  return Json::Array(all, [&chosen](const std::string& option) {
    return Json::Object({{"text", option}, {"chosen", option == chosen}});
  });
}

// Of the whole fleet, whatever the filters.
void AddTotals(const Visit& visit, const Fleet& fleet, std::int64_t incidents, Json& values) {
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
  values.Set("label_options", Options(labels, visit.request.Param("label")));
  values.Set("model_options", Options(models, visit.request.Param("model")));
}

void AddIncidents(const Visit& visit, const std::vector<OpenIncident>& open, Json& values) {
  std::vector<IncidentId> ids;
  for (const OpenIncident& incident : open) {
    if (ids.size() < kMostCards) ids.push_back(incident.id);
  }
  values.Set("cards", IncidentCards(visit, ids));
  values.Set("more_incidents", open.size() > ids.size() ? std::to_string(open.size()) : "");
  std::vector<std::string> warnings;
  for (const ChannelState& channel : OwnStatus(visit.queries).channels) {
    if (channel.error.empty()) continue;
    warnings.push_back(fmt::format("Cannot notify \"{}\": {} ({} waiting)", channel.name,
                                   channel.error, channel.waiting));
  }
  values.Set("warnings", warnings);
}

}  // namespace

Page FleetPage(const Visit& visit) {
  const HttpRequest& request = visit.request;
  const bool against_peers = Choice(request, "against", {"baseline", "peers"}) == "peers";
  const Fleet fleet = ReadFleet(visit, std::nullopt);
  const auto open = visit.store.Open<IncidentQueries>().Open(std::nullopt);
  Json values = Json::Object({{"empty", fleet.hosts.empty() && open.empty()},
                              {"against_peers", against_peers},
                              {"host_words", request.Param("host")},
                              {"benchmark_words", request.Param("benchmark")}});
  values.Set("anchor", "#grid");
  AddTotals(visit, fleet, std::ssize(open), values);
  AddIncidents(visit, open, values);
  AddGrid(visit, fleet, GridOf(fleet, request, against_peers), values);
  return {open.empty() ? "Fleet" : fmt::format("({}) Fleet", open.size()), kFleetPage, values};
}

}  // namespace benchwatch::daemon
