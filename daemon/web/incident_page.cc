// The values for incident.html, incidents.html and incident_cards.html.

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/base/units.h"
#include "core/model/diagnosis.h"
#include "core/model/wording/incident_ending.h"
#include "core/model/wording/incident_wording.h"
#include "core/model/wording/series_names.h"
#include "daemon/store/overview/incident_queries.h"
#include "daemon/web/commits/commit_values.h"
#include "daemon/web/decisions/history.h"
#include "daemon/web/decisions/in_force.h"
#include "daemon/web/decisions/posted_action.h"
#include "daemon/web/pages.h"
#include "daemon/web/questions/selector_params.h"
#include "daemon/web/series_chart.h"
#include "daemon_web_assets.h"

namespace benchwatch::daemon {
namespace {

constexpr int kIncidentsInPage = 20;
constexpr int kRunsBefore = 60;
constexpr int kRunsAfterClosing = 30;
constexpr int kMostRunsSince = 5000;
constexpr int kListedPeers = 8;
constexpr std::size_t kHostsInPage = 200;
constexpr std::size_t kMostRelatedDecisions = 20;

std::string StateInWords(const Incident& incident) {
  if (incident.resolved) {
    const std::string ending = HowItEnded(incident);
    return ending.empty() ? "resolved" : ending;
  }
  if (FindAcknowledgement(incident) != nullptr) return "acknowledged";
  if (incident.announced) return "open";
  return IsHeldBack(incident) ? "not announced" : "muted";
}

// Who has last acknowledged or accepted it, and why.
std::string LatestAnswer(const Incident& incident) {
  return incident.actions.empty() ? "" : Sentence(incident.actions.back());
}

Json Card(const Incident& incident, DecisionsInForce& in_force, TimePoint now) {
  const std::string state = StateInWords(incident);
  const std::string words = in_force.WordsOn(incident);
  return Json::Object({{"id", incident.id},
                       {"link", "incident/" + std::to_string(incident.id)},
                       {"headline", Title(incident)},
                       {"state", state},
                       {"words", words == state ? "" : words},
                       {"answer", LatestAnswer(incident)},
                       {"kind", KindName(incident)},
                       {"severity", ToString(incident.severity)},
                       {"tone", incident.resolved ? "resolved" : ToString(incident.severity)},
                       {"began", Ago(Since(incident), now)},
                       {"cause", IsAboutSeries(incident.kind) ? Diagnose(incident).text : ""}});
}

Json DescribeStep(const Finding& finding) {
  if (!finding.change) return {};
  const Change& change = *finding.change;
  Json sides = Json::Array();
  const auto add = [&](const char* side, const RunName& name, RunPlace place) {
    sides.Append(
        Json::Object({{"side", side},
                      {"link", Link(SeriesLink(finding.series.id), {{"run", FormatPlace(place)}})},
                      {"name", ShortName(name.run, name.id)},
                      {"time", FormatSeconds(place.time)},
                      {"commit", ShortCommit(name.commit)}}));
  };
  if (!change.gradual) {
    add("last good", change.last_run_before, change.last_before);
    add("first bad", change.first_run_after, change.first_after);
  }
  return Json::Object({{"text", DescribeChange(finding.series, change)}, {"sides", sides}});
}

void AddChart(const PageContext& context, const Finding& finding, Json& values) {
  const Series& series = finding.series;
  const auto trace = context.store.Open<TraceQueries>();
  ChartOptions choices{.peers = true};
  choices.stretch.first.time = trace.Earlier(series.id, finding.since(), kRunsBefore);
  choices.stretch.last.time = trace.Later(series.id, finding.since(), kMostRunsSince);
  if (finding.closed) {
    choices.stretch.last.time = std::min(
        choices.stretch.last.time,
        trace.Later(series.id, finding.ended.value_or(*finding.closed), kRunsAfterClosing));
  }
  if (finding.gap) choices.baseline = finding.gap->expected;
  values.Set("benchmark", Label(series.key));
  values.Set("whereabouts", DescribeLocation(finding));
  values.Set("series_link", SeriesLink(series.id));
  values.Set("chart", ChartOf(context.store, series, choices).data);
  values.Set("chart_link", Link(SeriesLink(series.id), {{"peers", "show"}}));

  // The table gives the values at the end of the chart.
  const auto row = [&](const Series& one, const std::optional<double>& baseline) {
    const auto median = trace.LastMedian(one.id, TimePoint::min(), choices.stretch.last.time);
    return PeerRow(one, median, baseline, one.id == series.id);
  };
  const std::vector<Peer> peers = trace.PeersOf(series.id, kListedPeers);
  const auto own = context.store.peers().LevelOf(series.id);
  Json rows = Json::Array();
  rows.Append(row(series, finding.change || !own ? choices.baseline : own->baseline));
  for (const Peer& peer : peers) rows.Append(row(peer.series, peer.baseline));
  values.Set("has_peers", !peers.empty());
  values.Set("peers", rows);
  values.Set("peers_link", PeersLink(series.id));
  values.Set("has_many_params", HasShortenedLabel(series.key));
}

void AddHosts(const PageContext& context, IncidentId id, Json& values) {
  const std::vector<IncidentHost> hosts = context.store.Open<IncidentQueries>().Hosts(id);
  if (hosts.size() < 2) return;
  const PageRange range = Paginate(context.request, hosts.size(), kHostsInPage, "hosts");
  values.Set("host_count", Count(std::ssize(hosts), "host"));
  values.Set("host_pages", range.Part());
  values.Set("hosts", Json::Array(range.Of(hosts), [](const IncidentHost& host) {
               return Json::Object({{"name", HostName(host.name)},
                                    {"link", HostLink(host.name)},
                                    {"is_open", host.is_open}});
             }));
}

void AddFindings(const PageContext& context, const AbridgedIncident& abridged, Json& values) {
  const Incident& incident = abridged.incident;
  const PageRange range =
      Paginate(context.request, abridged.findings, AbridgedIncident::kWorstFindings, "findings");
  const std::vector<Finding> findings = context.store.Open<IncidentQueries>().Findings(
      incident.id, range.first, range.end - range.first);
  values.Set("has_findings", abridged.findings > 1);
  values.Set("finding_pages", range.Part());
  values.Set("findings", Json::Array(findings, [&incident](const Finding& finding) {
               const Series& series = finding.series;
               return Json::Object(
                   {{"where", DescribeLocation(finding)},
                    {"host_link", HostLink(series.key.host)},
                    {"what", DescribeProblem(incident.kind, finding)},
                    {"link", series.id == 0 ? HostLink(series.key.host) : SeriesLink(series.id)},
                    {"since", FormatSeconds(finding.since())},
                    {"state", finding.closed ? ToString(finding.closure) : "open"}});
             }));
}

// The incident's own timeline, with what was decided about its worst finding while it was open.
void AddHistory(const PageContext& context, const Incident& incident, const Finding& worst,
                Json& values) {
  auto events = Timeline(incident);
  DecisionHistory history(context.store, worst.series);
  const auto is_related = [&incident](const Action& action) {
    return action.incident == 0 && action.time <= incident.resolved.value_or(TimePoint::max());
  };
  const auto related = history.Latest(kMostRelatedDecisions, is_related, incident.opened);
  // A decision that closed the incident has the time of its end, and goes before that.
  const std::ptrdiff_t after = incident.resolved ? 1 : 0;
  for (const Action& action : std::views::reverse(related)) {
    events.emplace(events.end() - after, action.time, Sentence(action));
  }
  std::ranges::stable_sort(events, {}, &std::pair<TimePoint, std::string>::first);
  values.Set("history", Json::Array(events, [](const auto& event) {
               return Json::Object({{"time", FormatSeconds(event.first)}, {"text", event.second}});
             }));
  values.Set("decisions_link", related.size() == kMostRelatedDecisions ? history.link() : "");
  if (worst.closed && worst.closure == Closure::kRetired) {
    values.Set("retirement", history.WhoRetired("The device was replaced or has left its host."));
  }
}

// What accepting an incident means, if it can be accepted.
struct Acceptance {
  const char* purpose;
  const char* effect;
};
std::optional<Acceptance> AcceptanceFor(IncidentKind kind) {
  if (IsAboutSeries(kind) || kind == IncidentKind::kFabricFault) {
    return Acceptance{"Live with it",
                      "Closes the incident, and makes the present state the normal one. This "
                      "cannot be undone."};
  }
  if (!IsAboutEvents(kind)) return std::nullopt;
  return Acceptance{"Close it yourself",
                    "Closes the incident without a check of the hardware. This cannot be undone."};
}

std::vector<ActionForm> IncidentForms(const PageContext& context, const Incident& incident,
                                      const std::string& host) {
  if (incident.resolved) return {};
  const TextMap target{{"incident", std::to_string(incident.id)}};
  std::vector<ActionForm> forms{{ActionKind::kAcknowledge, "Acknowledge",
                                 "Tells others that somebody is looking at it.", target}};
  if (const auto acceptance = AcceptanceFor(incident.kind)) {
    forms.push_back({ActionKind::kAccept, "Accept", acceptance->effect, target});
  }
  const std::size_t count = HostsOf(incident).size();
  const std::string hosts = count == 1 ? HostName(host) : fmt::format("its {} hosts", count);
  const bool has_agent = !host.empty() && !context.store.hosts().List(host).empty();
  for (ActionForm& form : HostForms(hosts, target, has_agent, {})) {
    if (form.kind == ActionKind::kMute) {
      form.effect = count == 1 ? MuteEffect(PatternOf(incident))
                               : fmt::format(
                                     "Holds back the alerts about {}. If all of the incident is "
                                     "about one benchmark, it holds back only those.",
                                     hosts);
    }
    forms.push_back(std::move(form));
  }
  return forms;
}

Json Commands(const Incident& incident) {
  Json commands = Json::Array();
  const auto add = [&commands](const char* purpose, const std::string& command) {
    if (!command.empty()) commands.Append(Json::Object({{"why", purpose}, {"command", command}}));
  };
  if (!incident.resolved) {
    add("Take it on", fmt::format("benchwatch ack {}", incident.id));
    if (const auto acceptance = AcceptanceFor(incident.kind)) {
      add(acceptance->purpose, fmt::format("benchwatch accept {}", incident.id));
    }
  }
  add("Reproduce it", ReproduceCommand(incident));
  add("See it in a terminal", fmt::format("benchwatch show {}", incident.id));
  return commands;
}

Json EvidenceValues(const Incident& incident, const Finding& worst) {
  const std::set<std::string> links = ForgeLinksOf(incident, worst);
  return Json::Array(MainEvidenceLines(incident), [&links](const std::string& line) {
    return Json::Object({{"text", line}, {"is_link", links.contains(line)}});
  });
}

}  // namespace

Json IncidentCards(const PageContext& context, std::span<const IncidentId> ids) {
  DecisionsInForce in_force(context);
  return Json::Array(ids, [&](IncidentId id) {
    const Incident incident = context.store.Open<IncidentQueries>().Get(id).incident;
    return Card(incident, in_force, context.now);
  });
}

Page IncidentsPage(const PageContext& context) {
  constexpr int kMostListed = 100'000;
  const HttpRequest& request = context.request;
  const auto queries = context.store.Open<IncidentQueries>();
  const bool only_open = Choice(request, "show", {"all", "open"}) == "open";
  std::vector<IncidentId> ids =
      only_open ? OpenIncidentIds(context.store, std::nullopt) : queries.Latest(kMostListed);
  const std::string selected = KeepSelectedIncidents(context, only_open, ids);
  const PageRange range = Paginate(request, ids.size(), kIncidentsInPage);
  Json options = Json::Array();
  HttpRequest unpaged{.path = request.path, .params = request.params};
  unpaged.params.erase("page");
  unpaged.params["show"] = only_open ? "open" : "";
  options.Append(OptionLink(unpaged, "All", {{"show", ""}}));
  options.Append(OptionLink(unpaged, "Open", {{"show", "open"}}));
  return {"Incidents", kIncidentsPage,
          Json::Object({{"only_open", only_open},
                        {"asked", AskedValues(request)},
                        {"selected", selected},
                        {"options", options},
                        {"cards", IncidentCards(context, range.Of(ids))},
                        {"pager", range.pager}})};
}

Page IncidentPage(const PageContext& context, IncidentId id) {
  AbridgedIncident abridged;
  try {
    abridged = context.store.Open<IncidentQueries>().Get(id);
  } catch (const InputError& error) {
    throw NotFound(error.problem());
  }
  const Incident& incident = abridged.incident;
  const Finding& worst = *WorstFirst(incident).front();
  DecisionsInForce in_force(context);
  Json values = Card(incident, in_force, context.now);
  values.Set("in_force", InForceValues(in_force.On(incident), context.now));
  values.Set("forms", FormValues(IncidentForms(context, incident, worst.series.key.host)));
  values.Set("host", HostName(worst.series.key.host));
  values.Set("host_link", HostLink(worst.series.key.host));
  values.Set("is_fabric", incident.kind == IncidentKind::kFabricFault);
  values.Set("evidence", EvidenceValues(incident, worst));
  values.Set("step", DescribeStep(worst));
  values.Set("range", RangeValues(incident, worst));
  values.Set("about_series", worst.series.id != 0);
  values.Set("differences", Json::Array(worst.differences, [&](const Difference& difference) {
               return Json(Describe(difference, incident.kind == IncidentKind::kSlowerThanPeers));
             }));
  AddHistory(context, incident, worst, values);
  values.Set("commands", Commands(incident));
  if (worst.series.id != 0) AddChart(context, worst, values);
  AddHosts(context, id, values);
  AddFindings(context, abridged, values);
  return {fmt::format("#{} {}", id, Title(incident)), kIncidentPage, values};
}

}  // namespace benchwatch::daemon
