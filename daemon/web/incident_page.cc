// The values for incident.html, incidents.html and incident_cards.html.

#include <fmt/core.h>

#include <algorithm>

#include "core/base/time_text.h"
#include "core/base/units.h"
#include "core/model/diagnosis.h"
#include "core/model/wording/bisection_wording.h"
#include "core/model/wording/incident_wording.h"
#include "core/model/wording/series_names.h"
#include "daemon/store/overview/incident_queries.h"
#include "daemon/web/commits/commit_values.h"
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

Json Card(const Incident& incident, TimePoint now) {
  std::string state = incident.resolved ? "resolved" : "open";
  if (!incident.resolved && !incident.announced)
    state = IsHeldBack(incident) ? "not announced" : "muted";
  if (!incident.resolved && FindAcknowledgement(incident) != nullptr) state = "acknowledged";
  return Json::Object({{"id", incident.id},
                       {"link", "incident/" + std::to_string(incident.id)},
                       {"headline", Title(incident)},
                       {"state", state},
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
                      {"commit", name.commit}}));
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
    const auto percent = median && baseline ? PercentChange(*baseline, *median) : std::nullopt;
    return Json::Object(
        {{"link", SeriesLink(one.id)},
         {"where", DescribeLocation(one.key)},
         {"own", one.id == series.id},
         {"value", median ? FormatQuantity(*median, one.unit) : ""},
         {"shift", percent ? (*percent < 0 ? "-" : "+") + FormatPercent(*percent) : ""}});
  };
  const std::vector<Peer> peers = trace.PeersOf(series.id, kListedPeers);
  const auto own = context.store.peers().LevelOf(series.id);
  Json rows = Json::Array();
  rows.Append(row(series, finding.change || !own ? choices.baseline : own->baseline));
  for (const Peer& peer : peers) rows.Append(row(peer.series, peer.baseline));
  values.Set("has_peers", !peers.empty());
  values.Set("peers", rows);
}

void AddFindings(const AbridgedIncident& abridged, Json& values) {
  const Incident& incident = abridged.incident;
  std::vector<const Finding*> findings = WorstFirst(incident);
  findings.resize(std::min(findings.size(), AbridgedIncident::kWorstFindings));
  values.Set("has_findings", abridged.findings > 1);
  values.Set("more_findings", abridged.findings > findings.size()
                                  ? std::to_string(abridged.findings - findings.size())
                                  : "");
  values.Set("findings", Json::Array(findings, [&incident](const Finding* finding) {
               const Series& series = finding->series;
               return Json::Object(
                   {{"where", DescribeLocation(*finding)},
                    {"host_link", HostLink(series.key.host)},
                    {"what", DescribeProblem(incident.kind, *finding)},
                    {"link", series.id == 0 ? HostLink(series.key.host) : SeriesLink(series.id)},
                    {"since", FormatSeconds(finding->since())},
                    {"state", finding->closed ? ToString(finding->closure) : "open"}});
             }));
}

Json History(const Incident& incident) {
  return Json::Array(Timeline(incident), [](const auto& event) {
    return Json::Object({{"time", FormatSeconds(event.first)}, {"text", event.second}});
  });
}

Json Commands(const Incident& incident) {
  Json commands = Json::Array();
  const auto add = [&commands](const char* purpose, const std::string& command) {
    if (!command.empty()) commands.Append(Json::Object({{"why", purpose}, {"command", command}}));
  };
  if (!incident.resolved) {
    add("Take it on", fmt::format("benchwatch ack {}", incident.id));
    if (IsAboutSeries(incident.kind) || incident.kind == IncidentKind::kFabricFault) {
      add("Live with it", fmt::format("benchwatch accept {}", incident.id));
    } else if (IsAboutEvents(incident.kind)) {
      add("Close it yourself", fmt::format("benchwatch accept {}", incident.id));
    }
  }
  add("Reproduce it", ReproduceCommand(incident));
  add("See it in a terminal", fmt::format("benchwatch show {}", incident.id));
  return commands;
}

Json BisectedLinks(const Incident& incident) {
  Json links = Json::Array();
  for (const Bisection& bisection : incident.bisections) {
    if (const std::string link = LinkOf(bisection); !link.empty()) {
      links.Append(Json::Object({{"link", link}, {"text", BisectionLines(bisection).front()}}));
    }
  }
  return links;
}

}  // namespace

Json IncidentCards(const PageContext& context, std::span<const IncidentId> ids) {
  return Json::Array(ids, [&context](IncidentId id) {
    return Card(context.store.Open<IncidentQueries>().Get(id).incident, context.now);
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
  Json values = Card(incident, context.now);
  values.Set("host", HostName(worst.series.key.host));
  values.Set("host_link", HostLink(worst.series.key.host));
  values.Set("evidence", MainEvidenceLines(incident));
  values.Set("bisected", BisectedLinks(incident));
  values.Set("step", DescribeStep(worst));
  values.Set("range", RangeValues(incident, worst));
  values.Set("about_series", worst.series.id != 0);
  values.Set("differences", Json::Array(worst.differences, [&](const Difference& difference) {
               return Json(Describe(difference, incident.kind == IncidentKind::kSlowerThanPeers));
             }));
  values.Set("history", History(incident));
  values.Set("commands", Commands(incident));
  if (worst.series.id != 0) AddChart(context, worst, values);
  AddFindings(abridged, values);
  return {fmt::format("#{} {}", id, Title(incident)), kIncidentPage, values};
}

}  // namespace benchwatch::daemon
