// The values for fleet.html.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/base/collect.h"
#include "core/model/selection/host_list.h"
#include "daemon/web/fleet_grid.h"
#include "daemon/web/questions/selector_params.h"
#include "daemon_web_assets.h"

namespace benchwatch::daemon {
namespace {

constexpr std::size_t kMostCards = 5;
constexpr std::size_t kMostDecisionsShown = 3;
constexpr std::size_t kRowsInPage = 100;
constexpr std::size_t kFewestForMap = 6;
constexpr std::size_t kTilesInPage = 500;

// The fleet without its series. Each device has the worst of those that pass the filter.
struct FleetOutline {
  std::vector<FleetHost> hosts;
  int series = 0;
  int learning = 0;
};

// A host that passes the filters.
struct HostSummary {
  const FleetHost* host;
  Condition condition = Condition::kNothing;
  double loss = 0;  // The greatest loss that is beyond noise.
  std::vector<Condition> devices;
};

FleetOutline ReadOutline(FleetReader& fleet, GridFilter& filter, bool against_peers) {
  FleetOutline outline;
  outline.hosts =
      fleet.ReadAll(against_peers, [&](FleetDevice& device, const SeriesStanding& series) {
        ++outline.series;
        outline.learning += static_cast<int>(!series.baseline);
        if (!filter.HasBenchmark(series.benchmark)) return;
        device.has_results = true;
        // What goes wrong on a branch is likely that branch's code, and says nothing of the
        // machine.
        if (!fleet.benchmarks()[series.benchmark].key.branch.empty()) return;
        device.worst = std::max(device.worst, fleet.Assess(series, against_peers));
      });
  return outline;
}

Condition ConditionOf(const FleetHost& host, const FleetDevice& device) {
  const bool has_fault =
      !device.id.empty() && std::ranges::count(host.troubles, device.id, &HostTrouble::device) > 0;
  if (has_fault || !device.problem.empty()) return Condition::kAlarm;
  if (host.silent) return std::max(device.worst.condition, Condition::kSilent);
  return std::max(device.worst.condition,
                  device.deferred.empty() ? Condition::kNothing : Condition::kBusy);
}

HostSummary SummaryOf(const FleetHost& host, const GridFilter& filter) {
  HostSummary summary{&host, host.deferred.empty() ? Condition::kNothing : Condition::kBusy};
  if (!host.troubles.empty()) summary.condition = Condition::kAlarm;
  if (host.silent) summary.condition = Condition::kSilent;
  for (const FleetDevice& device : host.devices) {
    if (!filter.HasDevice(device)) continue;
    summary.devices.push_back(ConditionOf(host, device));
    summary.condition = std::max(summary.condition, summary.devices.back());
    if (device.worst.condition >= Condition::kWorse) {
      summary.loss = std::max(summary.loss, device.worst.loss.value_or(0));
    }
  }
  return summary;
}

std::set<std::string> AllModels(const FleetOutline& outline) {
  std::set<std::string> models;
  for (const FleetHost& host : outline.hosts) {
    for (const FleetDevice& device : host.devices) models.insert(device.model);
  }
  return models;
}

// The whole name of a model, as the page's list gives it, selects no other model.
std::set<std::string> SelectedModels(std::set<std::string> models, const std::string& pattern) {
  if (!pattern.empty() && models.contains(pattern)) return {pattern};
  std::erase_if(models,
                [&pattern](const std::string& model) { return !MatchesModel(pattern, model); });
  return models;
}

// By name.
std::vector<HostSummary> SelectedHosts(const FleetOutline& outline, const Selector& selector,
                                       const GridFilter& filter, bool needs_device) {
  const HostList list(selector.hosts);
  std::vector<HostSummary> summaries;
  for (const FleetHost& host : outline.hosts) {
    if (!list.Matches(host.name) && !HasWords(host.name, selector.hosts)) continue;
    if (!MatchesLabels(selector.labels, host.labels)) continue;
    HostSummary summary = SummaryOf(host, filter);
    if (!summary.devices.empty() || !needs_device) summaries.push_back(std::move(summary));
  }
  return summaries;
}

void SortWorstFirst(std::vector<HostSummary>& summaries) {
  std::ranges::stable_sort(summaries, std::greater(), [](const HostSummary& summary) {
    return std::pair(std::max(summary.condition, Condition::kLearning), summary.loss);
  });
}

// Whether all of the names that have a domain have the same one, which tiles then leave out.
bool HaveOneDomain(const std::vector<HostSummary>& summaries) {
  std::set<std::string> domains;
  for (const HostSummary& summary : summaries) {
    const std::string& name = summary.host->name;
    if (const std::size_t dot = name.find('.', 1); dot != std::string::npos) {
      domains.insert(name.substr(dot));
    }
  }
  return domains.size() == 1;
}

void AddMap(const PageContext& context, std::vector<HostSummary> summaries,
            DecisionsInForce& in_force, Json& values) {
  if (summaries.size() < kFewestForMap) return;
  if (summaries.size() > kTilesInPage) SortWorstFirst(summaries);
  const bool one_domain = HaveOneDomain(summaries);
  const PageRange range = Paginate(context.request, summaries.size(), kTilesInPage, "map");
  const auto tile = [&](const HostSummary& summary) {
    const std::string& name = summary.host->name;
    const std::string state = AgentState(*summary.host, context.now);
    const Appearance& appearance = AppearanceOf(summary.condition);
    return Json::Object(
        {{"host", HostName(name)},
         {"short_host", HostName(one_domain ? name.substr(0, name.find('.', 1)) : name)},
         {"link", HostLink(name)},
         {"tone", appearance.tone},
         {"sign", appearance.sign},
         {"hint", state.empty() ? appearance.name : state},
         {"words", WordsOf(in_force.On(SubjectOf(name, "")))},
         {"pips", Json::Array(summary.devices, [](Condition condition) {
            return Json(AppearanceOf(condition).tone);
          })}});
  };
  values.Set("has_map", true);
  values.Set("map", Json::Array(range.Of(summaries), tile));
  values.Set("map_pages", range.Part());
}

// Returns the names of the hosts on the grid's page, and sets its pager.
std::vector<std::string> PageOfHosts(const HttpRequest& request, std::vector<HostSummary> summaries,
                                     Json& values) {
  std::size_t most_rows = 1;
  for (const HostSummary& one : summaries) most_rows = std::max(most_rows, one.devices.size());
  SortWorstFirst(summaries);
  const PageRange range =
      Paginate(request, summaries.size(), std::max<std::size_t>(1, kRowsInPage / most_rows));
  values.Set("pager", range.pager);
  values.Set("anchor", "#grid");
  return Collect(range.Of(summaries), [](const HostSummary& one) { return one.host->name; });
}

void AddInForce(const PageContext& context, const DecisionsInForce& in_force, Json& values) {
  const StandingDecisions all = in_force.All();
  const auto shown = std::span(all).first(std::min(all.size(), kMostDecisionsShown));
  values.Set("in_force", InForceValues(shown, context.now));
  values.Set("more_in_force", all.size() > shown.size() ? std::to_string(all.size()) : "");
}

Json Options(std::set<std::string> all, const std::string& chosen) {
  all.insert(chosen);
  all.erase("");
  return Json::Array(all, [&chosen](const std::string& option) {
    return Json::Object({{"text", option}, {"chosen", option == chosen}});
  });
}

// The totals are for the whole fleet, whatever the filters are.
void AddTotals(const PageContext& context, const FleetOutline& fleet, std::int64_t incidents,
               Json& values) {
  std::set<std::string> labels;
  int silent = 0;
  int busy = 0;
  for (const FleetHost& host : fleet.hosts) {
    for (const auto& [name, value] : host.labels) labels.insert(fmt::format("{}={}", name, value));
    silent += static_cast<int>(host.silent);
    busy += static_cast<int>(!host.deferred.empty());
  }
  Json counts = Json::Array();
  const auto add = [&counts](const char* title, std::int64_t count, const char* tone) {
    counts.Append(Tile(title, std::to_string(count), count > 0 ? tone : ""));
  };
  add(incidents == 1 ? "open incident" : "open incidents", incidents, "bad");
  add(fleet.hosts.size() == 1 ? "host" : "hosts", std::ssize(fleet.hosts), "");
  add("silent", silent, "bad");
  add("busy", busy, "");
  add("series", fleet.series, "");
  add("still learning", fleet.learning, "");
  values.Set("counts", counts);
  values.Set("label_options", Options(labels, context.request.Param("label")));
  values.Set("model_options", Options(AllModels(fleet), context.request.Param("model")));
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
  const Selector selector = SelectorOf(request);
  FleetReader reader(context);
  GridFilter filter(request, reader);
  const FleetOutline fleet = ReadOutline(reader, filter, against_peers);
  filter.SetModels(SelectedModels(AllModels(fleet), selector.model));
  const std::vector<HostSummary> selected = SelectedHosts(
      fleet, selector, filter, !selector.model.empty() || request.params.contains("benchmark"));
  const std::vector<IncidentId> open = OpenIncidentIds(context.store, std::nullopt);
  Json values = Json::Object({{"empty", fleet.hosts.empty() && open.empty()},
                              {"against_peers", against_peers},
                              {"host_words", request.Param("host")},
                              {"benchmark_words", request.Param("benchmark")}});
  DecisionsInForce in_force(context);
  AddTotals(context, fleet, std::ssize(open), values);
  AddIncidents(context, open, values);
  AddInForce(context, in_force, values);
  AddMap(context, selected, in_force, values);
  AddGrid(context, reader, filter, in_force, PageOfHosts(request, selected, values), against_peers,
          values);
  return {open.empty() ? "Fleet" : fmt::format("({}) Fleet", open.size()), kFleetPage, values};
}

}  // namespace benchwatch::daemon
