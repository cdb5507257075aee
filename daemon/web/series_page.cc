// The values for series.html, and the same runs as CSV.

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "core/base/csv.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/base/units.h"
#include "core/model/change.h"
#include "core/model/fabric/paired_series.h"
#include "core/model/wording/series_names.h"
#include "daemon/store/overview/incident_queries.h"
#include "daemon/web/commits/commit_sections.h"
#include "daemon/web/commits/commit_values.h"
#include "daemon/web/pages.h"
#include "daemon/web/series_chart.h"
#include "daemon_web_assets.h"

namespace benchwatch::daemon {
namespace {

constexpr int kMostCardsOfSeries = 3;
constexpr std::size_t kListedRuns = 12;
constexpr std::size_t kListedEvents = 20;

// Reads a time, which gets the sequence of `absent`, or a place as FormatPlace writes it.
RunPlace ReadPlace(const HttpRequest& request, const std::string& name, RunPlace absent) {
  const std::string text = request.Param(name);
  if (text.empty()) return absent;
  const std::size_t comma = text.find(',');
  const auto time = ParseTime(text.substr(0, comma));
  const auto sequence =
      comma == std::string::npos ? absent.sequence : ParseInteger(text.substr(comma + 1));
  if (!time || sequence < 0) {
    throw InputError(name, {fmt::format("\"{}\" is not a time", text),
                            "write it as 2026-03-01 or 2026-03-01T02:00:00Z"});
  }
  return {*time, *sequence};
}

RunRange ReadStretch(const PageContext& context) {
  RunRange stretch;
  if (const std::string last = context.request.Param("last"); !last.empty()) {
    const auto length = ParseDuration(last);
    if (!length) {
      throw InputError("last", {fmt::format("\"{}\" is not a duration", last), "write 12h or 7d"});
    }
    stretch.first.time = context.now - *length;
  }
  return {ReadPlace(context.request, "from", stretch.first),
          ReadPlace(context.request, "to", stretch.last)};
}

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
                      run.outcome == Outcome::kOk ? FormatQuantity(run.samples.median, unit)
                                                  : std::string(ToString(run.outcome))));
  }
  if (IsPairedSeries(history.series.key)) return tiles;  // The detector does not judge it.
  tiles.Append(standing.baseline
                   ? Tile("baseline", FormatQuantity(*standing.baseline, unit))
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

Json DescribeRun(const PageContext& context, const Series& series, RunPlace place) {
  std::optional<PlacedRun> found;
  context.store.runs().ForEachMeasurement(series, {}, RunPlace{place.time, place.sequence - 1},
                                          [&found](PlacedRun run) {
                                            found = std::move(run);
                                            return false;
                                          });
  if (!found || found->place.time != place.time) {
    throw NotFound(
        "run", {"this series has no run at " + FormatTime(place.time), "choose one in the chart"});
  }
  const Measurement& run = found->measurement;
  TextMap facts = run.environment;
  for (const NumberMap* numbers : {&run.telemetry, &run.counters, &run.verification}) {
    for (const auto& [name, value] : *numbers) facts[name] = fmt::format("{}", value);
  }
  if (!run.commit.empty()) facts["commit"] = run.commit;
  return Json::Object({{"name", ShortName(run.run, run.id)},
                       {"time", FormatSeconds(run.time.value_or(place.time))},
                       {"outcome", ToString(run.outcome)},
                       {"samples", Count(std::ssize(run.samples), "sample")},
                       {"detail", run.detail},
                       {"command", ShellLine(run.command)},
                       {"facts", Facts(facts)},
                       {"chart", ChartOfSamples(run.samples, series.unit)}});
}

void AddLists(const PageContext& context, const Series& series, const SeriesChart& chart,
              Json& values) {
  const auto link = [&](RunPlace place) {
    return LinkWithChanges(context.request, {{"run", FormatPlace(place)}}) + "#run";
  };
  std::vector<RunPlace> places;
  const std::size_t listed = std::min(kListedRuns, chart.points.size());
  for (const RunPoint& point : std::span(chart.points).last(listed)) places.push_back(point.place);
  const auto runs = context.store.Open<TraceQueries>().RunsAt(series.id, places);
  Json rows = Json::Array();
  for (const auto& [run, environment, telemetry] : std::views::reverse(runs)) {
    const bool ok = run.outcome == Outcome::kOk;
    rows.Append(Json::Object(
        {{"link", link(run.place)},
         {"time", FormatSeconds(run.measured.value_or(run.place.time))},
         {"name", ShortName(run.run, run.id)},
         {"outcome", OutcomeOf(run)},
         {"median", ok ? FormatQuantity(run.samples.median, series.unit) : ""},
         {"half",
          ok ? FormatValue(run.samples.lower) + " to " + FormatValue(run.samples.upper) : ""},
         {"commit", run.commit.substr(0, 12)}}));
  }
  Json events = Json::Array();
  for (const SeriesEvent& event :
       std::views::reverse(chart.events) | std::views::take(kListedEvents)) {
    events.Append(Json::Object({{"link", link(event.place)},
                                {"time", FormatSeconds(event.place.time)},
                                {"text", event.text},
                                {"range", RangeValues(event.commits)}}));
  }
  values.Set("has_runs", !runs.empty());
  values.Set("runs", rows);
  values.Set("has_events", !chart.events.empty());
  values.Set("events", events);
}

}  // namespace

Page SeriesPage(const PageContext& context, SeriesId id) {
  const HttpRequest& request = context.request;
  const SeriesHistory history = ReadSeries(context, id);
  const Series& series = history.series;
  const std::string scale = Choice(request, "y", {"fitted", "zero", "normalised"});
  ChartOptions choices{.stretch = ReadStretch(context),
                       .baseline = history.standing.baseline,
                       .by_commit = Choice(request, "x", {"time", "commits"}) == "commits",
                       .normalised = scale == "normalised",
                       .from_zero = scale == "zero",
                       .peers = Choice(request, "peers", {"hide", "show"}) == "show"};
  if (request.params.contains("run")) choices.selected = ReadPlace(request, "run", {{}, 1});
  const SeriesChart chart = ChartOf(context.store, series, choices);

  const auto trace = context.store.Open<TraceQueries>();
  TextMap range;
  for (const char* name : {"from", "to", "last"}) range[name] = request.Param(name);
  Json values =
      Json::Object({{"benchmark", Label(series.key)},
                    {"host", HostName(series.key.host)},
                    {"host_link", HostLink(series.key.host)},
                    {"device", ShortDevice(series.key.device)},
                    {"better", ToString(series.better)},
                    {"id", id},
                    {"counts", Tiles(history, context.now)},
                    {"cards", IncidentCards(context, context.store.Open<IncidentQueries>().About(
                                                         series, kMostCardsOfSeries))},
                    {"switches", OptionLinks(request)},
                    {"csv", Link(SeriesLink(id) + ".csv", range)},
                    {"chart", chart.data},
                    {"chart_link", LinkWithChanges(request, {})},
                    {"no_peers", choices.peers && trace.PeersOf(id, 1).empty()},
                    {"thinned", chart.drawn > 0 && chart.drawn < chart.points.size()
                                    ? fmt::format("{} of {}", chart.drawn, chart.points.size())
                                    : ""}});
  AddLists(context, series, chart, values);
  AddCommitSections(context, history, choices.stretch, values);
  if (choices.selected || !chart.points.empty()) {
    values.Set("run",
               DescribeRun(context, series,
                           choices.selected ? *choices.selected : chart.points.back().place));
  }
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
      id, ReadStretch(context), [&](const RunSummary& run) {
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
