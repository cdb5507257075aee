#include "core/compare/canary_evidence.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/analysis/distributions.h"
#include "core/analysis/statistics.h"
#include "core/base/collect.h"
#include "core/compare/cards.h"
#include "core/compare/machines.h"
#include "core/compare/shared_noise.h"
#include "core/model/wording/series_names.h"

namespace benchwatch {
namespace {

// A machine or a card that is this many standard deviations from the others is unlike them.
constexpr double kDeviationsForUnlike = 5;
constexpr std::size_t kHostsForAMajority = 3;
constexpr std::size_t kCardsForOneToStandOut = 4;
// A control's run can stand beside a single run of the canary if it is this near in time.
constexpr Duration kReachOfOneRun = std::chrono::hours(12);

// An ok run, by the logarithm of its median.
struct LoggedRun {
  const Measurement* run;
  double value;
};
using LoggedCards = std::map<std::string, std::vector<LoggedRun>>;

std::map<std::string, LoggedCards> LoggedByHost(const Runs& runs, const std::string& unit) {
  std::map<std::string, LoggedCards> hosts;
  for (const Measurement* run : runs) {
    const std::vector<double> samples = UsableSamples(*run, unit);
    const double median = samples.empty() ? 0 : Median(samples);
    const Card card = CardOf(*run);
    if (median > 0) hosts[card.host][card.device].push_back({run, std::log(median)});
  }
  return hosts;
}

// The hours in which one machine made the runs of one side.
class Hours {
 public:
  explicit Hours(const LoggedCards& cards) {
    std::size_t most = 0;
    for (const auto& [device, runs] : cards) {
      most = std::max(most, runs.size());
      for (const LoggedRun& one : runs) {
        first_ = std::min(first_, one.run->time.value_or(first_));
        last_ = std::max(last_, one.run->time.value_or(last_));
      }
    }
    if (most > 1 && first_ < last_) reach_ = (last_ - first_) / static_cast<int>(2 * (most - 1));
  }

  // Both have times, and neither reaches into the other.
  [[nodiscard]] bool IsApartFrom(const Hours& other) const {
    return first_ <= last_ && other.first_ <= other.last_ &&
           (last_ < other.first_ || other.last_ < first_);
  }
  [[nodiscard]] bool Claims(TimePoint time, const Hours& other) const {
    return DistanceTo(time) <= reach_ && DistanceTo(time) < other.DistanceTo(time);
  }

 private:
  [[nodiscard]] Duration DistanceTo(TimePoint time) const {
    return std::max<Duration>({Duration(), first_ - time, time - last_});
  }

  TimePoint first_ = TimePoint::max();
  TimePoint last_ = TimePoint::min();
  Duration reach_ = kReachOfOneRun;
};

// How one card moved, as a logarithm.
struct CardChange {
  Card card;
  double before = 0;
  double change = 0;
  double unit_error = 0;  // The error of `change` for a spread of 1.
  Scatter scatter;
};

CardChange ChangeOfCard(Card card, const std::vector<LoggedRun>& before,
                        const std::vector<LoggedRun>& after) {
  const std::vector<double> a = Collect(before, &LoggedRun::value);
  const std::vector<double> b = Collect(after, &LoggedRun::value);
  CardChange one{std::move(card), Mean(a), Mean(b) - Mean(a),
                 std::sqrt(1 / static_cast<double>(a.size()) + 1 / static_cast<double>(b.size()))};
  one.scatter.AddLevel(a);
  one.scatter.AddLevel(b);
  return one;
}

// The cards of a machine share much of their noise, so the machine is the unit of evidence.
struct HostChange {
  std::vector<CardChange> cards;
  double change = 0;
  SharedNoise noise;
};
using HostChanges = std::vector<HostChange>;

HostChange ChangeOfHost(std::vector<CardChange> cards) {
  HostChange host{.change = Mean(Collect(cards, &CardChange::change))};
  for (const CardChange& card : cards) {
    if (card.scatter.freedom() == 0) continue;
    host.noise.Add(card.unit_error / static_cast<double>(cards.size()), card.scatter);
  }
  host.cards = std::move(cards);
  return host;
}

// How the cards of an untouched machine moved from the hours `before` to the hours `after`.
std::vector<CardChange> ControlCards(const std::string& host, const LoggedCards& cards,
                                     const Hours& before, const Hours& after) {
  std::vector<CardChange> changes;
  for (const auto& [device, runs] : cards) {
    std::vector<LoggedRun> a;
    std::vector<LoggedRun> b;
    for (const LoggedRun& one : runs) {
      if (one.run->time && before.Claims(*one.run->time, after)) a.push_back(one);
      if (one.run->time && after.Claims(*one.run->time, before)) b.push_back(one);
    }
    if (!a.empty() && !b.empty() && StackChanges(*a.front().run, *b.back().run).empty())
      changes.push_back(ChangeOfCard({host, device}, a, b));
  }
  return changes;
}

// The machines of a canary need not all change at once, so each machine of the control is measured
// over the hours of each of them.
HostChanges ChangesOfControl(const Benchmark& benchmark,
                             const std::vector<std::pair<Hours, Hours>>& periods) {
  HostChanges control;
  for (const auto& [host, cards] : LoggedByHost(benchmark.match.history, benchmark.unit)) {
    HostChanges each;
    for (const auto& [before, after] : periods) {
      std::vector<CardChange> changes = ControlCards(host, cards, before, after);
      if (!changes.empty()) each.push_back(ChangeOfHost(std::move(changes)));
    }
    if (each.empty()) continue;
    const double mean = Mean(Collect(each, &HostChange::change));
    control.push_back(std::move(each.front()));
    control.back().change = mean;
  }
  return control;
}

// A machine of the control that broke or was repaired in those hours says nothing of the others.
void LeaveOutUnlikeHosts(HostChanges& control) {
  if (control.size() < kHostsForAMajority) return;
  const std::vector<double> changes = Collect(control, &HostChange::change);
  const double usual = Median(changes);
  const double variance =
      Median(Collect(control, [](const HostChange& host) { return host.noise.variance(); }));
  const double spread = std::max({ScaledMad(changes), std::sqrt(variance), kLeastSpread});
  std::erase_if(control, [&](const HostChange& host) {
    return std::abs(host.change - usual) > kDeviationsForUnlike * spread;
  });
}

double MeanChange(const HostChanges& hosts) {
  return hosts.empty() ? 0 : Mean(Collect(hosts, &HostChange::change));
}

struct EstimatedVariance {
  double value = 0;
  double freedom = 0;
};

// The variance of one machine's change, from the scatter of the runs in each machine.
EstimatedVariance WithinHosts(const HostChanges& hosts) {
  std::vector<double> variances;
  double freedom = 0;
  for (const HostChange& host : hosts) {
    if (host.noise.freedom() > 0) variances.push_back(host.noise.variance());
    freedom += host.noise.freedom();
  }
  return {variances.empty() ? 0 : Mean(variances), freedom};
}

// The same from the differences between machines, which also show a slow drift.
EstimatedVariance BetweenHosts(const HostChanges& changed, const HostChanges& control) {
  EstimatedVariance between;
  for (const HostChanges* hosts : {&changed, &control}) {
    if (hosts->size() < 2) continue;
    const double mean = MeanChange(*hosts);
    for (const HostChange& host : *hosts) between.value += std::pow(host.change - mean, 2);
    between.freedom += static_cast<double>(hosts->size() - 1);
  }
  if (between.freedom > 0) between.value /= between.freedom;
  return between;
}

// The variance of the difference between the two groups' mean changes.
EstimatedVariance VarianceOfDifference(const HostChanges& changed, const HostChanges& control) {
  const EstimatedVariance between = BetweenHosts(changed, control);
  const EstimatedVariance own = WithinHosts(changed);
  const EstimatedVariance others = WithinHosts(control);
  const double within_freedom = own.freedom + others.freedom;
  double total = 0;
  double excess = 0;  // The part that only the differences between machines show.
  const auto add = [&](const HostChanges& hosts, double within) {
    if (hosts.empty()) return;
    if (within_freedom == 0) within = kLeastSpread * kLeastSpread;
    total += std::max(within, between.value) / static_cast<double>(hosts.size());
    excess += std::max(0.0, between.value - within) / static_cast<double>(hosts.size());
  };
  add(changed, own.freedom > 0 ? own.value : others.value);
  add(control, others.freedom > 0 ? others.value : own.value);
  if (within_freedom == 0) return {total, between.freedom};
  if (excess == 0) return {total, within_freedom};
  // This is Satterthwaite's approximation, for a sum of the two parts.
  return {total,
          total * total /
              (excess * excess / between.freedom + std::pow(total - excess, 2) / within_freedom)};
}

Evidence EvidenceOfChange(double before, double change, EstimatedVariance variance) {
  const double error = std::sqrt(variance.value);
  const double margin = error * StudentThreshold(0.025, variance.freedom);
  return {.before = std::exp(before),
          .after = std::exp(before + change),
          .after_low = std::exp(before + change - margin),
          .after_high = std::exp(before + change + margin),
          .p_value = std::min(1.0, 2 * StudentTail(std::abs(change) / error, variance.freedom)),
          .has_low_power = variance.freedom < kFreedomForPower};
}

std::vector<CardChange> CardsOfHosts(const HostChanges& hosts) {
  std::vector<CardChange> cards;
  for (const HostChange& host : hosts)
    cards.insert(cards.end(), host.cards.begin(), host.cards.end());
  return cards;
}

// A large loss on a few cards disappears in the mean of many, so those are tested on their own.
// `sign` makes a loss positive.
std::optional<Evidence> TestWorstCards(const HostChanges& changed, const HostChanges& control,
                                       double sign, std::string& detail) {
  const std::vector<CardChange> cards = CardsOfHosts(changed);
  std::vector<double> all = Collect(cards, &CardChange::change);
  for (const CardChange& card : CardsOfHosts(control)) all.push_back(card.change);
  if (all.size() < kCardsForOneToStandOut) return std::nullopt;
  const double spread = ScaledMad(all);
  const double usual = MeanChange(control);
  std::optional<Evidence> worst;
  double largest = 0;
  std::vector<std::string> names;
  for (const CardChange& card : cards) {
    const double error = std::max(spread, card.unit_error * std::sqrt(card.scatter.variance()));
    const double loss = std::min(sign * card.change, sign * (card.change - usual));
    if (card.scatter.freedom() < kFreedomForPower || loss < kDeviationsForUnlike * error ||
        loss < std::log1p(kLargeChangePercent / 100)) {
      continue;
    }
    names.push_back(DescribeLocation({.host = card.card.host, .device = card.card.device}));
    if (loss <= largest) continue;
    largest = loss;
    worst =
        EvidenceOfChange(card.before, card.change - usual, {error * error, card.scatter.freedom()});
    // The card was picked from this many.
    worst->p_value = std::min(1.0, worst->p_value * static_cast<double>(cards.size()));
  }
  if (names.empty() || 2 * names.size() > cards.size()) return std::nullopt;
  if (detail.empty()) detail = "this is the worst card; the loss is only on " + FirstFew(names);
  return worst;
}

}  // namespace

Evidence TestCanary(const Benchmark& benchmark, const ComparisonSettings& settings,
                    Comparison& comparison) {
  const Match& match = benchmark.match;
  const Runs& candidate = match.candidates[comparison.candidate];
  auto earlier = LoggedByHost(match.reference, benchmark.unit);
  HostChanges changed;
  std::vector<std::pair<Hours, Hours>> periods;
  for (const auto& [host, after] : LoggedByHost(candidate, benchmark.unit)) {
    const LoggedCards& before = earlier[host];
    std::vector<CardChange> cards;
    for (const auto& [device, runs] : after) {
      if (before.contains(device))
        cards.push_back(ChangeOfCard({host, device}, before.at(device), runs));
    }
    if (cards.empty()) continue;
    changed.push_back(ChangeOfHost(std::move(cards)));
    if (Hours(before).IsApartFrom(Hours(after))) periods.emplace_back(Hours(before), Hours(after));
  }
  HostChanges control = ChangesOfControl(benchmark, periods);
  LeaveOutUnlikeHosts(control);
  const EstimatedVariance variance = VarianceOfDifference(changed, control);
  const std::vector<CardChange> cards = CardsOfHosts(changed);
  comparison.canary = {.cards = std::ssize(cards), .hosts = std::ssize(changed)};
  if (changed.empty() || variance.freedom == 0) {
    Evidence evidence = TestRuns(SamplesOf(match.reference, benchmark.unit),
                                 SamplesOf(candidate, benchmark.unit), {});
    evidence.weak = true;
    return evidence;
  }
  const double own = MeanChange(changed);
  const double change = own - MeanChange(control);
  comparison.canary->control_hosts = std::ssize(control);
  comparison.canary->control_percent = 100 * std::expm1(MeanChange(control));

  const double sign = benchmark.better == Better::kLower ? 1 : -1;
  if (auto worst = TestWorstCards(changed, control, sign, comparison.detail)) return *worst;
  // One or two machines are too few to tell a change of the fleet from a change of their own.
  if (!control.empty() && control.size() < kHostsForAMajority &&
      100 * std::abs(change) >= *settings.min_change_percent && own / change < 0.5) {
    comparison.doubt = "it is mostly the control that moved, and that has under three machines";
  }
  return EvidenceOfChange(Mean(Collect(cards, &CardChange::before)), change, variance);
}

}  // namespace benchwatch
