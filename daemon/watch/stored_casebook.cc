#include "daemon/watch/stored_casebook.h"

#include <algorithm>

namespace benchwatch {

void StoredCasebook::Save(const Case& entry) {
  IncidentTable incidents = store_.incidents();
  incidents.SaveFinding(entry);
  Incident incident = incidents.Head(entry.incident);
  if (entry.finding.closed) {
    if (incident.resolved || incidents.HasOpenFinding(incident.id)) return;
    incident.resolved = now_;
    incidents.SaveState(incident);
    if (incident.announced) Queue(incident.id, IncidentEvent::kResolved);
    return;
  }
  if (incident.resolved) {
    incident.resolved = incident.announced = std::nullopt;
    incidents.SaveState(incident);
  }
  Announce(incident, entry.finding);
}

void StoredCasebook::AnnounceUnmuted() {
  for (const IncidentId id : store_.incidents().Unannounced()) {
    Incident incident = store_.incidents().Get(id);
    for (const Finding& finding : incident.findings) {
      if (!finding.closed) Announce(incident, finding);
    }
  }
}

void StoredCasebook::Announce(Incident& incident, const Finding& finding) {
  if (incident.announced) return;
  if (std::ranges::any_of(store_.actions().Mutes(now_), [&finding](const Action& mute) {
        return Matches(mute.pattern, finding.series.key);
      })) {
    return;
  }
  incident.announced = now_;
  store_.incidents().SaveState(incident);
  Queue(incident.id, finding.relapses > 0 ? IncidentEvent::kReopened : IncidentEvent::kOpened);
}

void StoredCasebook::Queue(IncidentId incident, IncidentEvent event) {
  for (const Route& route : settings_.routes) {
    const TimePoint due = event == IncidentEvent::kResolved ? now_ : now_ + route.group_wait;
    store_.notices().Queue(route.channel, incident, event, now_, due);
  }
  queued_notices_ = true;
}

}  // namespace benchwatch
