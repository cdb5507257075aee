#include "daemon/web/fleet_grid.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "core/base/collect.h"
#include "core/base/fitting_unit.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/model/wording/series_names.h"

namespace benchwatch::daemon {
namespace {

constexpr std::size_t kColumnsInPage = 24;
constexpr std::size_t kColumnsInSight = 8;  // More may need scrolling sideways.

struct GridCell {
  Assessment assessment;
  const SeriesStanding* series = nullptr;
};

struct DeviceRow {
  const FleetDevice* device;
  std::map<std::size_t, GridCell> cells;  // By benchmark, the worst of its series.
};

struct HostRows {
  const FleetHost* host;
  std::vector<DeviceRow> rows;
};

// Turns hosts that have been read with their series into values.
class GridWriter {
 public:
  GridWriter(const PageContext& context, const FleetReader& fleet, DecisionsInForce& in_force)
      : context_(context), fleet_(fleet), in_force_(in_force) {}

  // Chooses the page of benchmarks. If there are too many, those that need attention come first.
  void AddColumns(const std::vector<HostRows>& blocks, Json& values) {
    std::map<std::size_t, std::tuple<Condition, bool, int>> weights;
    for (const HostRows& block : blocks) {
      for (const DeviceRow& row : block.rows) Weigh(row, weights);
    }
    for (const auto& [benchmark, weight] : weights) {
      columns_.push_back(benchmark);
      labels_[benchmark] = Label(fleet_.benchmarks()[benchmark].key);
    }
    std::ranges::sort(columns_, {}, [this](std::size_t one) { return std::tie(labels_[one]); });
    std::ranges::stable_sort(columns_, std::greater(),
                             [&](std::size_t one) { return weights[one]; });
    const PageRange range = Paginate(context_.request, columns_.size(), kColumnsInPage, "columns");
    if (columns_.size() > kColumnsInPage) {
      values.Set("many_columns", Count(std::ssize(columns_), "benchmark"));
      values.Set("column_pages", range.Part());
    }
    const auto shown = range.Of(columns_);
    columns_ = std::vector(shown.begin(), shown.end());
    std::ranges::sort(columns_, {}, [this](std::size_t one) { return std::tie(labels_[one]); });
    if (columns_.size() > kColumnsInSight) {
      std::ranges::stable_partition(columns_, [&weights](std::size_t one) {
        return std::get<Condition>(weights[one]) == Condition::kAlarm;
      });
    }
    values.Set("span", std::int64_t{std::ssize(columns_) + 1});
    values.Set("columns",
               Json::Array(columns_, [this](std::size_t one) { return Json(labels_[one]); }));
  }

  Json BlockValues(const HostRows& block) {
    const FleetHost& host = *block.host;
    on_host_ = in_force_.On(SubjectOf(host.name, ""));
    const auto labels =
        Collect(host.labels, [](const auto& label) { return label.first + "=" + label.second; });
    const auto is_own = [&block](const HostTrouble& trouble) {
      return trouble.kind != IncidentKind::kSilentAgent &&
             std::ranges::none_of(block.rows, [&trouble](const DeviceRow& row) {
               return !trouble.device.empty() && row.device->id == trouble.device;
             });
    };
    return Json::Object({{"host", HostName(host.name)},
                         {"host_link", HostLink(host.name)},
                         {"labels", Join(labels, "  ")},
                         {"silent", host.silent},
                         {"troubles", TroubleValues(host, is_own)},
                         {"state", AgentState(host, context_.now)},
                         {"words", WordsOf(on_host_)},
                         {"decided", Join(Collect(on_host_, &StandingDecision::text), "\n")},
                         {"waiting", block.rows.empty()},
                         {"rows", Json::Array(block.rows, [&](const DeviceRow& row) {
                            return RowValues(host, row);
                          })}});
  }

 private:
  [[nodiscard]] bool IsOnMain(std::size_t benchmark) const {
    return fleet_.benchmarks()[benchmark].key.branch.empty();
  }

  void Weigh(const DeviceRow& row,
             std::map<std::size_t, std::tuple<Condition, bool, int>>& weights) const {
    for (const auto& [benchmark, cell] : row.cells) {
      auto& [condition, is_on_main, count] = weights[benchmark];
      is_on_main = IsOnMain(benchmark);
      if (is_on_main && cell.assessment.condition >= Condition::kWorse) {
        condition = std::max(condition, cell.assessment.condition);
      }
      ++count;
    }
  }

  // A link to each incident, once.
  static Json TroubleValues(const FleetHost& host,
                            const std::function<bool(const HostTrouble&)>& wanted) {
    Json links = Json::Array();
    std::set<IncidentId> seen;
    for (const HostTrouble& trouble : host.troubles) {
      if (!wanted(trouble) || !seen.insert(trouble.incident).second) continue;
      links.Append(Json::Object({{"link", "incident/" + std::to_string(trouble.incident)},
                                 {"text", Join(Split(ToString(trouble.kind), "-"), " ")}}));
    }
    return links;
  }

  Json CellValues(const GridCell& cell) {
    const SeriesStanding& standing = *cell.series;
    const Series series = fleet_.SeriesOf(standing);
    const FittingUnit unit = UnitToFit(standing.median.value_or(0), series.unit);
    std::string hint = Ago(standing.time, context_.now);
    if (standing.median) hint = fmt::format("{}, {}", unit.Quantity(*standing.median), hint);
    if (standing.baseline) hint += "; baseline " + unit.Value(*standing.baseline);
    if (standing.peers_level) hint += "; peers " + unit.Value(*standing.peers_level);
    // What covers the whole host is shown once, beside its name.
    StandingDecisions own = in_force_.On(series);
    std::erase_if(own, [this](const auto* one) { return std::ranges::count(on_host_, one) > 0; });
    for (const StandingDecision* decision : own) hint += "\n" + decision->text;
    const std::string text = fleet_.Describe(cell.assessment, standing);
    return Json::Object({{"tone", AppearanceOf(cell.assessment.condition).tone},
                         {"link", SeriesLink(series.id)},
                         {"hint", hint},
                         {"text", own.empty() ? text : text + " · " + WordsOf(own)}});
  }

  // The worst cell of the main branch, which a narrow screen shows beside the device's name.
  Json VerdictValues(const DeviceRow& row) {
    const GridCell* worst = nullptr;
    for (const auto& [benchmark, cell] : row.cells) {
      if (!IsOnMain(benchmark)) continue;
      if (worst == nullptr || worst->assessment < cell.assessment) worst = &cell;
    }
    if (worst == nullptr) return {};
    Json verdict = CellValues(*worst);
    const Condition condition = worst->assessment.condition;
    verdict.Set("benchmark",
                condition >= Condition::kWorse ? labels_[worst->series->benchmark] : "");
    if (condition == Condition::kFine) verdict.Set("text", AppearanceOf(condition).name);
    return verdict;
  }

  Json RowValues(const FleetHost& host, const DeviceRow& row) {
    const FleetDevice& device = *row.device;
    const auto is_on_device = [&device](const HostTrouble& trouble) {
      return !device.id.empty() && trouble.device == device.id;
    };
    const auto cell_values = [&](std::size_t column) {
      const auto cell = row.cells.find(column);
      return cell == row.cells.end() ? Json::Object({{"link", ""}}) : CellValues(cell->second);
    };
    return Json::Object({{"device", device.name.empty() ? "(no device)" : device.name},
                         {"model", device.model},
                         {"busy", device.deferred},
                         {"problem", device.problem},
                         {"faults", TroubleValues(host, is_on_device)},
                         {"verdict", VerdictValues(row)},
                         {"cells", Json::Array(columns_, cell_values)}});
  }

  const PageContext& context_;
  const FleetReader& fleet_;
  DecisionsInForce& in_force_;
  std::vector<std::size_t> columns_;
  std::map<std::size_t, std::string> labels_;
  StandingDecisions on_host_;  // Of the block that is being written.
};

HostRows RowsOf(FleetHost& host, const FleetReader& fleet, GridFilter& filter, bool against_peers) {
  HostRows block{&host};
  for (FleetDevice& device : host.devices) {
    DeviceRow row{&device};
    for (const SeriesStanding& series : device.series) {
      if (!filter.HasBenchmark(series.benchmark)) continue;
      const Assessment assessment = fleet.Assess(series, against_peers);
      GridCell& cell = row.cells[series.benchmark];
      if (cell.assessment < assessment) cell = {assessment, &series};
    }
    device.has_results = !row.cells.empty();
    if (filter.HasDevice(device)) block.rows.push_back(std::move(row));
  }
  return block;
}

}  // namespace

bool GridFilter::HasBenchmark(std::size_t benchmark) {
  if (words_.empty()) return true;
  while (chosen_.size() <= benchmark) {
    const SeriesKey& key = fleet_.benchmarks()[chosen_.size()].key;
    std::string text = Label(key);
    if (HasShortenedLabel(key)) {
      for (const auto& [name, value] : key.params) text += fmt::format(" {}={}", name, value);
    }
    chosen_.push_back(HasWords(text, words_));
  }
  return chosen_[benchmark];
}

bool GridFilter::HasDevice(const FleetDevice& device) const {
  // A GPU without results gets a row, since that is unusual. A CPU without results does not.
  const bool is_expected = device.id != kCpuDevice && words_.empty();
  return models_.contains(device.model) && (is_expected || device.has_results);
}

bool HasWords(const std::string& text, const std::string& words) {
  return std::ranges::all_of(Split(Lower(words), " "), [lower = Lower(text)](const auto& word) {
    return lower.find(word) != std::string::npos;
  });
}

std::string AgentState(const FleetHost& host, TimePoint now) {
  if (host.silent) return "silent for " + FormatRoughly(now - *host.last_heard);
  return host.deferred.empty() ? "" : "busy: " + host.deferred;
}

void AddGrid(const PageContext& context, FleetReader& fleet, GridFilter& filter,
             DecisionsInForce& in_force, const std::vector<std::string>& names, bool against_peers,
             Json& values) {
  std::vector<FleetHost> hosts =
      Collect(names, [&fleet](const std::string& name) { return fleet.ReadHost(name).value(); });
  const std::vector<HostRows> blocks =
      Collect(hosts, [&](FleetHost& host) { return RowsOf(host, fleet, filter, against_peers); });
  GridWriter writer(context, fleet, in_force);
  writer.AddColumns(blocks, values);
  values.Set("has_blocks", !blocks.empty());
  values.Set("blocks", Json::Array(blocks, [&writer](const HostRows& block) {
               return writer.BlockValues(block);
             }));
}

}  // namespace benchwatch::daemon
