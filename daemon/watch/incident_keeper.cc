#include "daemon/watch/incident_keeper.h"

#include <algorithm>

#include "core/analysis/grouping.h"
#include "core/base/text.h"
#include "core/model/wording.h"

namespace benchwatch {
namespace {

Finding Describe(Store& store, const Series& series, const Trouble& trouble) {
  const RunSummary first_bad = store.runs().Get(series.id, trouble.first_bad);
  return {.series = series,
          .since = trouble.first_bad.time,
          .change = trouble.change,
          .baseline = trouble.baseline,
          .detail = trouble.change ? "" : first_bad.detail,
          .last_good_commit =
              trouble.last_good ? store.runs().Get(series.id, *trouble.last_good).commit : "",
          .first_bad_commit = first_bad.commit};
}

std::optional<IncidentId> FindSameCause(Store& store, IncidentKind kind, const SeriesKey& key,
                                        const Trouble& trouble) {
  for (const Incident& incident : store.incidents().OpenOnHost(key.host)) {
    if (SharesCause(incident, kind, key, trouble)) return incident.id;
  }
  return std::nullopt;
}

void Announce(Store& store, IncidentId incident, IncidentEvent event, std::span<const Route> routes,
              TimePoint now) {
  for (const Route& route : routes) {
    const TimePoint due = event == IncidentEvent::kOpened ? now + route.group_wait : now;
    store.notices().Queue(route.channel, incident, event, now, due);
  }
}

}  // namespace

bool ReconcileIncidents(Store& store, const Series& series, const SeriesWatch& watch,
                        std::span<const Route> routes, TimePoint now) {
  bool queued = false;
  const auto announce = [&](IncidentId incident, IncidentEvent event) {
    Announce(store, incident, event, routes, now);
    queued = true;
  };

  for (const IncidentKind kind : kSeriesIncidentKinds) {
    const std::optional<Trouble>& trouble = watch.trouble(kind);
    std::optional<IncidentId> incident = store.incidents().Holding(series.id, kind);
    if (!trouble) {
      if (incident && store.incidents().Recover(*incident, series.id, now)) {
        announce(*incident, IncidentEvent::kResolved);
      }
      continue;
    }
    if (!incident) incident = FindSameCause(store, kind, series.key, *trouble);
    if (!incident) {
      incident = store.incidents().Open({.kind = kind,
                                         .severity = SeverityOf(kind),
                                         .host = series.key.host,
                                         .branch = series.key.branch,
                                         .since = trouble->first_bad.time,
                                         .opened = now});
      announce(*incident, IncidentEvent::kOpened);
    }
    store.incidents().SaveFinding(*incident, Describe(store, series, *trouble));
  }
  return queued;
}

bool ReconcileDevices(Store& store, const std::string& host, const std::vector<Device>& devices,
                      std::span<const Route> routes, TimePoint now) {
  if (devices.empty()) return false;  // The agent has not looked yet.
  std::vector<std::string> lines;
  for (const Device& device : devices) {
    if (!device.usable()) lines.push_back(DescribeDevice(device));
  }
  const std::string detail = Join(lines, "\n");

  constexpr IncidentKind kKind = IncidentKind::kUnmeasuredGpu;
  const std::vector<Incident> open = store.incidents().OpenOnHost(host);
  const auto known = std::ranges::find(open, kKind, &Incident::kind);
  if (known == open.end()) {
    if (detail.empty()) return false;
    const IncidentId id = store.incidents().Open({.kind = kKind,
                                                  .severity = SeverityOf(kKind),
                                                  .host = host,
                                                  .detail = detail,
                                                  .since = now,
                                                  .opened = now});
    Announce(store, id, IncidentEvent::kOpened, routes, now);
  } else if (detail.empty()) {
    store.incidents().Resolve(known->id, now);
    Announce(store, known->id, IncidentEvent::kResolved, routes, now);
  } else {
    if (detail != known->detail) store.incidents().SetDetail(known->id, detail);
    return false;
  }
  return true;
}

}  // namespace benchwatch
