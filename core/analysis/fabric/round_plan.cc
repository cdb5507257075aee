#include "core/analysis/fabric/round_plan.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <random>
#include <tuple>

namespace benchwatch {
namespace {

// The tests through one uplink run one after another, so a round has few of them.
constexpr int kUsualCrossings = 2;
constexpr int kMostCrossings = 4;

// What speaks against a partner. The one with the lowest sum is chosen.
constexpr int kPartnerInDoubt = 1000;
constexpr int kCrossingMissed = 900;  // While the uplink is in doubt, or faulty.
constexpr int kPartnerUntested = 450;
constexpr int kUplinkInDoubt = 400;
constexpr int kOtherSpeed = 300;
constexpr int kUnwantedDistance = 150;
constexpr std::array kRecentPartner{200, 100, 60, 40, 30};
constexpr int kSameGroupsAgain = 50;
constexpr int kPartnerNotDue = 20;

bool DifferInSpeed(const PairingRecord& a, const PairingRecord& b) {
  return !a.speed.empty() && !b.speed.empty() && a.speed != b.speed;
}

class RoundPlanner {
 public:
  explicit RoundPlanner(std::span<const RoundCandidate> candidates) : candidates_(candidates) {
    std::map<std::string_view, std::size_t> groups;
    for (const RoundCandidate& candidate : candidates) {
      groups_.push_back(groups.try_emplace(candidate.group, groups.size()).first->second);
    }
    crossed_with_.resize(groups.size());
  }

  std::vector<PlannedPair> Run(std::uint64_t seed) {
    std::mt19937_64 random(seed);
    std::vector<std::size_t> order(candidates_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);
    // Whoever was left out of the last round chooses early in this one.
    std::ranges::stable_sort(order, {}, [this](std::size_t position) {
      const RoundCandidate& candidate = candidates_[position];
      const PairingRecord& record = candidate.record;
      return std::tuple(!candidate.is_due, record.trust != Trust::kSuspect, !record.wants_crossing,
                        record.trust != Trust::kFaulty, record.last_round);
    });
    std::vector<Match> matches;
    for (auto next = order.begin(); next != order.end() && candidates_[*next].is_due;) {
      const std::size_t chooser = *next++;
      const auto best = FindPartner(chooser, next, order.end());
      if (best == order.end()) continue;
      std::rotate(next, best, best + 1);
      NoteCrossing(matches.emplace_back(Match{chooser, *next++}));
    }
    for (Match& match : matches) {
      if (HasMissedCrossing(match)) ExchangePartners(match, matches);
    }
    std::vector<PlannedPair> pairs;
    pairs.reserve(matches.size());
    for (const Match& match : matches) pairs.push_back(ChooseRoles(match, random() % 2 == 0));
    return pairs;
  }

 private:
  using Iterator = std::vector<std::size_t>::iterator;

  struct Match {
    std::size_t chooser = 0;  // It is always due.
    std::size_t partner = 0;
  };

  [[nodiscard]] std::ptrdiff_t Crossings(std::size_t position) const {
    return std::ssize(crossed_with_[groups_[position]]);
  }

  [[nodiscard]] bool WantsCrossing(std::size_t position) const {
    const PairingRecord& record = candidates_[position].record;
    if (record.trust >= Trust::kSuspect || Crossings(position) >= kUsualCrossings) return false;
    return record.wants_crossing || !record.crossed_last;
  }

  [[nodiscard]] Iterator FindPartner(std::size_t chooser, Iterator first, Iterator end) const {
    auto best = end;
    int lowest = 0;
    for (auto other = first; other != end && (best == end || lowest > 0); ++other) {
      const bool crosses = groups_[chooser] != groups_[*other];
      if (crosses && std::max(Crossings(chooser), Crossings(*other)) >= kMostCrossings) continue;
      const int distance = CostOfDistance(chooser, *other);
      if (best != end && distance >= lowest) continue;
      const int cost = distance + CostOfPartner(candidates_[chooser].record, candidates_[*other]);
      if (best != end && cost >= lowest) continue;
      best = other;
      lowest = cost;
    }
    return best;
  }

  [[nodiscard]] int CostOfDistance(std::size_t chooser, std::size_t other) const {
    const PairingRecord& own = candidates_[chooser].record;
    const PairingRecord& its = candidates_[other].record;
    if (groups_[chooser] == groups_[other]) {
      const bool could_cross = crossed_with_.size() > 1 && WantsCrossing(chooser);
      if (could_cross && own.uplink_in_doubt) return kCrossingMissed;
      return could_cross || its.wants_crossing ? kUnwantedDistance : 0;
    }
    int cost = WantsCrossing(chooser) ? 0 : kUnwantedDistance;
    if (Crossings(other) >= kUsualCrossings) cost += kUnwantedDistance + 1;
    if (std::ranges::count(crossed_with_[groups_[chooser]], groups_[other]) > 0) {
      cost += kSameGroupsAgain;
    }
    const bool needs_answer = own.uplink_in_doubt || own.trust >= Trust::kSuspect;
    return needs_answer && its.uplink_in_doubt ? cost + kUplinkInDoubt : cost;
  }

  static int CostOfPartner(const PairingRecord& own, const RoundCandidate& other) {
    const PairingRecord& its = other.record;
    int cost = other.is_due ? 0 : kPartnerNotDue;
    if (its.trust >= Trust::kSuspect) cost += kPartnerInDoubt;
    if (its.trust == Trust::kUntested && own.trust >= Trust::kSuspect) cost += kPartnerUntested;
    if (DifferInSpeed(own, its)) cost += kOtherSpeed;
    const auto age = static_cast<std::size_t>(std::ranges::find(own.partners, other.host) -
                                              own.partners.begin());
    if (age == own.partners.size()) return cost;
    return cost + kRecentPartner.at(std::min(age, kRecentPartner.size() - 1));
  }

  [[nodiscard]] bool Crosses(const Match& match) const {
    return groups_[match.chooser] != groups_[match.partner];
  }

  void NoteCrossing(const Match& match) {
    if (!Crosses(match)) return;
    crossed_with_[groups_[match.chooser]].push_back(groups_[match.partner]);
    crossed_with_[groups_[match.partner]].push_back(groups_[match.chooser]);
  }

  // The last two machines to choose have only each other, even if their uplink is then not tested.
  [[nodiscard]] bool HasMissedCrossing(const Match& match) const {
    return Crossings(match.chooser) == 0 && WantsCrossing(match.chooser) &&
           candidates_[match.partner].record.trust < Trust::kSuspect;
  }

  // Makes two crossings out of `inner`, which is within a group, and a crossing of other groups.
  void ExchangePartners(Match& inner, std::vector<Match>& matches) {
    const PairingRecord& own = candidates_[inner.chooser].record;
    const auto is_suitable = [&](std::size_t position) {
      const PairingRecord& its = candidates_[position].record;
      return its.trust < Trust::kSuspect && !its.uplink_in_doubt && !DifferInSpeed(own, its);
    };
    const auto other = std::ranges::find_if(matches, [&](const Match& match) {
      return Crosses(match) && is_suitable(match.chooser) && is_suitable(match.partner);
    });
    if (other == matches.end()) return;
    std::swap(inner.partner, other->partner);
    // From here on it matters only whether a group crosses at all.
    NoteCrossing(inner);
  }

  [[nodiscard]] PlannedPair ChooseRoles(const Match& match, bool by_chance) const {
    const auto [chooser, partner] = match;
    const bool partner_listens = candidates_[partner].record.listens.value_or(by_chance);
    return candidates_[chooser].record.listens.value_or(!partner_listens)
               ? PlannedPair{chooser, partner}
               : PlannedPair{partner, chooser};
  }

  std::span<const RoundCandidate> candidates_;
  std::vector<std::size_t> groups_;                     // The number of each candidate's group.
  std::vector<std::vector<std::size_t>> crossed_with_;  // For each group, those that it has met.
};

}  // namespace

std::vector<PlannedPair> PlanRound(std::span<const RoundCandidate> candidates, std::uint64_t seed) {
  return RoundPlanner(candidates).Run(seed);
}

}  // namespace benchwatch
