#include "daemon/web/series_chart.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <utility>

#include "core/analysis/statistics.h"
#include "core/base/collect.h"
#include "core/base/fitting_unit.h"
#include "core/base/lookup.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/compare/sides.h"
#include "core/json/json.h"
#include "core/model/change.h"
#include "core/model/commits/fingerprint.h"
#include "core/model/commits/forge.h"
#include "core/model/diagnosis.h"
#include "core/model/wording/series_names.h"
#include "daemon/store/overview/commit_queries.h"
#include "daemon/web/thinning.h"

namespace benchwatch::daemon {
namespace {

constexpr int kMostPeersDrawn = 6;
constexpr std::size_t kMostPanels = 6;
constexpr std::size_t kMostChanges = 200;
constexpr std::size_t kShortCommit = 8;

using Runs = std::vector<TracedRun>;

bool IsLeftOut(const RunSummary& run) {
  return run.excluded || run.placement == Placement::kSetAside;
}

bool Counts(const RunSummary& run) { return run.outcome == Outcome::kOk && !IsLeftOut(run); }

// Only a hash can be cut, since labels such as "v2.14.0-31-g5c1f02a" differ at their ends.
std::string CommitOnAxis(const std::string& commit) {
  return IsHash(commit) ? commit.substr(0, kShortCommit) : commit;
}

// Seven digits are more than a screen can show, and half the bytes.
double Rounded(double value) { return ParseNumber(fmt::format("{:.7g}", value)).value_or(0); }

Json ToJson(const Quartiles& samples, double scale, const std::string& note) {
  const double lower = Rounded(samples.lower / scale);
  const double upper = Rounded(samples.upper / scale);
  return Json::Object(
      {{"box", std::vector{lower, lower, Rounded(samples.median / scale), upper, upper}},
       {"note", Printable(note)}});
}

Json ColumnOf(const RunSummary& run, bool by_commit, bool dated) {
  std::string label = FormatSeconds(run.place.time);
  if (!dated) {
    label = by_commit && !run.commit.empty() ? CommitOnAxis(run.commit)
                                             : "run " + ShortName(run.run, run.id);
  }
  return Json::Object({{"label", Printable(label)},
                       {"time", dated ? Json(ToMicros(run.place.time) / 1000) : Json()},
                       {"key", FormatPlace(run.place)}});
}

// A time axis needs most runs to have a time of their own.
bool HasTimes(const Runs& runs) {
  std::set<std::int64_t> times;
  for (const TracedRun& run : runs) times.insert(ToMicros(run.summary.place.time) / 1000);
  return 2 * times.size() > runs.size() + 1;
}

// Returns the changes of environment by column. It leaves out a fact that changes all the time,
// such as a job's number.
std::map<std::size_t, std::vector<std::string>> NewEnvironments(const TraceQueries& trace,
                                                                const Runs& runs) {
  std::map<std::string, std::vector<std::pair<std::size_t, std::string>>> by_name;
  TextMap known;
  const TracedRun* previous = nullptr;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (IsLeftOut(runs[i].summary)) continue;
    const TracedRun* const last = std::exchange(previous, &runs[i]);
    if (last != nullptr && runs[i].environment == last->environment) continue;
    for (const auto& [name, value] : trace.Environment(runs[i].environment)) {
      if (IsFingerprint(name)) continue;
      const auto [before, is_new] = known.try_emplace(name, value);
      if (before->second == value) continue;
      by_name[name].emplace_back(i,
                                 Describe(Difference{Difference::Source::kEnvironment, name,
                                                     std::exchange(before->second, value), value},
                                          /*of_peers=*/false));
    }
  }
  std::map<std::size_t, std::vector<std::string>> by_column;
  for (const auto& [name, events] : by_name) {
    if (events.size() > std::max<std::size_t>(10, runs.size() / 8)) continue;
    for (const auto& [column, text] : events) by_column[column].push_back(text);
  }
  return by_column;
}

Json MarksOf(const TraceQueries& trace, const Series& series, const Runs& runs,
             const std::vector<Change>& changes, std::vector<SeriesEvent>& new_environments) {
  Json marks = Json::Array();
  const auto mark = [&](std::size_t column, const char* kind, const std::string& label) {
    marks.Append(Json::Object({{"column", static_cast<std::int64_t>(column)},
                               {"kind", kind},
                               {"label", Printable(label)}}));
  };
  std::map<RunPlace, const Change*> by_place;
  for (const Change& change : changes) by_place[change.first_after] = &change;
  auto environments = NewEnvironments(trace, runs);
  const std::string* commit = nullptr;  // Of the last run that is not left out.
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const RunSummary& run = runs[i].summary;
    if (const auto found = by_place.find(run.place); found != by_place.end()) {
      const Change& change = *found->second;
      mark(i, change.regression ? "regression" : "improvement",
           DescribeShift(series, change.before, change.after));
    }
    if (environments.contains(i)) {
      new_environments.push_back({run.place, Join(environments[i], "; ")});
      mark(i, "environment", new_environments.back().text);
    }
    if (!IsLeftOut(run) && commit != nullptr && !run.commit.empty() && run.commit != *commit) {
      mark(i, "commit", "new commit " + CommitOnAxis(run.commit));
    }
    if (!IsLeftOut(run)) commit = &run.commit;
    if (run.outcome == Outcome::kOk && run.placement == Placement::kSetAside) {
      mark(i, "gap", "set aside");
    } else if (!Counts(run)) {
      mark(i, run.excluded || run.outcome >= Outcome::kDisturbed ? "gap" : "fault",
           run.excluded ? "excluded" : std::string(ToString(run.outcome)));
    }
  }
  return marks;
}

// Readings that vary come first. A reading of all cards comes before those of one, like
// "gpu3.power_w". `figures_of` gives a run's counters or its telemetry.
void AddPanels(const Runs& runs, const NumberMap& (*figures_of)(const TracedRun&), Json& panels) {
  std::map<std::string, std::pair<double, bool>> readings;  // The first value, and if it varies.
  for (const TracedRun& run : runs) {
    if (IsLeftOut(run.summary)) continue;
    for (const auto& [name, value] : figures_of(run)) {
      auto& [first, varies] = readings.try_emplace(name, value, false).first->second;
      varies = varies || value != first;
    }
  }
  std::vector<std::string> names;
  names.reserve(readings.size());
  for (const auto& [name, reading] : readings) names.push_back(name);
  std::ranges::stable_sort(names, {}, [&readings](const std::string& name) {
    return std::pair(!readings.at(name).second, name.find('.') != std::string::npos);
  });
  names.resize(std::min<std::size_t>(names.size(), kMostPanels));
  for (const std::string& name : names) {
    const auto value_in = [&](const TracedRun& run) {
      return IsLeftOut(run.summary) ? Json() : Json(FindValue(figures_of(run), name));
    };
    panels.Append(
        Json::Object({{"name", Printable(name)}, {"values", Json::Array(runs, value_in)}}));
  }
}

Json PanelsOf(const Runs& runs) {
  Json panels = Json::Array();
  AddPanels(
      runs, [](const TracedRun& run) -> const NumberMap& { return run.summary.counters; }, panels);
  AddPanels(
      runs, [](const TracedRun& run) -> const NumberMap& { return run.telemetry; }, panels);
  return panels;
}

// For each of `runs`, a peer's last run from the time that is nearer to it than to any other.
std::vector<std::optional<double>> PeerByTime(Store& store, SeriesId peer, const Runs& runs) {
  const auto trace = store.Open<TraceQueries>();
  const auto time = [&runs](std::size_t i) { return runs[i].summary.place.time; };
  const Duration margin = (time(runs.size() - 1) - time(0)) / std::ssize(runs) + Duration(1);
  std::vector<std::optional<double>> medians;
  TimePoint after = time(0) - margin;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const TimePoint until = time(i) + (i + 1 < runs.size() ? (time(i + 1) - time(i)) / 2 : margin);
    medians.push_back(trace.LastMedian(peer, std::exchange(after, until), until));
  }
  return medians;
}

// For each of `runs`, the median of a peer's runs of the same commit, whenever they were made.
std::vector<std::optional<double>> PeerByCommit(Store& store, SeriesId peer, const Runs& runs) {
  std::map<std::string, std::vector<double>> commits;
  for (const auto& [commit, median] : store.Open<CommitQueries>().MediansByCommit(peer))
    commits[CommitKey(commit)].push_back(median);
  return Collect(runs, [&commits](const TracedRun& run) {
    const auto found = commits.find(CommitKey(run.summary.commit));
    return found == commits.end() ? std::nullopt : std::optional(Median(found->second));
  });
}

// Peers get the scale of the series, so that its distance from them stays as it is.
Json PeerLines(Store& store, const Series& series, const Runs& runs, double scale, bool by_commit) {
  const auto has_commit = [](const TracedRun& run) { return !run.summary.commit.empty(); };
  const auto line_up =
      by_commit && std::ranges::any_of(runs, has_commit) ? PeerByCommit : PeerByTime;
  Json lines = Json::Array();
  for (const Peer& peer : store.Open<TraceQueries>().PeersOf(series.id, kMostPeersDrawn)) {
    const std::vector<std::optional<double>> medians = line_up(store, peer.series.id, runs);
    if (std::ranges::none_of(medians, [](auto median) { return median.has_value(); })) continue;
    const auto scaled = [scale](std::optional<double> median) {
      return median ? Json(Rounded(*median / scale)) : Json();
    };
    lines.Append(Json::Object({{"name", Printable(DescribeLocation(peer.series.key))},
                               {"values", Json::Array(medians, scaled)}}));
  }
  return lines;
}

Json Lines(const Json& points) {
  return Json::Array(std::array{Json::Object({{"name", ""}, {"points", points}})}, std::identity());
}

}  // namespace

SeriesChart ChartOf(Store& store, const Series& series, const ChartOptions& choices) {
  const auto trace = store.Open<TraceQueries>();
  SeriesChart chart{.points = trace.Points(series.id, choices.stretch)};
  const auto first = std::ranges::find_if(chart.points, &RunPoint::counts);
  if (first == chart.points.end()) return chart;
  std::vector<Change> changes =
      store.changes().Between(series.id, choices.stretch.first.time, choices.stretch.last.time);
  std::vector<RunPlace> wanted;
  if (choices.selected) wanted.push_back(*choices.selected);
  for (const Change& change : std::span(changes).last(std::min(changes.size(), kMostChanges))) {
    wanted.insert(wanted.end(), {change.last_before, change.first_after});
  }
  for (const Change& change : changes) {
    if (!choices.stretch.Has(change.first_after)) continue;
    chart.changes.push_back(
        {change.first_after,
         fmt::format("{}, {}", DescribeShift(series, change.before, change.after),
                     DescribeChange(series, change)),
         CommitRangeOf(change)});
  }
  const Runs runs = trace.RunsAt(series.id, ThinPoints(chart.points, wanted));
  chart.drawn = runs.size();

  const double reference = choices.baseline.value_or(first->median);
  const bool normalised = choices.normalised && reference != 0;
  const FittingUnit unit = UnitToFit(reference, series.unit);
  const double scale = normalised ? std::abs(reference) : unit.size;
  const char* multiple = choices.baseline ? "× the baseline" : "× the first run";
  const bool dated = !choices.by_commit && HasTimes(runs);
  const auto point_of = [scale](const TracedRun& traced) {
    const RunSummary& run = traced.summary;
    return Counts(run)
               ? ToJson(run.samples, scale,
                        fmt::format("run {}{}{}", ShortName(run.run, run.id),
                                    run.commit.empty() ? "" : " at ", CommitOnAxis(run.commit)))
               : Json();
  };
  const auto column_of = [&](const TracedRun& run) {
    return ColumnOf(run.summary, choices.by_commit, dated);
  };
  chart.data =
      Json::Object(
          {{"unit", normalised ? multiple : Printable(unit.name)},
           {"columns", Json::Array(runs, column_of)},
           {"lines", Lines(Json::Array(runs, point_of))},
           {"medians", true},
           {"band", true},
           {"zero", choices.from_zero},
           {"baseline", choices.baseline ? Json(*choices.baseline / scale) : Json()},
           {"selected", choices.selected ? Json(FormatPlace(*choices.selected)) : Json()},
           {"marks", MarksOf(trace, series, runs, changes, chart.new_environments)},
           {"peers", choices.peers ? PeerLines(store, series, runs, scale, choices.by_commit)
                                   : Json::Array()},
           {"panels", PanelsOf(runs)}})
          .Dump();
  return chart;
}

std::string ChartOfSamples(const std::vector<double>& samples, const std::string& unit) {
  if (samples.empty()) return "";
  std::vector<RunPoint> points;
  points.reserve(samples.size());
  for (const double sample : samples) points.push_back({{{}, std::ssize(points)}, sample});
  const FittingUnit fitting = UnitToFit(samples.front(), unit);
  Json columns = Json::Array();
  Json values = Json::Array();
  for (const RunPlace place : ThinPoints(points, {})) {
    const double sample = samples[place.sequence];
    columns.Append(
        Json::Object({{"label", fmt::format("sample {}", place.sequence + 1)}, {"time", Json()}}));
    values.Append(ToJson({sample, sample, sample}, fitting.size, ""));
  }
  return Json::Object(
             {{"unit", Printable(fitting.name)}, {"columns", columns}, {"lines", Lines(values)}})
      .Dump();
}

std::string FormatPlace(RunPlace place) {
  return fmt::format("{},{}", FormatTime(place.time), place.sequence);
}

}  // namespace benchwatch::daemon
