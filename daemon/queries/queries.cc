#include "daemon/queries/queries.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/analysis/incidents/differences.h"
#include "core/base/text.h"
#include "core/base/unit_spellings.h"
#include "core/model/selection/environment_match.h"
#include "core/os/environment.h"
#include "daemon/incidents/series_state_cache.h"
#include "daemon/queries/deviations.h"
#include "daemon/queries/hardware_history.h"
#include "daemon/store/export_span.h"
#include "daemon/store/fleet/maintenance_table.h"
#include "daemon/store/history/import_table.h"
#include "daemon/store/selection.h"

namespace benchwatch::daemon {
namespace {

constexpr int kMostSeries = 10'000;
constexpr int kMostRunsInAll = 200'000;
constexpr int kMostIncidents = 1000;
constexpr int kMostActions = 10'000;
constexpr std::size_t kExportPageBytes = 1U << 20U;

int Limit(int asked, int usual, int most) { return std::min(asked > 0 ? asked : usual, most); }

// Where an export goes on: in `series`, after `after`.
struct ExportCursor {
  SeriesId series = 0;
  std::optional<RunPlace> after;
};

ExportCursor ReadCursor(const std::string& page) {
  if (page.empty()) return {};
  const std::vector<std::string> parts = Split(page, ":");
  if (parts.size() != 3 || !ParseInteger(parts[0]) || !ParseInteger(parts[1]) ||
      !ParseInteger(parts[2])) {
    throw InputError({"the page token is not one that this daemon gave"});
  }
  return {*ParseInteger(parts[0]),
          RunPlace{FromMicros(*ParseInteger(parts[1])), *ParseInteger(parts[2])}};
}

// The runs of one series that an export reads.
struct ExportPart {
  std::optional<RunPlace> after;
  RunPlace last;
  bool hides_direction = false;
};

// Adds runs to `page`, which holds `bytes`. It sets the page's `next` once that is full.
void ExportSeries(Store& store, const Series& series, const ExportQuery& query,
                  const ExportPart& part, std::size_t& bytes, ExportPage& page) {
  store.runs().ForEachMeasurement(series, query, part.after, [&](PlacedRun run) {
    auto& [place, median, next, placement] = run;
    if (place > part.last) return false;
    if (!MatchesEnvironment(query.environment, next.environment)) return true;
    if (part.hides_direction) next.better.reset();
    bytes += ApproximateBytes(next);
    page.measurements.push_back(std::move(next));
    if (bytes < kExportPageBytes) return true;
    page.next = fmt::format("{}:{}:{}", series.id, ToMicros(place.time), place.sequence);
    return false;
  });
}

// Sets the hosts of `status`. Of more than `most`, those with warnings or silent `since` are kept.
void ListHosts(Store& store, const SeriesFilter& filter, int most, TimePoint since,
               Status& status) {
  if (filter.host.empty() && filter.selector.empty()) {
    status.hosts = store.hosts().ListSome(most, since);
    status.host_count = store.hosts().Count();
    return;
  }
  Selection selection = store.Open<SelectionQueries>().Select(filter.selector);
  for (const std::string& name :
       filter.host.empty() ? selection.Hosts() : std::vector{filter.host}) {
    if (!selection.HasHost(name)) continue;
    for (Host& host : store.hosts().List(name)) status.hosts.push_back(std::move(host));
  }
  status.host_count = std::ssize(status.hosts);
  if (status.host_count <= most) return;
  std::ranges::stable_partition(status.hosts, [since](const Host& host) {
    return host.last_heard < since || !WarningsAbout(host).empty() ||
           !std::ranges::all_of(host.report.devices, &Device::usable);
  });
  status.hosts.resize(static_cast<std::size_t>(most));
  std::ranges::sort(status.hosts, {}, [](const Host& host) { return host.identity.host; });
}

// The windows that are planned or in force for any host that `filter` selects.
std::vector<Action> ListMaintenance(Store& store, const SeriesFilter& filter, TimePoint now) {
  const auto table = store.Open<MaintenanceTable>();
  Selection selection = store.Open<SelectionQueries>().Select(filter.selector);
  const auto is_selected = [&](const std::string& host) {
    return (filter.host.empty() || host == filter.host) && selection.HasHost(host);
  };
  std::vector<Action> windows;
  for (const MaintenanceWindow& window : table.Unfinished()) {
    if (window.ends > now && std::ranges::any_of(table.HostsOf(window.action.id), is_selected)) {
      windows.push_back(window.action);
    }
  }
  return windows;
}

}  // namespace

Status Queries::GetStatus(const SeriesFilter& filter, int most_series) const {
  Status status{.version = std::string(Version()),
                .time = clock_.Now(),
                .main_branch = settings().main_branch};
  readers_.Read([&](Store& store) {
    status.measurements = store.runs().CountKept();
    const int most = Limit(most_series, 100, kMostSeries);
    ListHosts(store, filter, most, status.time - silence_, status);
    status.open_incidents = store.incidents().List({.open_only = true,
                                                    .host = filter.host,
                                                    .most = kMostIncidents,
                                                    .selector = filter.selector});
    status.latest = ReadHistories(store, {filter, most, 1}, Scope::kPresent);
    status.mutes = store.actions().Mutes(status.time);
    status.maintenance = ListMaintenance(store, filter, status.time);
    status.deviations = FindDeviations(store, settings().suite, filter);
    status.channels = ChannelStates(store);
  });
  for (Host& host : status.hosts) {
    host.online = agents_.Has(host.identity.host) && status.time - host.last_heard < silence_;
  }
  return status;
}

std::vector<ChannelState> Queries::ChannelStates(Store& store) const {
  std::vector<ChannelState> channels;
  for (const Route& route : settings().routes) {
    channels.push_back(store.notices().StateOf(route.channel));
  }
  for (const std::string& name : settings().heartbeats) {
    channels.push_back(store.notices().StateOf(name));
  }
  return channels;
}

Histories Queries::GetHistory(const HistoryQuery& query) const {
  const int most_runs = Limit(query.most_runs, 100, kMostRunsInAll);
  const int most_series =
      Limit(query.most_series, 10, std::min(kMostSeries, kMostRunsInAll / most_runs));
  Histories histories;
  readers_.Read([&](Store& store) {
    if (!query.hardware) {
      histories = ReadHistories(store, {query.filter, most_series, most_runs, query.until},
                                Scope::kAllStored);
    }
    AddHardwareHistory(store, {query.filter, most_series, most_runs, query.until, query.hardware},
                       histories);
  });
  return histories;
}

std::vector<Incident> Queries::ListIncidents(IncidentQuery query) const {
  query.most = Limit(query.most, 100, kMostIncidents);
  std::vector<Incident> incidents;
  readers_.Read([&](Store& store) { incidents = store.incidents().List(query); });
  return incidents;
}

std::vector<Action> Queries::ListActions(int most) const {
  std::vector<Action> actions;
  readers_.Read(
      [&](Store& store) { actions = store.actions().Latest(Limit(most, 100, kMostActions)); });
  return actions;
}

std::vector<ImportRecord> Queries::ListImports(int most) const {
  std::vector<ImportRecord> imports;
  readers_.Read([&](Store& store) {
    imports = store.Open<ImportTable>().Latest(Limit(most, 100, kMostActions));
  });
  return imports;
}

ExportPage Queries::Export(const ExportQuery& query, const std::string& page) const {
  ExportCursor cursor = ReadCursor(page);
  ExportPage result;
  std::size_t bytes = 0;
  const std::string main_branch = settings().main_branch;
  readers_.Read([&](Store& store) {
    auto spans = store.Open<ExportSpans>();
    while (result.next.empty()) {
      std::optional<Series> series = store.series().NextMatching(query.filter, cursor.series);
      if (!series) return;
      if (series->id != cursor.series) cursor.after.reset();
      const RunPlace last = spans.Narrow(series->id, query, cursor.after);
      // The first release may only have guessed that lower is better, so that is not exported.
      const bool is_guessed = WasRateMisreadByFirstRelease(series->unit) &&
                              store.series().Find(series->key).value().direction_in_doubt;
      if (series->key.branch.empty()) series->key.branch = main_branch;
      ExportSeries(store, *series, query, {cursor.after, last, is_guessed}, bytes, result);
      cursor = {series->id + 1};
    }
  });
  return result;
}

Histories Queries::ReadHistories(Store& store, const HistoryQuery& query, Scope scope) const {
  const bool retired_too = scope == Scope::kAllStored;
  const std::vector<Series> listed =
      store.series().List(query.filter, query.most_series, retired_too);
  Histories histories{.matching = std::ssize(listed) < query.most_series
                                      ? std::ssize(listed)
                                      : store.series().CountMatching(query.filter, retired_too)};
  const TimePoint until = query.until.value_or(TimePoint::max());
  const Rules rules = settings().rules;
  for (const Series& series : listed) {
    SeriesHistory history{series, ReadSeriesState(store, series, rules).levels().standing(),
                          store.runs().Latest(series.id, query.most_runs, until,
                                              /*excluded_too=*/scope == Scope::kAllStored)};
    if (!history.runs.empty()) {
      history.changes = store.changes().Between(series.id, history.runs.front().place.time, until);
      history.counter_changes = FindCounterChanges(history.runs);
    }
    histories.series.push_back(std::move(history));
  }
  return histories;
}

}  // namespace benchwatch::daemon
