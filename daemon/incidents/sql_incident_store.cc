#include "daemon/incidents/sql_incident_store.h"

#include <algorithm>
#include <utility>

#include "daemon/incidents/maintenance_rules.h"
#include "daemon/incidents/mutes.h"
#include "daemon/incidents/routing.h"
#include "daemon/incidents/severity.h"
#include "daemon/store/fleet/maintenance_table.h"

namespace benchwatch::daemon {
namespace {

// The lines of one fault come within a second, and its alert is due within five.
constexpr Duration kLongestFaultWait = std::chrono::seconds(2);
// A costlier remedy this soon after the alert is taken to be part of the same news.
constexpr Duration kSameNews = std::chrono::minutes(1);

}  // namespace

std::vector<IncidentFinding> SqlIncidentStore::Neighbours(IncidentKind kind,
                                                          const Finding& finding) {
  std::vector<IncidentFinding> neighbours = store_.incidents().Neighbours(kind, finding);
  if (!finding.closed) KeepMaintenanceApart(store_, finding, now_, neighbours);
  return neighbours;
}

void SqlIncidentStore::Save(const IncidentFinding& entry) {
  IncidentTable incidents = store_.incidents();
  const std::optional<std::string> was_alone = incidents.OnlyOpenHost(entry.incident);
  Incident incident = incidents.Head(entry.incident);
  const Severity earlier_severity = incident.severity;
  UpdateSeverity(incident, entry.finding);
  incidents.SaveFinding(entry);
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
  Announce(incident, entry.finding);
  if (incident.severity == earlier_severity) return;
  // Its other findings may now be for channels that take only this severity.
  for (const Finding& other : incidents.Get(incident.id).findings) {
    if (!other.closed) Announce(incident, other);
  }
}

// An incident takes the severity of its first finding, and later findings only raise it.
void SqlIncidentStore::UpdateSeverity(Incident& incident, const Finding& saved) {
  IncidentTable incidents = store_.incidents();
  if (saved.fault && !saved.closed && saved.fault->severity > incidents.OwnSeverity(incident.id)) {
    incidents.SetOwnSeverity(incident.id, saved.fault->severity);
  }
  const Severity severity = SeverityUnderRules(store_, settings_.rules, incident, {&saved, 1});
  const bool is_first = incident.first_host.empty();
  if (is_first || severity > incident.severity) SetSeverity(incident, severity);
}

void SqlIncidentStore::SetSeverity(Incident& incident, Severity severity) {
  if (severity == std::exchange(incident.severity, severity)) return;
  store_.incidents().SetSeverity(incident.id, severity);
}

void SqlIncidentStore::Escalate(const IncidentFinding& entry) {
  const Incident incident = store_.incidents().Head(entry.incident);
  // An alert that is still waiting will have the news.
  const bool is_worse = entry.finding.fault->severity > store_.incidents().OwnSeverity(incident.id);
  const Duration same_news = is_worse ? kLongestFaultWait : kSameNews;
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
    SetSeverity(incident, SeverityUnderRules(store_, settings_.rules, incident, incident.findings));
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
        return !finding.closed && !finding.held_back && !IsMuted(finding) &&
               !AwaitsEndOfMaintenance(store_, finding.series.key.host, now_);
      };
      if (std::ranges::any_of(store_.incidents().Get(id).findings, is_audible)) {
        Queue(route, id, IncidentEvent::kReminder);
      }
    }
  }
}

void SqlIncidentStore::RemindOfHosts(const std::vector<std::string>& hosts, TimePoint time) {
  const auto is_still_wrong = [&](const Finding& finding) {
    return std::ranges::binary_search(hosts, finding.series.key.host) && !finding.closed &&
           !finding.calm_since && !finding.held_back && !IsMuted(finding);
  };
  // What was announced at that very moment needs no reminder.
  const TimePoint latest = time - std::chrono::microseconds(1);
  for (const Route& route : settings_.routes) {
    for (const IncidentId id : store_.notices().ToldBefore(route.channel, latest)) {
      if (store_.notices().IsTold(route.channel, id) &&
          std::ranges::any_of(store_.incidents().Get(id).findings, is_still_wrong)) {
        Queue(route, id, IncidentEvent::kReminder);
      }
    }
  }
}

void SqlIncidentStore::Announce(Incident& incident, const Finding& finding) {
  if (finding.held_back || IsMuted(finding)) return;
  if (MayHaveEndedInMaintenance(store_, incident, finding, now_)) return;
  if (!incident.announced) {
    incident.announced = now_;
    store_.incidents().SetAlertHost(incident.id, finding.series.key.host);
    store_.incidents().SaveState(incident);
  }
  for (const Route& route : settings_.routes) {
    if (!store_.notices().IsTold(route.channel, incident.id) &&
        Concerns(route, store_, incident.severity, finding)) {
      Queue(route, incident.id, OpeningEvent(route, incident.id, finding));
    }
  }
}

// A relapse is news to a channel if all that went before it happened during maintenance.
IncidentEvent SqlIncidentStore::OpeningEvent(const Route& route, IncidentId incident,
                                             const Finding& finding) {
  if (finding.relapses == 0) return IncidentEvent::kOpened;
  const bool is_news = !store_.notices().WasEverTold(route.channel, incident) &&
                       store_.Open<MaintenanceTable>().WasInMaintenance(finding.series.key.host,
                                                                        finding.began, now_);
  return is_news ? IncidentEvent::kOpened : IncidentEvent::kReopened;
}

bool SqlIncidentStore::IsMuted(const Finding& finding) {
  return IsFindingMuted(store_, finding, now_) ||
         store_.Open<MaintenanceTable>().IsInMaintenance(finding.series.key.host, now_);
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
