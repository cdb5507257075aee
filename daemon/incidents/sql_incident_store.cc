#include "daemon/incidents/sql_incident_store.h"

#include <algorithm>

#include "daemon/incidents/mutes.h"
#include "daemon/incidents/routing.h"

namespace benchwatch::daemon {
namespace {

// The lines of one fault come within a second, and its alert is due within five.
constexpr Duration kLongestFaultWait = std::chrono::seconds(2);
// A costlier remedy this soon after the alert is taken to be part of the same news.
constexpr Duration kSameNews = std::chrono::minutes(1);

}  // namespace

void SqlIncidentStore::Save(const IncidentFinding& entry) {
  IncidentTable incidents = store_.incidents();
  const std::optional<std::string> was_alone = incidents.OnlyOpenHost(entry.incident);
  incidents.SaveFinding(entry);
  Incident incident = incidents.Head(entry.incident);
  hosts_.insert(entry.finding.series.key.host);
  // A host can be at fault only while it is alone in its incident, which may have just changed.
  if (was_alone) hosts_.insert(*was_alone);
  if (const auto alone = incidents.OnlyOpenHost(entry.incident)) hosts_.insert(*alone);
  if (entry.finding.closed) {
    if (incident.resolved || incidents.HasOpenFinding(incident.id)) return;
    incident.resolved = now_;
    incidents.SaveState(incident);
    for (const Route& route : settings_.routes) {
      if (store_.notices().IsTold(route.channel, incident.id)) {
        Queue(route, incident.id, IncidentEvent::kResolved);
      }
    }
    return;
  }
  if (incident.resolved) {
    incident.resolved = incident.announced = std::nullopt;
    incidents.SaveState(incident);
  }
  if (const auto& fault = entry.finding.fault; fault && fault->severity > incident.severity) {
    incident.severity = fault->severity;
    incidents.SetSeverity(incident.id, incident.severity);
  }
  Announce(incident, entry.finding);
}

void SqlIncidentStore::Escalate(const IncidentFinding& entry) {
  const Incident incident = store_.incidents().Head(entry.incident);
  // An alert that is still waiting will have the news.
  const Duration same_news =
      entry.finding.fault->severity > incident.severity ? kLongestFaultWait : kSameNews;
  if (incident.announced && now_ - *incident.announced >= same_news) AnnounceUpdate(entry);
}

void SqlIncidentStore::AnnounceUpdate(const IncidentFinding& entry) {
  if (IsMuted(entry.finding)) return;
  for (const Route& route : settings_.routes) {
    if (store_.notices().IsTold(route.channel, entry.incident)) {
      Queue(route, entry.incident, IncidentEvent::kReminder);
    }
  }
}

void SqlIncidentStore::SendUpdate(IncidentId id) {
  const auto is_silent = [this](const Finding& finding) {
    return finding.closed || IsMuted(finding);
  };
  if (std::ranges::all_of(store_.incidents().Get(id).findings, is_silent)) return;
  for (const Route& route : settings_.routes) {
    if (store_.notices().IsTold(route.channel, id)) Queue(route, id, IncidentEvent::kUpdated);
  }
}

void SqlIncidentStore::AnnounceAll() {
  for (const IncidentId id : store_.incidents().OpenSince(TimePoint::max())) {
    Incident incident = store_.incidents().Get(id);
    for (const Finding& finding : incident.findings) {
      if (finding.closed) continue;
      Announce(incident, finding);
      hosts_.insert(finding.series.key.host);  // Its orders say whether the incident is muted.
    }
  }
}

void SqlIncidentStore::Remind() {
  for (const Route& route : settings_.routes) {
    if (!route.remind_every) continue;
    for (const IncidentId id :
         store_.notices().ToldBefore(route.channel, now_ - *route.remind_every)) {
      if (!store_.actions().On(id).empty() || !store_.notices().IsTold(route.channel, id)) continue;
      const auto is_audible = [this](const Finding& finding) {
        return !finding.closed && !finding.held_back && !IsMuted(finding);
      };
      if (std::ranges::any_of(store_.incidents().Get(id).findings, is_audible)) {
        Queue(route, id, IncidentEvent::kReminder);
      }
    }
  }
}

void SqlIncidentStore::Announce(Incident& incident, const Finding& finding) {
  if (finding.held_back || IsMuted(finding)) return;
  if (!incident.announced) {
    incident.announced = now_;
    store_.incidents().SaveState(incident);
  }
  for (const Route& route : settings_.routes) {
    if (!store_.notices().IsTold(route.channel, incident.id) &&
        Concerns(route, store_, incident.severity, finding)) {
      Queue(route, incident.id,
            finding.relapses > 0 ? IncidentEvent::kReopened : IncidentEvent::kOpened);
    }
  }
}

bool SqlIncidentStore::IsMuted(const Finding& finding) {
  return IsFindingMuted(store_, finding, now_);
}

void SqlIncidentStore::Queue(const Route& route, IncidentId incident, IncidentEvent event) {
  const bool opens = event == IncidentEvent::kOpened || event == IncidentEvent::kReopened;
  const bool is_urgent = store_.incidents().Head(incident).kind == IncidentKind::kHardwareFault;
  const Duration wait =
      is_urgent ? std::min(route.group_wait, kLongestFaultWait) : route.group_wait;
  std::optional<TimePoint> due = opens ? now_ + wait : now_;
  if (event == IncidentEvent::kResolved && !route.send_resolved) due.reset();
  store_.notices().Queue(route.channel, incident, event, now_, due);
  queued_notices_ = true;
}

}  // namespace benchwatch::daemon
