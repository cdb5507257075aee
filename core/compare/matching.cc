#include "core/compare/matching.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/analysis/statistics.h"
#include "core/base/collect.h"
#include "core/base/lookup.h"
#include "core/base/units.h"
#include "core/compare/cards.h"

namespace benchwatch {
namespace {

enum class Pairing { kHostAndDevice, kDevice, kModel, kAnywhere };
using Place = std::pair<std::string, std::string>;

Place PlaceOf(const Measurement& run, Pairing pairing) {
  if (pairing == Pairing::kHostAndDevice) return {run.key.host, run.key.device};
  if (pairing == Pairing::kDevice) return {"", run.key.device};
  if (pairing == Pairing::kAnywhere) return {};
  return {"", TextOr(run.environment, "gpu", run.key.device == "cpu" ? "cpu" : "")};
}

std::set<Place> PlacesOf(const Runs& runs, Pairing pairing) {
  std::set<Place> places;
  for (const Measurement* run : runs) places.insert(PlaceOf(*run, pairing));
  return places;
}

// The finest pairing at which every candidate has a place in common with the reference.
Pairing ChoosePairing(const Match& all) {
  for (const Pairing pairing : {Pairing::kHostAndDevice, Pairing::kDevice, Pairing::kModel}) {
    const std::set<Place> known = PlacesOf(all.reference, pairing);
    const auto meets = [&](const Runs& runs) {
      return runs.empty() || std::ranges::any_of(runs, [&](const Measurement* run) {
               return known.contains(PlaceOf(*run, pairing));
             });
    };
    if (std::ranges::all_of(all.candidates, meets)) return pairing;
  }
  // Two different GPU models may be compared, but a mixture of models may not.
  const auto is_mixed = [](const Runs& runs) { return PlacesOf(runs, Pairing::kModel).size() > 1; };
  return is_mixed(all.reference) || std::ranges::any_of(all.candidates, is_mixed)
             ? Pairing::kModel
             : Pairing::kAnywhere;
}

void SortByTime(Runs& runs) {
  std::ranges::stable_sort(runs, {},
                           [](auto* run) { return run->time.value_or(TimePoint::max()); });
}

// Gives a part the host and device that tell it from the others. A pool is not a machine, so its
// name appears only beside other hosts or pools, and is then called a pool.
void NamePlace(Match& part, const Place& place, bool hosts_differ) {
  std::tie(part.key.host, part.key.device) = place;
  const auto is_pooled = [](const Runs& runs) { return !runs.empty() && IsPooled(*runs.back()); };
  if (!place.first.empty() &&
      (is_pooled(part.reference) || std::ranges::any_of(part.candidates, is_pooled))) {
    part.key.host = hosts_differ ? "pool " + place.first : "";
  }
}

void SplitByPlace(Match all, bool same_machine, std::vector<Match>& matches) {
  const Pairing pairing = same_machine ? Pairing::kHostAndDevice : ChoosePairing(all);
  std::map<Place, Match> parts;
  const auto part_of = [&](const Measurement* run) -> Match& {
    Match& part = parts[PlaceOf(*run, pairing)];
    part.candidates.resize(all.candidates.size());
    return part;
  };
  for (const Measurement* run : all.reference) part_of(run).reference.push_back(run);
  for (std::size_t i = 0; i < all.candidates.size(); ++i) {
    SortByTime(all.candidates[i]);
    for (const Measurement* run : all.candidates[i]) part_of(run).candidates[i].push_back(run);
  }
  for (const Measurement* run : all.history) {
    const auto part = parts.find(PlaceOf(*run, pairing));
    if (part != parts.end()) part->second.history.push_back(run);
  }
  for (auto& [place, part] : parts) {
    part.key = all.key;
    if (parts.size() > 1)
      NamePlace(part, place, parts.begin()->first.first != parts.rbegin()->first.first);
    std::ranges::move(SeparateCards(std::move(part), same_machine), std::back_inserter(matches));
  }
}

}  // namespace

bool Match::is_everywhere() const {
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    if (concerns(i) && candidates[i].empty()) return false;
  }
  return !reference.empty();
}

std::vector<Match> MatchBenchmarks(const ComparisonInput& input, bool same_machine) {
  std::map<SeriesKey, Match> benchmarks;
  const auto match_of = [&](const Measurement& run) -> Match& {
    Match& match = benchmarks[{run.key.benchmark, run.key.params, run.key.metric}];
    match.candidates.resize(input.candidates.size());
    return match;
  };
  for (const Measurement& run : input.reference.results) match_of(run).reference.push_back(&run);
  for (std::size_t i = 0; i < input.candidates.size(); ++i) {
    for (const Measurement& run : input.candidates[i].results)
      match_of(run).candidates[i].push_back(&run);
  }
  for (const Side& side : input.history) {
    for (const Measurement& run : side.results) match_of(run).history.push_back(&run);
  }
  std::vector<Match> matches;
  for (auto& [key, all] : benchmarks) {
    all.key = key;
    if (!input.reference.is_ordered) SortByTime(all.reference);
    if (!std::ranges::all_of(input.history, &Side::is_ordered)) SortByTime(all.history);
    SplitByPlace(std::move(all), same_machine, matches);
  }
  return matches;
}

std::vector<double> UsableSamples(const Measurement& run, const std::string& unit) {
  if (run.outcome != Outcome::kOk || !ConversionFactor(run.unit, unit)) return {};
  return SamplesIn(unit, run);
}

std::vector<std::vector<double>> SamplesOf(const Runs& runs, const std::string& unit) {
  auto all = Collect(runs, [&unit](const Measurement* run) { return UsableSamples(*run, unit); });
  std::erase_if(all, [](const std::vector<double>& samples) { return samples.empty(); });
  return all;
}

std::vector<double> MediansOf(const Runs& runs, const std::string& unit) {
  return Collect(SamplesOf(runs, unit), Median);
}

}  // namespace benchwatch
