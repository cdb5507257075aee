#include "client/gates/canary_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/base/collect.h"
#include "core/base/lookup.h"
#include "core/base/text.h"
#include "core/compare/labels.h"
#include "core/model/selection/environment_match.h"

namespace benchwatch::client {
namespace {

// More machines than this would make the control of a benchmark little better, and slow to fetch.
constexpr std::size_t kMostControlHosts = 8;
constexpr Duration kControlMargin = std::chrono::hours(12);

void RequireDistinct(const std::vector<EnvironmentSide>& sides) {
  for (const EnvironmentSide& one : sides) {
    for (const EnvironmentSide& other : sides) {
      if (&one == &other || !MatchesEnvironment(one.values, other.values)) continue;
      throw InputError(other.name, {"its runs also belong to " + one.name,
                                    "give two different values, such as two whole versions"});
    }
  }
}

// Untouched machines that were still measured after `changed`, enough for each of `wanted`.
std::set<std::string> ChooseControl(const std::vector<Measurement>& latest_runs,
                                    const std::set<std::string>& changed_hosts,
                                    const std::set<SeriesKey>& wanted,
                                    std::optional<TimePoint> changed) {
  std::map<SeriesKey, std::set<std::string>> able;
  for (const Measurement& run : latest_runs) {
    const SeriesKey key = BenchmarkAndModel(run);
    if (wanted.contains(key) && !changed_hosts.contains(run.key.host) &&
        run.time.value_or(TimePoint()) + kControlMargin >= changed) {
      able[key].insert(run.key.host);
    }
  }
  std::set<std::string> chosen;
  for (const auto& [key, hosts] : able) {
    auto count = static_cast<std::size_t>(std::ranges::count_if(
        hosts, [&chosen](const std::string& host) { return chosen.contains(host); }));
    for (auto host = hosts.begin(); host != hosts.end() && count < kMostControlHosts; ++host)
      count += chosen.insert(*host).second ? 1 : 0;
  }
  return chosen;
}

// Adds the runs of the reference to those of the candidates: on the same machines, and as a
// control.
void AddReferenceRuns(RunSource& source, const EnvironmentSide& reference, int last,
                      std::vector<Measurement>& runs) {
  std::set<std::string> changed_hosts;
  std::set<SeriesKey> changed_series;
  std::set<SeriesKey> wanted;
  for (const Measurement& run : runs) {
    changed_hosts.insert(run.key.host);
    changed_series.insert(run.key);
    wanted.insert(BenchmarkAndModel(run));
  }
  const std::optional<TimePoint> changed = std::ranges::min(runs, {}, &Measurement::time).time;
  const auto add = [&](ExportQuery query) {
    query.environment = reference.values;
    std::ranges::move(source.SelectOnMain(std::move(query)), std::back_inserter(runs));
  };
  for (const std::string& host : changed_hosts) add({.filter = {.host = host}, .latest = last});

  ExportQuery hours;
  for (const Measurement& run : runs) {
    if (!run.time || !changed_series.contains(run.key)) continue;
    hours.since = std::min(hours.since.value_or(TimePoint::max()), *run.time - kControlMargin);
    hours.until = std::max(hours.until.value_or(TimePoint::min()), *run.time + kControlMargin);
  }
  const std::vector<Measurement> latest_runs =
      source.SelectOnMain({.since = hours.since, .environment = reference.values, .latest = 1});
  for (const std::string& host : ChooseControl(latest_runs, changed_hosts, wanted, changed)) {
    hours.filter.host = host;
    add(hours);
  }
}

}  // namespace

EnvironmentSide ParseEnvironmentSide(const std::string& name) {
  const std::string text = name.substr(name.find(':') + 1);
  const std::size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos || equals + 1 == text.size() || !IsUtf8(text))
    throw InputError(name, {"this is not a name and a value", "write it as env:driver=550.90"});
  return {name, {{text.substr(0, equals), text.substr(equals + 1)}}};
}

std::vector<Measurement> ReadEnvironmentRuns(RunSource& source, const EnvironmentSide& side,
                                             int last) {
  std::vector<Measurement> runs = source.Select({.environment = side.values, .latest = last});
  source.KeepBranch("", runs);
  std::erase_if(runs, [](const Measurement& run) { return run.excluded; });
  if (!runs.empty()) return runs;
  const std::string& name = side.values.begin()->first;
  std::set<std::string> values;
  for (const Measurement& run : source.Select({.latest = 1}))
    values.insert(TextOr(run.environment, name));
  if (values.empty()) {
    throw Error(side.name, {source.name() + " has no such run on the selected machines",
                            "they have no run at all; check the selectors and the times"});
  }
  values.erase("");
  throw Error(
      side.name,
      {source.name() + " has no such run on the selected machines",
       values.empty() ? fmt::format("no latest run has \"{}\"; `benchwatch export` shows "
                                    "the environment of each",
                                    name)
                      : "the latest runs have " + FirstFew({values.begin(), values.end()})});
}

ComparisonInput ReadCanary(RunSource& source, const std::vector<std::string>& names, int last) {
  const std::vector<EnvironmentSide> sides = Collect(names, ParseEnvironmentSide);
  RequireDistinct(sides);
  std::vector<Measurement> runs;
  for (auto side = sides.begin() + 1; side != sides.end(); ++side)
    std::ranges::move(ReadEnvironmentRuns(source, *side, last), std::back_inserter(runs));
  AddReferenceRuns(source, sides.front(), last, runs);
  std::set<std::pair<SeriesKey, std::string>> seen;
  std::erase_if(runs, [&seen](const Measurement& run) {
    return run.excluded || !seen.emplace(run.key, run.id).second;
  });
  ComparisonInput input = SplitCanary(std::move(runs), sides, last);
  if (!input.reference.results.empty()) return input;
  ReadEnvironmentRuns(source, sides.front(), 1);  // This throws if the value is misspelt.
  throw Error({fmt::format("no machine has runs with both {} and {}", names.front(), names.back()),
               "a canary compares each card with itself; to compare two machines, use host:NAME"});
}

}  // namespace benchwatch::client
