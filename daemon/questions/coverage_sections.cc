#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "core/base/lookup.h"
#include "core/base/text.h"
#include "core/model/wording/series_names.h"
#include "daemon/questions/fleet_sections.h"
#include "daemon/questions/report_parts.h"
#include "daemon/store/overview/fleet_queries.h"

namespace benchwatch::daemon {
namespace {

constexpr std::size_t kMostUnmeasuredListed = 20;
constexpr std::size_t kMostModelsListed = 20;
constexpr std::size_t kMostVersionsOfEach = 8;
constexpr std::size_t kMostHostsOfVersion = 3;
// A device's versions are taken from so many of its series, since a user's program records few.
constexpr std::size_t kSeriesAskedForVersions = 2;

struct CoveredDevice {
  DevicePlace place;
  std::string model;
  std::optional<TimePoint> last_measured;  // It is exact only if it is before the period.
  TextMap environment;                     // Empty unless it was measured in the period.
};

std::optional<TimePoint> LastMeasured(const ReportScope& scope,
                                      const std::vector<const SeriesLevel*>& newest_first) {
  std::optional<TimePoint> last;
  for (const SeriesLevel* series : newest_first) {
    if (last >= scope.since || last >= series->time) break;
    const bool is_latest = series->outcome == Outcome::kOk && series->time < scope.until;
    last = std::max(last, is_latest ? series->time
                                    : scope.context.store.Open<ReportQueries>().LastMeasured(
                                          series->level.series, scope.until));
  }
  return last;
}

// What the series' last run in the period recorded. Later runs may have other versions.
TextMap EnvironmentInPeriod(const ReportScope& scope, const SeriesLevel& series) {
  Store& store = scope.context.store;
  const SeriesId id = series.level.series;
  if (series.time < scope.until) return store.Open<FleetQueries>().EnvironmentOf(id);
  const std::vector<RunSummary> last =
      store.runs().Latest(id, 1, scope.until - Duration(1), /*excluded_too=*/false);
  if (last.empty() || last.back().place.time < scope.since) return {};
  const std::vector<PlacedRun> runs =
      store.runs().UpTo(store.series().Get(id), last.back().place, 1);
  return runs.empty() ? TextMap() : runs.back().measurement.environment;
}

CoveredDevice Cover(const ReportScope& scope, const FleetRanking::Card& card) {
  std::vector<const SeriesLevel*> series = card.series;
  std::ranges::stable_sort(series, std::greater(), &SeriesLevel::time);
  CoveredDevice device{
      card.place,
      scope.selection.ModelOf(card.place.host, card.place.device, series.front()->level.series),
      LastMeasured(scope, series)};
  if (!(device.last_measured >= scope.since)) return device;
  series.resize(std::min(series.size(), kSeriesAskedForVersions));
  for (const SeriesLevel* one : series) {
    if (device.environment.contains("driver") || one->time < scope.since) break;
    device.environment.merge(EnvironmentInPeriod(scope, *one));
  }
  return device;
}

// The selected devices in service: those with results, and the cards that agents have reported.
std::vector<CoveredDevice> CoveredDevices(const ReportScope& scope, const FleetRanking& ranking) {
  std::vector<CoveredDevice> devices;
  std::set<DevicePlace> measured;
  for (const FleetRanking::Card& card : ranking.cards()) {
    devices.push_back(Cover(scope, card));
    measured.insert(card.place);
  }
  for (const DevicePlace& gpu : scope.context.store.Open<ReportQueries>().ExpectedGpus()) {
    if (measured.contains(gpu) || !scope.selection.Has(gpu.host, gpu.device)) continue;
    devices.push_back({gpu, scope.selection.ModelOf(gpu.host, gpu.device)});
  }
  return devices;
}

// Rounds down, so that 100% means all.
std::string Share(std::size_t part, std::size_t whole) {
  return fmt::format("{}%", 100 * part / whole);
}

// "rig-01, rig-02, rig-03 and 9 more"
std::string SomeOf(const std::set<std::string>& hosts) {
  std::vector<std::string> named;
  for (const std::string& host : hosts) {
    if (named.size() < kMostHostsOfVersion && !host.empty()) named.push_back(host);
  }
  const std::size_t more = named.empty() ? 0 : hosts.size() - named.size();
  return Join(named, ", ") + (more == 0 ? "" : fmt::format(" and {} more", more));
}

void AddModelTable(const ReportScope& scope, const std::vector<CoveredDevice>& devices,
                   Document::Section& section) {
  std::map<std::string, std::pair<std::size_t, std::size_t>> models;  // All, and the measured.
  for (const CoveredDevice& device : devices) {
    auto& [all, measured] = models[device.model.empty() ? "(not recorded)" : device.model];
    ++all;
    if (device.last_measured >= scope.since) ++measured;
  }
  std::vector<std::pair<std::string, std::pair<std::size_t, std::size_t>>> largest(models.begin(),
                                                                                   models.end());
  std::ranges::stable_sort(largest, std::greater(),
                           [](const auto& model) { return model.second.first; });
  largest.resize(std::min(largest.size(), kMostModelsListed));
  Document::Grid grid{{{"Model"}, {"In service", true}, {"Measured", true}, {"Share", true}}};
  for (const auto& [model, counts] : largest) {
    grid.rows.push_back({model, std::to_string(counts.first), std::to_string(counts.second),
                         Share(counts.second, counts.first)});
  }
  AddTable(section, std::move(grid), models.size(), "Select one with --model.");
}

void AddCoverageSection(const ReportScope& scope, const std::vector<CoveredDevice>& devices,
                        Document& document) {
  std::set<std::string> hosts;
  std::vector<const CoveredDevice*> missed;
  for (const CoveredDevice& device : devices) {
    hosts.insert(device.place.host);
    if (!(device.last_measured >= scope.since)) missed.push_back(&device);
  }
  const std::size_t measured = devices.size() - missed.size();
  const std::string sentence =
      devices.empty()
          ? "no device is in service, so nothing was measured."
          : fmt::format("{} of {} ({}) on {} had a result in this period.", measured,
                        Count(std::ssize(devices), "device"), Share(measured, devices.size()),
                        Count(std::ssize(hosts), "host"));
  document.summary.push_back("Coverage: " + sentence);
  const char* lead = devices.empty()
                         ? "No device is in service."
                         : "How many of the devices that are now in service had a result in this "
                           "period. Skipped, disturbed and failed runs do not count.";
  Document::Section section{"Coverage", {Document::Paragraph{lead}}};
  AddModelTable(scope, devices, section);

  std::ranges::sort(missed, {}, [](const CoveredDevice* one) {
    return std::tie(one->last_measured, one->place);
  });
  Document::Grid grid{{{"Host"}, {"Device"}, {"Model"}, {"Last measured"}}};
  for (const CoveredDevice* device : missed) {
    if (grid.rows.size() == kMostUnmeasuredListed) break;
    grid.rows.push_back({device->place.host, ShortDevice(device->place.device), device->model,
                         device->last_measured ? FormatMinutes(*device->last_measured) : "never"});
  }
  if (!missed.empty())
    section.blocks.emplace_back(Document::Subheading{"Not measured, the longest first"});
  AddTable(section, std::move(grid), missed.size(),
           "Narrow the report with --host, --label or --model.");
  document.sections.push_back(std::move(section));
}

struct VersionUse {
  std::string version;
  std::size_t devices = 0;
  std::set<std::string> hosts;
};

// Adds the versions of one thing, the commonest first.
void AddVersionRows(const std::string& title, const std::map<std::string, VersionUse>& by_version,
                    Document::Grid& grid) {
  std::vector<VersionUse> uses;
  for (const auto& [version, use] : by_version) uses.emplace_back(use).version = version;
  std::ranges::stable_sort(uses, std::greater(),
                           [](const VersionUse& use) { return use.hosts.size(); });
  if (uses.size() > kMostVersionsOfEach) {
    VersionUse rest{fmt::format("{} other versions", uses.size() - kMostVersionsOfEach + 1)};
    for (; uses.size() >= kMostVersionsOfEach; uses.pop_back()) {
      rest.devices += uses.back().devices;
      rest.hosts.merge(uses.back().hosts);
    }
    uses.push_back(std::move(rest));
  }
  for (const VersionUse& use : uses) {
    grid.rows.push_back({title, use.version, use.devices == 0 ? "" : std::to_string(use.devices),
                         std::to_string(use.hosts.size()), SomeOf(use.hosts)});
  }
}

void AddVersionSection(const ReportScope& scope, const std::vector<CoveredDevice>& devices,
                       Document& document) {
  Document::Grid grid{{{"Part"}, {"Version"}, {"Devices", true}, {"Hosts", true}, {"On"}}};
  std::vector<std::string> drivers;
  for (const auto& [name, title] : kVersionFacts) {
    std::map<std::string, VersionUse> uses;
    for (const CoveredDevice& device : devices) {
      const std::string version = TextOr(device.environment, name);
      if (version.empty()) continue;
      ++uses[version].devices;
      uses[version].hosts.insert(device.place.host);
    }
    AddVersionRows(title, uses, grid);
    if (std::string_view(name) != "driver") continue;
    for (const auto& row : grid.rows) {
      drivers.push_back(fmt::format("{} on {} host{}", row[1], row[3], row[3] == "1" ? "" : "s"));
    }
  }
  std::map<std::string, VersionUse> agents;
  for (const auto& [host, version] : scope.context.store.Open<ReportQueries>().AgentVersions()) {
    if (!version.empty() && scope.selection.HasHost(host)) agents[version].hosts.insert(host);
  }
  AddVersionRows("Agent", agents, grid);

  if (!drivers.empty())
    document.summary.push_back(fmt::format("Drivers: {}.", Join(drivers, ", ")));
  const char* note = grid.rows.empty() ? "No result of this period has recorded a version."
                                       : "Each device that was measured in this period counts with "
                                         "the versions of its last result in the period.";
  document.sections.push_back({"Versions in use", {Document::Paragraph{note}, std::move(grid)}});
}

}  // namespace

void AddCoverage(const ReportScope& scope, const FleetRanking& ranking, Document& document) {
  const std::vector<CoveredDevice> devices = CoveredDevices(scope, ranking);
  AddCoverageSection(scope, devices, document);
  AddVersionSection(scope, devices, document);
}

}  // namespace benchwatch::daemon
