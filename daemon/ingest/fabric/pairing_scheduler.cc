#include "daemon/ingest/fabric/pairing_scheduler.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "core/base/lookup.h"

namespace benchwatch::daemon {
namespace {

using namespace std::chrono_literals;

// An agent that has missed three heartbeats is not asked.
constexpr Duration kHeardWithin = 45s;
// A machine that could not be tested is asked again after this time, which doubles up to a limit.
constexpr Duration kFirstPause = 2s;
constexpr Duration kLongestPause = 3min;
// A partner that can be asked again within this time is worth waiting for.
constexpr Duration kWorthWaiting = 20s;
// Partners that are not due are asked only when they are needed, and replaced if they refuse.
constexpr int kMostPlans = 4;
// An agent's figures are bounded, so that no sum of times overflows.
constexpr Duration kLongestOfferTime = std::chrono::days(3650);

std::string GroupOf(const TextMap& labels, const ProcessorSettings& settings) {
  for (const std::string& name : settings.group_labels) {
    if (const std::string value = TextOr(labels, name); !value.empty()) {
      return fmt::format("{} {}", name, value);
    }
  }
  return "";
}

}  // namespace

void PairingScheduler::OnReport(const std::string& host, const AgentReport& report,
                                const ProcessorSettings& settings, TimePoint now) {
  if (round_) round_->OnReport(host, report, now);
  if (report.pairing.offers.empty()) {
    agents_.erase(host);
    return;
  }
  Agent& agent = agents_[host];
  agent.group = GroupOf(report.labels, settings);
  if (agent.report.is_held && !report.pairing.is_held) agent.not_before = now;
  agent.report = report.pairing;
  agent.last_heard = now;
  for (PairOffer& offer : agent.report.offers) {
    offer.interval = std::clamp<Duration>(offer.interval, 0s, kLongestOfferTime);
    offer.timeout = std::clamp<Duration>(offer.timeout, 0s, kLongestOfferTime);
  }
}

void PairingScheduler::CancelDemand(const std::string& host) {
  if (const auto found = agents_.find(host); found != agents_.end())
    found->second.is_demanded = false;
}

bool PairingScheduler::IsDemanded(const std::string& host) const {
  return agents_.contains(host) && agents_.at(host).is_demanded;
}

bool PairingScheduler::IsHeld(const std::string& host) const {
  return agents_.contains(host) && agents_.at(host).report.is_held;
}

bool PairingScheduler::MayFindPartner(const std::string& host, TimePoint now) const {
  const auto own = agents_.find(host);
  if (own == agents_.end()) return false;
  const std::string& terms = own->second.report.offers.front().terms;
  return std::ranges::any_of(agents_, [&](const auto& entry) {
    const Agent& other = entry.second;
    return entry.first != host && IsAvailable(other, now + kWorthWaiting) &&
           std::ranges::count(other.report.offers, terms, &PairOffer::terms) > 0;
  });
}

bool PairingScheduler::IsAvailable(const Agent& agent, TimePoint now) {
  const bool has_paused = agent.not_before <= now || agent.not_before - now > kLongestPause;
  return !agent.report.is_held && now - agent.last_heard <= kHeardWithin &&
         (has_paused || agent.is_demanded);
}

const PairingRecord& PairingScheduler::RecordOf(const std::string& host,
                                                const PairOffer& offer) const {
  static const PairingRecord untested;
  const auto found = assessment_.records.find({host, offer.job});
  return found == assessment_.records.end() ? untested : found->second;
}

// A test that has given no result, as between two versions, is remembered only in memory.
TimePoint PairingScheduler::LastTest(const std::string& host, const PairOffer& offer) const {
  const std::map<std::string, TimePoint>& tested = agents_.at(host).tested;
  const auto found = tested.find(offer.job);
  return found != tested.end() ? found->second : RecordOf(host, offer).last_round;
}

PairingScheduler::Need PairingScheduler::NeedOf(const std::string& host, const PairOffer& offer,
                                                const ProcessorSettings& settings,
                                                TimePoint now) const {
  const Agent& agent = agents_.at(host);
  if (offer.triggered || (agent.is_demanded && &offer == &agent.report.offers.front())) {
    return Need::kAsked;
  }
  // A clock that has been set back makes it due.
  const Duration age = now - LastTest(host, offer);
  if (age >= offer.interval || age < 0s) return Need::kRoutine;
  if (settings.confirm && RecordOf(host, offer).wants_retest && age >= settings.confirm_spacing) {
    return Need::kRetest;
  }
  return age >= offer.interval - offer.interval / 10 ? Need::kSoon : Need::kNone;
}

const PairOffer* PairingScheduler::OfferForRound(const std::string& host) const {
  const PairOffer* chosen = nullptr;
  for (const PairOffer& offer : agents_.at(host).report.offers) {
    if (offer.terms != terms_) continue;
    if (chosen == nullptr || LastTest(host, offer) < LastTest(host, *chosen)) chosen = &offer;
  }
  return chosen;
}

void PairingScheduler::BeginRound(const ProcessorSettings& settings, TimePoint now) {
  struct Wish {
    const std::string* host;
    const PairOffer* offer;
    Need need;
  };
  std::map<std::string_view, std::set<std::string_view>> hosts_by_terms;
  std::vector<Wish> wishes;
  for (const auto& [host, agent] : agents_) {
    if (!IsAvailable(agent, now)) continue;
    for (const PairOffer& offer : agent.report.offers) {
      hosts_by_terms[offer.terms].insert(host);
      const Need need = NeedOf(host, offer, settings, now);
      if (need != Need::kNone) wishes.push_back({&host, &offer, need});
    }
  }
  std::erase_if(wishes,
                [&](const Wish& wish) { return hosts_by_terms[wish.offer->terms].size() < 2; });
  std::ranges::stable_sort(wishes, std::greater(), &Wish::need);
  if (wishes.empty() || wishes.front().need == Need::kSoon) return;

  // Of the most urgent wishes, the one that has waited longest sets the terms.
  const auto less_urgent = std::ranges::find_if(
      wishes, [&wishes](const Wish& wish) { return wish.need != wishes.front().need; });
  terms_ = std::ranges::min_element(wishes.begin(), less_urgent, {}, [this](const Wish& wish) {
             return LastTest(*wish.host, *wish.offer);
           })->offer->terms;
  plans_ = 0;
  round_.emplace(now);
  for (const auto& [host, offer, need] : wishes) {
    if (offer->terms != terms_ || round_->members().contains(*host)) continue;
    round_->Invite(*host,
                   {.group = agents_.at(*host).group,
                    .offer = *offer,
                    .obeys_sharing = need != Need::kAsked,
                    .is_retest = need == Need::kRetest},
                   now);
  }
}

void PairingScheduler::Advance(TimePoint now, bool checks_time) {
  if (!round_) return;
  if (!round_->has_started() && !round_->AwaitsAnswers(now)) PlanPairs(now);
  if (checks_time) round_->EndOverduePairs(now);
  if (round_->is_over()) EndRound(now);
}

// Starts the round if all the machines of the plan are reserved, and otherwise asks the others.
void PairingScheduler::PlanPairs(TimePoint now) {
  const std::map<std::string, PairingRound::Member>& members = round_->members();
  std::vector<RoundCandidate> candidates;
  for (const auto& [host, member] : members) {
    if (member.state != PairingRound::Member::State::kReserved) continue;
    candidates.push_back({host, member.group, member.is_due, RecordOf(host, member.offer)});
  }
  const std::size_t reserved = candidates.size();
  const bool may_ask_others = reserved > 0 && ++plans_ < kMostPlans;
  for (const auto& [host, agent] : agents_) {
    if (!may_ask_others || members.contains(host) || !IsAvailable(agent, now)) continue;
    if (const PairOffer* offer = OfferForRound(host)) {
      candidates.push_back({host, agent.group, /*is_due=*/false, RecordOf(host, *offer)});
    }
  }
  // A partner that has agreed is not exchanged for one that has yet to be asked.
  const auto seed = static_cast<std::uint64_t>(ToMicros(round_->began()));
  std::vector<PlannedPair> plan = PlanRound(std::span(candidates).first(reserved), seed);
  const auto is_due = [&candidates](std::size_t position) { return candidates[position].is_due; };
  std::ptrdiff_t served = 0;
  for (const auto& [listener, connector] : plan)
    served += int{is_due(listener)} + int{is_due(connector)};
  if (plans_ == 1 || served < std::ranges::count(candidates, true, &RoundCandidate::is_due)) {
    plan = PlanRound(candidates, seed);
  }

  std::vector<std::pair<std::string, std::string>> pairs;
  bool is_complete = true;
  for (const auto& [listener, connector] : plan) {
    pairs.emplace_back(candidates[listener].host, candidates[connector].host);
    const std::size_t last = std::max(listener, connector);
    if (last < reserved) continue;
    is_complete = false;
    const RoundCandidate& asked = candidates[last];
    round_->Invite(asked.host,
                   {.group = asked.group, .offer = *OfferForRound(asked.host), .is_due = false},
                   now);
  }
  if (is_complete) round_->Start(pairs, now);
}

void PairingScheduler::EndRound(TimePoint now) {
  for (const auto& [host, member] : round_->members()) {
    const auto found = agents_.find(host);
    if (found == agents_.end() || member.was_left_out) continue;
    Agent& agent = found->second;
    if (member.is_due && !member.obeys_sharing) agent.is_demanded = false;
    if (member.has_tested) {
      agent.tested[member.offer.job] = round_->began();
      agent.misses = 0;
    } else {
      agent.not_before =
          now + std::min(kFirstPause * (1 << std::min(agent.misses++, 10)), kLongestPause);
    }
  }
  changed_.merge(round_->TakeChanged());
  round_.reset();
}

std::optional<PairOrder> PairingScheduler::OrderFor(const std::string& host) const {
  return round_ ? round_->OrderFor(host) : std::nullopt;
}

std::set<std::string> PairingScheduler::TakeChanged() {
  if (round_) changed_.merge(round_->TakeChanged());
  return std::exchange(changed_, {});
}

void PairingScheduler::RepeatOrders() {
  for (const auto& [host, agent] : agents_) {
    if (!agent.report.order.empty() || OrderFor(host)) changed_.insert(host);
  }
}

}  // namespace benchwatch::daemon
