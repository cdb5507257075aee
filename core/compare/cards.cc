#include "core/compare/cards.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/analysis/statistics.h"
#include "core/base/text.h"
#include "core/compare/evidence.h"
#include "core/model/change.h"
#include "core/model/wording.h"

namespace benchwatch {
namespace {

// Values that are more than this many standard deviations apart do not share one level.
constexpr double kDeviationsApart = 5;
// Healthy cards of one model can differ by this much.
constexpr double kUsualPercentBetweenCards = 5;
constexpr std::size_t kCardsForAMajority = 3;

using RunsByCard = std::map<Card, Runs>;

// A pool's key has the GPU's model, if it is known, in place of the device.
bool HasPoolDevice(const Measurement& run) {
  const auto model = run.environment.find("gpu");
  return run.key.device.empty() || run.key.device == "cpu" ||
         (model != run.environment.end() && model->second == run.key.device);
}

RunsByCard ByCard(const Runs& runs) {
  RunsByCard cards;
  for (const Measurement* run : runs) cards[CardOf(*run)].push_back(run);
  return cards;
}

std::string UnitOf(const Runs& runs) {
  const auto ok = std::ranges::find(runs, Outcome::kOk, &Measurement::outcome);
  return ok == runs.end() ? "" : (*ok)->unit;
}

// The median of the runs of each card that has an ok run.
std::map<Card, double> LevelsOfCards(const Runs& runs) {
  const std::string unit = UnitOf(runs);
  std::map<Card, double> levels;
  for (const auto& [card, own] : ByCard(runs)) {
    const std::vector<double> medians = MediansOf(own, unit);
    if (!medians.empty()) levels[card] = Median(medians);
  }
  return levels;
}

// The cards that are far from most of the others in their machine, each with the level of those.
std::map<Card, double> FindOddCards(const std::map<Card, double>& levels) {
  std::map<std::string, std::vector<double>> machines;
  for (const auto& [card, level] : levels) machines[card.host].push_back(level);
  std::map<Card, double> odd;
  for (const auto& [card, level] : levels) {
    const std::vector<double>& siblings = machines.at(card.host);
    const double usual = Median(siblings);
    if (siblings.size() >= kCardsForAMajority &&
        RatioPercent(usual, level) > kUsualPercentBetweenCards &&
        std::abs(level - usual) > kDeviationsApart * ScaledMad(siblings)) {
      odd[card] = usual;
    }
  }
  return odd;
}

// One bad card in the reference would shift its level, and hide a bad card of the candidate.
void LeaveOutOddCards(Match& match) {
  const std::map<Card, double> levels = LevelsOfCards(match.reference);
  for (const auto& [card, usual] : FindOddCards(levels)) {
    match.odd_cards.push_back(
        {{.host = card.host, .device = card.device}, levels.at(card) / usual});
    const Card& odd = card;
    std::erase_if(match.reference, [&odd](const Measurement* run) { return CardOf(*run) == odd; });
  }
}

// Single runs on machines that come and go are repeats of one measurement, as long as they agree.
bool AreRepeats(const Runs& runs, const Runs& reference) {
  std::set<std::string> hosts;
  for (const Measurement* run : runs) hosts.insert(CardOf(*run).host);
  const std::string unit = UnitOf(reference);
  const std::vector<double> medians = MediansOf(runs, unit);
  if (hosts.size() < runs.size() || medians.size() < runs.size()) return false;
  const double spread = std::max(kLeastSpread, Recall(MediansOf(reference, unit)).spread);
  const auto [least, most] = std::ranges::minmax(medians);
  return RatioPercent(least, most) <= 100 * kDeviationsApart * spread;
}

// The cards that `host` should have: its own in the reference, or else those of the machine on
// which the reference ran last.
std::set<std::string> ExpectedDevices(const Runs& reference, const std::string& host) {
  const auto own = std::find_if(reference.rbegin(), reference.rend(),
                                [&host](auto* run) { return CardOf(*run).host == host; });
  const Measurement& latest = own == reference.rend() ? *reference.back() : **own;
  std::set<std::string> devices;
  for (const Measurement* run : reference) {
    const Card card = CardOf(*run);
    if (IsPooled(latest) ? RanTogether(*run, latest) : card.host == CardOf(latest).host)
      devices.insert(card.device);
  }
  return devices;
}

Match EmptyPart(const Match& whole, std::size_t candidate, const Card& card) {
  Match part{.key = whole.key, .reference = whole.reference, .history = whole.history};
  part.key.host = card.host;
  part.key.device = card.device;
  part.candidates.resize(whole.candidates.size());
  part.only_candidate = candidate;
  return part;
}

// Names the absent cards if both machines call their cards alike, and otherwise counts them.
void AddAbsentCards(const Match& whole, std::size_t candidate, std::vector<Match>& parts) {
  std::map<std::string, std::set<std::string>> machines;
  for (const Measurement* run : whole.candidates[candidate]) {
    Card card = CardOf(*run);
    machines[card.host].insert(std::move(card.device));
  }
  for (const auto& [host, devices] : machines) {
    const std::set<std::string> expected = ExpectedDevices(whole.reference, host);
    if (devices.size() >= expected.size()) continue;
    if (!std::ranges::includes(expected, devices)) {
      parts.emplace_back(EmptyPart(whole, candidate, {host})).shortage =
          fmt::format("results for {}, where the reference has {}",
                      Count(std::ssize(devices), "card"), expected.size());
      continue;
    }
    for (const std::string& device : expected) {
      if (!devices.contains(device)) parts.push_back(EmptyPart(whole, candidate, {host, device}));
    }
  }
}

// `typical` is the same match without the reference's odd cards.
std::vector<Match> PartsOf(const Match& whole, const Match& typical, std::size_t candidate,
                           bool is_baseline) {
  const Runs& runs = whole.candidates[candidate];
  const RunsByCard cards = ByCard(runs);
  std::vector<Match> parts;
  if (cards.size() < 2 || AreRepeats(runs, typical.reference)) {
    Match& part =
        parts.emplace_back(EmptyPart(typical, candidate, {whole.key.host, whole.key.device}));
    part.candidates[candidate] = runs;
    part.odd_cards = typical.odd_cards;
    return parts;
  }
  const RunsByCard known = ByCard(whole.reference);
  const bool are_same_cards = !is_baseline && std::ranges::all_of(cards, [&](const auto& card) {
    return known.contains(card.first);
  });
  for (const auto& [card, own] : cards) {
    Match& part = parts.emplace_back(EmptyPart(typical, candidate, card));
    part.candidates[candidate] = own;
    if (are_same_cards) part.reference = known.at(card);
  }
  if (!are_same_cards) parts.front().odd_cards = typical.odd_cards;
  return parts;
}

}  // namespace

Card CardOf(const Measurement& run) {
  const auto host = run.environment.find("host");
  const auto device = run.environment.find("device");
  return {IsPooled(run) ? host->second : run.key.host,
          device != run.environment.end() && HasPoolDevice(run) ? device->second : run.key.device};
}

bool IsPooled(const Measurement& run) {
  const auto host = run.environment.find("host");
  return host != run.environment.end() && host->second != run.key.host &&
         (host->second.empty() || HasPoolDevice(run));
}

void MarkPools(ComparisonInput& input, const std::string& named_pool) {
  std::vector<Side*> sides{&input.reference};
  for (Side& side : input.candidates) sides.push_back(&side);
  for (Side& side : input.history) sides.push_back(&side);
  std::set<std::string> pools{named_pool};
  for (const Side* side : sides) {
    for (const Measurement& run : side->results) {
      if (IsPooled(run)) pools.insert(run.key.host);
    }
  }
  pools.erase("");
  for (Side* side : sides) {
    for (Measurement& run : side->results) {
      if (pools.contains(run.key.host)) run.environment.try_emplace("host");
    }
  }
}

bool RanTogether(const Measurement& a, const Measurement& b) {
  const bool same_name = !a.run.empty() && a.run == b.run;
  const bool same_time = a.time == b.time && (a.time || a.run == b.run);
  return (same_name || same_time) && CardOf(a).host == CardOf(b).host;
}

std::vector<Match> SeparateCards(Match match, bool is_baseline) {
  const auto is_one_card = [](const Runs& runs) { return ByCard(runs).size() < 2; };
  std::vector<Match> parts;
  if (match.reference.empty() ||
      (is_one_card(match.reference) && std::ranges::all_of(match.candidates, is_one_card))) {
    parts.push_back(std::move(match));
    return parts;
  }
  Match typical = match;
  if (!is_baseline) LeaveOutOddCards(typical);
  for (std::size_t candidate = 0; candidate < match.candidates.size(); ++candidate) {
    std::ranges::move(PartsOf(match, typical, candidate, is_baseline), std::back_inserter(parts));
    AddAbsentCards(match, candidate, parts);
  }
  // With one part for each candidate, nothing had to be separated.
  if (parts.size() == match.candidates.size()) parts = {std::move(typical)};
  return parts;
}

double SpreadOfCards(const Runs& reference, const Runs& candidate) {
  std::vector<double> levels;
  for (const auto& [card, level] : LevelsOfCards(reference)) levels.push_back(level);
  // With one run for each card, the spread of the runs is already that of the cards.
  const bool has_repeats = reference.size() > levels.size() || candidate.size() > 1;
  if (levels.size() < 2 || !has_repeats || ByCard(candidate).size() > 1) return 0;
  const double spread = StandardDeviation(levels) / std::abs(Mean(levels));
  return std::isfinite(spread) ? spread : 0;
}

}  // namespace benchwatch
