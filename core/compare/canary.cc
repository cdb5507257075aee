#include "core/compare/canary.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "core/base/lookup.h"
#include "core/base/text.h"
#include "core/compare/cards.h"
#include "core/model/selection/environment_match.h"
#include "core/model/wording/series_names.h"

namespace benchwatch {
namespace {

// A card that had not run a benchmark for this long before its machine changed is not expected to.
constexpr Duration kLongestCanaryPause = std::chrono::days(7);

using CardRuns = std::map<Card, Runs>;

// Everything that ran of one benchmark on one model of GPU.
struct CanaryRuns {
  CardRuns reference;
  std::map<std::size_t, CardRuns> candidates;
  Runs control;
};

// The machines of one candidate, each with the time of its last run in the reference.
std::map<std::string, std::optional<TimePoint>> ChangedHosts(const Side& reference,
                                                             const Side& candidate) {
  std::map<std::string, std::optional<TimePoint>> hosts;
  for (const Measurement& run : candidate.results) hosts.try_emplace(CardOf(run).host);
  for (const Measurement& run : reference.results) {
    const auto host = hosts.find(CardOf(run).host);
    if (host != hosts.end()) host->second = std::max(host->second, run.time);
  }
  return hosts;
}

void AppendRuns(const Runs& more, Runs& runs) { runs.insert(runs.end(), more.begin(), more.end()); }

// `paired` and `absent` are empty matches for one candidate.
void PairCards(const CanaryRuns& all, const std::map<std::string, std::optional<TimePoint>>& hosts,
               Match& paired, Match& absent) {
  const std::size_t candidate = *paired.only_candidate;
  const CardRuns after =
      all.candidates.contains(candidate) ? all.candidates.at(candidate) : CardRuns();
  std::vector<std::string> absent_names;
  for (const auto& [card, runs] : all.reference) {
    if (after.contains(card)) AppendRuns(runs, paired.reference);
    if (after.contains(card) || !hosts.contains(card.host)) continue;
    const std::optional<TimePoint> last = runs.back()->time;
    if (last && *last + kLongestCanaryPause < hosts.at(card.host)) continue;
    AppendRuns(runs, absent.reference);
    absent_names.push_back(DescribeLocation({.host = card.host, .device = card.device}));
  }
  absent.missing_cards = "no run on " + FirstFew(absent_names);
  for (const auto& [card, runs] : after) {
    // A card without earlier runs has no change, but a wrong answer or a failure counts anyway.
    const bool is_compared = paired.reference.empty() || all.reference.contains(card);
    std::ranges::copy_if(runs, std::back_inserter(paired.candidates[candidate]),
                         [&](auto* run) { return is_compared || run->outcome != Outcome::kOk; });
  }
  paired.history = all.control;
}

}  // namespace

SeriesKey BenchmarkAndModel(const Measurement& run) {
  return {.benchmark = run.key.benchmark,
          .params = run.key.params,
          .metric = run.key.metric,
          .device = run.key.device == "cpu" ? "cpu" : TextOr(run.environment, "gpu")};
}

bool EnvironmentSide::Has(const Measurement& run) const {
  return MatchesEnvironment(values, run.environment);
}

ComparisonInput SplitCanary(std::vector<Measurement> runs,
                            const std::vector<EnvironmentSide>& sides, int last) {
  std::ranges::stable_sort(runs, {}, &Measurement::time);
  const auto side_of = [&sides](const Measurement& run) {
    const auto has_it = [&run](const EnvironmentSide& side) { return side.Has(run); };
    return static_cast<std::size_t>(std::ranges::find_if(sides, has_it) - sides.begin());
  };
  std::erase_if(runs, [&](const Measurement& run) { return side_of(run) == sides.size(); });
  std::set<std::string> changed;
  for (const Measurement& run : runs) {
    if (side_of(run) > 0) changed.insert(CardOf(run).host);
  }
  std::vector<Side> parts(sides.size() + 1);  // The last is the control.
  std::map<std::tuple<std::size_t, SeriesKey, Card>, int> taken;
  for (Measurement& run : std::views::reverse(runs)) {
    const Card card = CardOf(run);
    const std::size_t side = changed.contains(card.host) ? side_of(run) : sides.size();
    if (side == sides.size() || ++taken[{side, run.key, card}] <= last)
      parts[side].results.push_back(std::move(run));
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    parts[i].name = i < sides.size() ? sides[i].name : "the control";
    std::ranges::reverse(parts[i].results);
  }
  ComparisonInput input{.reference = std::move(parts.front())};
  std::move(parts.begin() + 1, parts.end() - 1, std::back_inserter(input.candidates));
  input.history.push_back(std::move(parts.back()));
  return input;
}

std::vector<Match> MatchCanary(const ComparisonInput& input) {
  std::map<SeriesKey, CanaryRuns> benchmarks;
  for (const Measurement& run : input.reference.results)
    benchmarks[BenchmarkAndModel(run)].reference[CardOf(run)].push_back(&run);
  for (std::size_t i = 0; i < input.candidates.size(); ++i) {
    for (const Measurement& run : input.candidates[i].results)
      benchmarks[BenchmarkAndModel(run)].candidates[i][CardOf(run)].push_back(&run);
  }
  for (const Measurement& run : input.history.at(0).results) {
    const auto found = benchmarks.find(BenchmarkAndModel(run));
    if (found != benchmarks.end()) found->second.control.push_back(&run);
  }
  std::set<std::string> models;
  for (const auto& [key, runs] : benchmarks) models.insert(key.device);

  std::vector<Match> matches;
  for (std::size_t i = 0; i < input.candidates.size(); ++i) {
    const auto hosts = ChangedHosts(input.reference, input.candidates[i]);
    for (const auto& [key, runs] : benchmarks) {
      Match paired{.key = key, .candidates = std::vector<Runs>(input.candidates.size())};
      paired.only_candidate = i;
      if (models.size() == 1) paired.key.device.clear();
      Match absent = paired;
      PairCards(runs, hosts, paired, absent);
      if (!paired.candidates[i].empty()) matches.push_back(std::move(paired));
      if (!absent.reference.empty()) matches.push_back(std::move(absent));
    }
  }
  return matches;
}

}  // namespace benchwatch
