// The values for series.html, and the same runs as CSV.

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "core/base/csv.h"
#include "core/base/fitting_unit.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/base/units.h"
#include "core/model/change.h"
#include "core/model/fabric/paired_series.h"
#include "core/model/wording/series_names.h"
#include "daemon/store/overview/incident_queries.h"
#include "daemon/web/commits/commit_sections.h"
#include "daemon/web/commits/commit_values.h"
#include "daemon/web/decisions/history.h"
#include "daemon/web/decisions/in_force.h"
#include "daemon/web/decisions/posted_action.h"
#include "daemon/web/pages.h"
#include "daemon/web/run_range.h"
#include "daemon/web/series_chart.h"
#include "daemon_web_assets.h"

namespace benchwatch::daemon {
namespace {

constexpr std::size_t kCardsInSeriesPage = 3;
constexpr std::size_t kListedRuns = 12;
constexpr std::size_t kListedEvents = 20;

SeriesHistory ReadSeries(const PageContext& context, SeriesId id) {
  Histories histories = context.queries.GetHistory({.filter = {.id = id}, .most_runs = 1});
  if (histories.series.empty()) {
    throw NotFound({fmt::format("there is no series {}", id), "choose one on the fleet page"});
  }
  return std::move(histories.series.front());
}

Json Tiles(const SeriesHistory& history, TimePoint now) {
  const Standing& standing = history.standing;
  const std::string& unit = history.series.unit;
  Json tiles = Json::Array();
  if (!history.runs.empty()) {
    const RunSummary& run = history.runs.back();
    tiles.Append(Tile("last run, " + Ago(run.place.time, now),
                      run.outcome == Outcome::kOk ? FormatFitted(run.samples.median, unit)
                                                  : std::string(ToString(run.outcome))));
  }
  if (IsPairedSeries(history.series.key)) return tiles;  // The detector does not judge it.
  tiles.Append(standing.baseline
                   ? Tile("baseline", FormatFitted(*standing.baseline, unit))
                   : Tile("needs " + Count(standing.runs_needed, "more run"), "learning"));
  if (standing.regressed && standing.baseline && standing.level) {
    tiles.Append(Tile("than the baseline",
                      DescribeShift(history.series, *standing.baseline, *standing.level), "bad"));
  }
  if (standing.noise_percent) {
    tiles.Append(Tile("run-to-run spread", FormatPercent(*standing.noise_percent)));
  }
  if (standing.visible_percent) {
    tiles.Append(Tile("would show in 3 runs", standing.visible_percent > 100
                                                  ? "over 100%"
                                                  : FormatPercent(*standing.visible_percent)));
  }
  tiles.Append(Tile(standing.runs == 1 ? "ok run" : "ok runs", std::to_string(standing.runs)));
  return tiles;
}

Json OptionLinks(const HttpRequest& request) {
  Json groups = Json::Array();
  const auto add = [&](const char* title, const std::string& name,
                       const std::vector<std::pair<const char*, const char*>>& options) {
    const auto one = [&](const std::pair<const char*, const char*>& option) {
      TextMap changes{{name, option.second}};
      if (name == "last") changes.insert({{"from", ""}, {"to", ""}});
      return OptionLink(request, option.first, changes);
    };
    groups.Append(Json::Object({{"group", title}, {"options", Json::Array(options, one)}}));
  };
  add("Range", "last", {{"Day", "1d"}, {"Week", "7d"}, {"Month", "30d"}, {"All", ""}});
  add("Over", "x", {{"Time", ""}, {"Commits", "commits"}});
  add("Scale", "y", {{"Fitted", ""}, {"From zero", "zero"}, {"Normalised", "normalised"}});
  add("Peers", "peers", {{"Hide", ""}, {"Show", "show"}});
  return groups;
}

std::string OutcomeOf(const RunSummary& run) {
  return fmt::format("{}{}{}", ToString(run.outcome), run.confirmation ? ", extra" : "",
                     run.excluded ? ", excluded" : "");
}

std::optional<PlacedRun> FindRun(const PageContext& context, const Series& series, RunPlace place) {
  std::optional<PlacedRun> found;
  context.store.runs().ForEachMeasurement(series, {}, RunPlace{place.time, place.sequence - 1},
                                          [&found](PlacedRun run) {
                                            found = std::move(run);
                                            return false;
                                          });
  return found && found->place.time == place.time ? found : std::nullopt;
}

// The run that the address names, or else the one that a page which refreshes itself is showing,
// or else the latest.
std::optional<PlacedRun> PickedRun(const PageContext& context, const Series& series,
                                   const std::optional<RunPlace>& named, const SeriesChart& chart) {
  if (named) {
    if (auto run = FindRun(context, series, *named)) return run;
    throw NotFound(
        "run", {"this series has no run at " + FormatTime(named->time), "choose one in the chart"});
  }
  if (const auto shown = ParsePlace(context.request.Header("shown-run"), 1)) {
    if (auto run = FindRun(context, series, *shown)) return run;
  }
  return chart.points.empty() ? std::nullopt : FindRun(context, series, chart.points.back().place);
}

ActionForm ExclusionForm(const Series& series, const Measurement& run) {
  const TextMap target{{"series", std::to_string(series.id)}, {"run", run.id}};
  if (run.excluded) {
    return {ActionKind::kInclude, "Include again", "Lets this run count again.", target};
  }
  return {ActionKind::kExclude, "Exclude this run",
          "Makes this run count for nothing in this series. It stays stored.", target};
}

Json DescribeRun(const PageContext& context, const Series& series, const PlacedRun& placed) {
  const RunPlace place = placed.place;
  const Measurement& run = placed.measurement;
  TextMap facts = run.environment;
  for (const NumberMap* numbers : {&run.telemetry, &run.counters, &run.verification}) {
    for (const auto& [name, value] : *numbers) facts[name] = fmt::format("{}", value);
  }
  if (!run.commit.empty()) facts["commit"] = run.commit;
  const std::string exclusion =
      run.excluded ? DecisionHistory(context.store, series)
                         .WhoExcluded({run.id, run.run}, "It was sent or imported as excluded.")
                   : "";
  return Json::Object({{"name", ShortName(run.run, run.id)},
                       {"key", FormatPlace(place)},
                       {"exclusion", exclusion},
                       {"forms", FormValues({ExclusionForm(series, run)})},
                       {"time", FormatSeconds(run.time.value_or(place.time))},
                       {"outcome", ToString(run.outcome)},
                       {"samples", Count(std::ssize(run.samples), "sample")},
                       {"detail", run.detail},
                       {"command", ShellLine(run.command)},
                       {"facts", Facts(facts)},
                       {"chart", ChartOfSamples(run.samples, series.unit)}});
}

std::string RunLink(const HttpRequest& request, RunPlace place) {
  return LinkWithChanges(request, {{"run", FormatPlace(place)}}) + "#run";
}

// A page of `events`, the newest first. Null if there are none.
Json EventList(const HttpRequest& request, std::vector<SeriesEvent> events, const char* name) {
  if (events.empty()) return {};
  std::ranges::reverse(events);
  const PageRange range = Paginate(request, events.size(), kListedEvents, name);
  const auto row = [&request](const SeriesEvent& event) {
    return Json::Object({{"link", RunLink(request, event.place)},
                         {"time", FormatSeconds(event.place.time)},
                         {"text", event.text},
                         {"range", RangeValues(event.commits)}});
  };
  return Json::Object({{"events", Json::Array(range.Of(events), row)}, {"pager", range.pager}});
}

void AddLists(const PageContext& context, const Series& series, const SeriesChart& chart,
              Json& values) {
  const PageRange range = Paginate(context.request, chart.points.size(), kListedRuns, "runs");
  std::vector<RunPlace> places;
  for (const RunPoint& point :
       std::span(chart.points).last(range.end).first(range.end - range.first)) {
    places.push_back(point.place);
  }
  const auto runs = context.store.Open<TraceQueries>().RunsAt(series.id, places);
  Json rows = Json::Array();
  for (const auto& [run, environment, telemetry] : std::views::reverse(runs)) {
    const bool ok = run.outcome == Outcome::kOk;
    const FittingUnit unit = UnitToFit(run.samples.median, series.unit);
    rows.Append(Json::Object(
        {{"link", RunLink(context.request, run.place)},
         {"time", FormatSeconds(run.measured.value_or(run.place.time))},
         {"name", ShortName(run.run, run.id)},
         {"outcome", OutcomeOf(run)},
         {"median", ok ? unit.Quantity(run.samples.median) : ""},
         {"half", ok ? unit.Value(run.samples.lower) + " to " + unit.Value(run.samples.upper) : ""},
         {"commit", ShortCommit(run.commit)}}));
  }
  values.Set("has_runs", !runs.empty());
  values.Set("runs", rows);
  values.Set("run_pages", range.Part());
  values.Set("changes", EventList(context.request, chart.changes, "changes"));
  values.Set("environments", EventList(context.request, chart.new_environments, "environments"));
}

// `job` is the agent's name for the job that makes the series, if there is one.
void AddSeriesDecisions(const PageContext& context, const SeriesHistory& history,
                        const std::string& job, Json& values) {
  const Series& series = history.series;
  const std::string& host = series.key.host;
  values.Set("decided", RecentDecisions(context, series));
  if (context.store.Open<DecisionQueries>().IsRetired(series.id)) {
    values.Set("retirement", DecisionHistory(context.store, series)
                                 .WhoRetired("Its device was replaced or has left its host."));
    return;
  }
  if (!history.runs.empty() && history.runs.back().place.time < StaleBefore(context)) {
    values.Set("stale", Ago(history.runs.back().place.time, context.now));
  }
  DecisionsInForce in_force(context);
  values.Set("in_force", InForceValues(in_force.On(series), context.now, host));
  std::vector<ActionForm> forms{{ActionKind::kMute,
                                 "Mute",
                                 MuteEffect(PatternOf(series.key)),
                                 {{"series", std::to_string(series.id)}}}};
  if (!job.empty() && !host.empty() && !context.store.hosts().List(host).empty()) {
    forms.push_back({ActionKind::kTrigger,
                     "Run now",
                     fmt::format("Runs {} on {} as soon as the devices are idle.", job, host),
                     {{"name", host}, {"job", job}}});
  }
  values.Set("forms", FormValues(forms));
}

// The values of the form that sets a range of days, and keeps the other choices.
Json DaysForm(const HttpRequest& request) {
  TextMap kept;
  for (const char* name : {"x", "y", "peers"}) {
    if (request.params.contains(name)) kept[name] = request.Param(name);
  }
  const auto day = [&request](const char* name) {
    const auto place = ParsePlace(request.Param(name), 0);
    return place ? FormatUtc("%Y-%m-%d", place->time) : "";
  };
  return Json::Object({{"path", request.path},
                       {"first_day", day("from")},
                       {"last_day", day("to")},
                       {"kept", Facts(kept)}});
}

}  // namespace

Page SeriesPage(const PageContext& context, SeriesId id) {
  const HttpRequest& request = context.request;
  const SeriesHistory history = ReadSeries(context, id);
  const Series& series = history.series;
  const std::string scale = Choice(request, "y", {"fitted", "zero", "normalised"});
  ChartOptions choices{.stretch = ReadRunRange(context),
                       .baseline = history.standing.baseline,
                       .by_commit = Choice(request, "x", {"time", "commits"}) == "commits",
                       .normalised = scale == "normalised",
                       .from_zero = scale == "zero",
                       .peers = Choice(request, "peers", {"hide", "show"}) == "show"};
  if (request.params.contains("run")) choices.selected = PlaceInParam(request, "run", 1);
  const SeriesChart chart = ChartOf(context.store, series, choices);

  const auto trace = context.store.Open<TraceQueries>();
  TextMap range;
  for (const char* name : {"from", "to", "last"}) range[name] = request.Param(name);
  Json values = Json::Object(
      {{"benchmark", Label(series.key)},
       {"host", HostName(series.key.host)},
       {"host_link", HostLink(series.key.host)},
       {"device", ShortDevice(series.key.device)},
       {"better", ToString(series.better)},
       {"id", id},
       {"counts", Tiles(history, context.now)},
       {"params", Facts(series.key.params)},
       {"param_count",
        series.key.params.empty() ? "" : Count(std::ssize(series.key.params), "param")},
       {"has_many_params", HasShortenedLabel(series.key)},
       {"days", DaysForm(request)},
       {"peers_link", choices.peers ? PeersLink(id) : ""},
       {"switches", OptionLinks(request)},
       {"csv", Link(SeriesLink(id) + ".csv", range)},
       {"chart", chart.data},
       {"chart_link", LinkWithChanges(request, {})},
       {"no_peers", choices.peers && trace.PeersOf(id, 1).empty()},
       {"thinned", chart.drawn > 0 && chart.drawn < chart.points.size()
                       ? fmt::format("{} of {}", chart.drawn, chart.points.size())
                       : ""}});
  AddPagedCards(context, context.store.Open<IncidentQueries>().About(series), kCardsInSeriesPage,
                values);
  AddLists(context, series, chart, values);
  AddCommitSections(context, history, choices.stretch, values);
  const std::optional<PlacedRun> run = PickedRun(context, series, choices.selected, chart);
  if (run) values.Set("run", DescribeRun(context, series, *run));
  AddSeriesDecisions(context, history, run ? run->measurement.job : "", values);
  return {fmt::format("{} on {}", Label(series.key), HostName(series.key.host)), kSeriesPage,
          values};
}

std::string SeriesCsv(const PageContext& context, SeriesId id) {
  const Series series = ReadSeries(context, id).series;
  std::string csv = CsvLine({"benchmark", "host", "device", "unit", "better", "time", "outcome",
                             "value", "lower_quartile", "upper_quartile", "sample_count",
                             "excluded", "run", "commit", "detail"});
  std::string start = CsvLine({Label(series.key), series.key.host, series.key.device, series.unit,
                               std::string(ToString(series.better))});
  start.erase(start.find_last_not_of("\r\n") + 1);
  context.store.Open<TraceQueries>().ForEachRun(
      id, ReadRunRange(context), [&](const RunSummary& run) {
        const auto& [lower, median, upper] = run.samples;
        // Our own words and numbers need no quotes.
        csv += fmt::format(
            "{},{},{},{},{},{},{}", start, FormatTime(run.measured.value_or(run.place.time)),
            ToString(run.outcome),
            run.sample_count == 0 ? ",," : fmt::format("{},{},{}", median, lower, upper),
            run.sample_count, run.excluded, CsvLine({run.run, run.commit, run.detail}));
      });
  return csv;
}

}  // namespace benchwatch::daemon
