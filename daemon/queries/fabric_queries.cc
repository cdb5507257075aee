#include "daemon/queries/fabric_queries.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "core/analysis/fabric/pair_matrix.h"
#include "core/model/hardware/device_link.h"
#include "core/model/wording/series_names.h"
#include "daemon/ingest/fabric/assessed_fabric.h"
#include "daemon/ingest/fabric/histories.h"
#include "daemon/store/fabric/paired_history_table.h"
#include "daemon/store/overview/fleet_queries.h"
#include "daemon/store/selection.h"

namespace benchwatch::daemon {
namespace {

LinkState StateOfGpuLink(const SeriesStanding& series) {
  if (series.outcome == Outcome::kWrong) return LinkState::kWrong;
  if (series.outcome == Outcome::kFailed || series.outcome == Outcome::kTimeout) {
    return LinkState::kFailed;
  }
  return series.regressed || series.incident != 0 ? LinkState::kSlow : LinkState::kGood;
}

// One matrix for each benchmark that has results from one of the host's GPUs to another.
std::vector<LinkMatrix> ReadGpuLinks(Store& store, const std::string& host) {
  const Standings standings = store.Open<FleetQueries>().ReadStandings(host);
  std::vector<Device> gpus = store.hosts().Gpus(host);
  std::ranges::sort(gpus, {}, &Device::index);
  std::vector<MatrixLine> lines;
  std::map<std::string, int> positions;
  for (const Device& gpu : gpus) {
    positions[gpu.id] = static_cast<int>(lines.size());
    lines.push_back({.name = fmt::format("GPU {}", gpu.index)});
  }
  // The cards of imported results have no numbers.
  const auto position_of = [&](const std::string& id) {
    const auto [found, is_new] = positions.try_emplace(id, static_cast<int>(lines.size()));
    if (is_new) lines.push_back({.name = ShortDevice(id)});
    return found->second;
  };
  const auto is_gpu = [&positions](const std::string& id) {
    return positions.contains(id) || id.starts_with("GPU-");
  };
  std::map<std::size_t, std::vector<MatrixCell>> cells;  // By benchmark.
  for (const SeriesStanding& series : standings.series) {
    const std::vector<std::string> ends = DeviceLink::Parse(series.device).ends;
    if (ends.size() != 2 || !std::ranges::all_of(ends, is_gpu)) continue;
    const LinkState state = StateOfGpuLink(series);
    if (!series.median && state == LinkState::kGood) continue;
    MatrixCell& cell = cells[series.benchmark].emplace_back(MatrixCell{
        position_of(ends[0]), position_of(ends[1]), state,
        state <= LinkState::kSlow ? series.median : std::nullopt, "", series.time, series.id});
    cell.link = fmt::format("{} to {}", lines[cell.row].name, lines[cell.column].name);
  }
  std::vector<LinkMatrix> matrices;
  for (auto& [benchmark, its_cells] : cells) {
    std::ranges::sort(its_cells, {},
                      [](const MatrixCell& cell) { return std::pair(cell.row, cell.column); });
    const Series& series = standings.benchmarks[benchmark];
    matrices.push_back({Label(series.key), series.unit, lines, std::move(its_cells)});
  }
  return matrices;
}

}  // namespace

FabricView ReadFabricView(Store& store, const Queries& queries, const FabricQuery& query,
                          TimePoint now) {
  const auto selections = store.Open<SelectionQueries>();
  Selection selection = selections.Select(query.selector);
  std::vector<std::string> named;
  if (!query.selector.empty()) named = selection.Hosts();
  const bool is_one_host = named.size() == 1;

  FabricView view;
  if (!is_one_host || store.Open<PairedHistoryTable>().HasAnyOf(named.front())) {
    std::shared_ptr<const AssessedFabric> fabric = queries.LatestFabric();
    if (!fabric) {  // The daemon has only just started.
      fabric = std::make_shared<const AssessedFabric>(
          ReadPairedHistories(store, queries.settings().rules), now);
    }
    view = ViewOfPairs(fabric->graph, fabric->assessment, query,
                       [&](const std::string& host) { return selection.HasHost(host); });
  }
  view.time = now;
  if (!is_one_host) return view;
  view.gpu_links = ReadGpuLinks(store, named.front());
  for (const Host& host : store.hosts().List(named.front())) {
    view.has_offer = !host.report.pairing.offers.empty();
  }
  return view;
}

}  // namespace benchwatch::daemon
