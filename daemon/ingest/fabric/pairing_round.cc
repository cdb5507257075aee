#include "daemon/ingest/fabric/pairing_round.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "core/base/random.h"
#include "core/model/fabric/paired_series.h"

namespace benchwatch::daemon {
namespace {

using namespace std::chrono_literals;
using MemberState = PairingRound::Member::State;

// An agent that is running a job of its own answers only afterwards, and joins a later round.
constexpr Duration kTimeToAnswer = 8s;
constexpr Duration kTimeToListen = 30s;
// An agent that has missed three heartbeats must not keep the whole round waiting.
constexpr Duration kLongestSilenceInRound = 45s;
// An agent frees its machine by itself if the daemon has said nothing for this long.
constexpr Duration kOrderLifetime = 10min;

// NICs of the same name are on the same rail. The others are paired in their order.
std::vector<std::pair<std::size_t, std::size_t>> MatchNics(const std::vector<std::string>& first,
                                                           const std::vector<std::string>& second) {
  std::vector<std::pair<std::size_t, std::size_t>> matches;
  std::vector<std::size_t> own(first.size());
  std::vector<std::size_t> others(second.size());
  std::iota(own.begin(), own.end(), 0);
  std::iota(others.begin(), others.end(), 0);
  for (const bool by_name : {true, false}) {
    for (auto one = own.begin(); one != own.end();) {
      const auto other = std::ranges::find_if(others, [&](std::size_t position) {
        return by_name ? first[*one] == second[position]
                       : IsRdmaPort(first[*one]) == IsRdmaPort(second[position]);
      });
      if (other == others.end()) {
        ++one;
        continue;
      }
      matches.emplace_back(*one, *other);
      others.erase(other);
      one = own.erase(one);
    }
  }
  return matches;
}

bool IsAtTest(const PairingRound::Member& member) {
  return member.test && member.report.test == member.test->id;
}

bool HasDoneTest(const PairingRound::Member& member) {
  return IsAtTest(member) && member.report.done;
}

}  // namespace

PairingRound::PairingRound(TimePoint now)
    : id_("fabric-" + RandomId().substr(0, 10)), began_(now) {}

void PairingRound::Invite(const std::string& host, Member member, TimePoint now) {
  if (now >= answers_due_ && std::exchange(unanswered_, 0) > 0) {
    for (const auto& [late, other] : members_) {
      if (other.state == MemberState::kInvited) Release(late);
    }
  }
  members_.emplace(host, std::move(member));
  changed_.insert(host);
  ++unanswered_;
  answers_due_ = now + kTimeToAnswer;
}

bool PairingRound::AwaitsAnswers(TimePoint now) const {
  return unanswered_ > 0 && now < answers_due_ && now >= began_;
}

void PairingRound::Start(const std::vector<std::pair<std::string, std::string>>& pairs,
                         TimePoint now) {
  has_started_ = true;
  for (const auto& [listener, connector] : pairs) {
    auto nics = MatchNics(members_.at(listener).offer.nics, members_.at(connector).offer.nics);
    if (nics.empty()) continue;
    for (Member* member : {&members_.at(listener), &members_.at(connector)}) {
      member->state = MemberState::kPaired;
      member->pair = pairs_.size();
    }
    pairs_.push_back({listener, connector, std::move(nics)});
  }
  pairs_left_ = pairs_.size();
  for (auto& [host, member] : members_) {
    member.was_left_out = member.state == MemberState::kReserved && !pairs_.empty();
    if (member.state != MemberState::kPaired) Release(host);
  }
  StartWaitingPairs(now);
}

void PairingRound::OnReport(const std::string& host, const AgentReport& report, TimePoint now) {
  const auto found = members_.find(host);
  if (found == members_.end() || found->second.state == MemberState::kReleased) return;
  Member& member = found->second;
  member.report = report.pairing;
  member.last_heard = now;
  // The next round is planned from this one's results, so they must have arrived.
  member.report.done = member.report.done && report.waiting_results == 0;
  const bool has_order = member.report.order == id_;
  const bool refuses = !member.report.refusal.empty();
  if (member.state == MemberState::kInvited) {
    if (!has_order || (!refuses && !member.report.reserved)) return;
    --unanswered_;
    member.state = MemberState::kReserved;
  }
  if (member.state == MemberState::kReserved) {
    if (!has_order || refuses) Release(host);
    return;
  }
  Pair& pair = pairs_[member.pair];
  const Member& other = members_.at(host == pair.listener ? pair.connector : pair.listener);
  // An end that is left alone by a partner whose own test has failed can go on to the next NIC.
  const bool is_left_alone = IsAtTest(member) && HasDoneTest(other) && other.report.refusal.empty();
  const bool is_of_old_test = !member.report.test.empty() && !IsAtTest(member);
  if (!has_order || (refuses && !is_left_alone && !is_of_old_test)) return End(pair, now);
  if (pair.state == Pair::State::kRunning) Advance(pair, now);
}

void PairingRound::EndOverduePairs(TimePoint now) {
  for (Pair& pair : pairs_) {
    if (pair.state != Pair::State::kRunning) continue;
    const TimePoint heard =
        std::min(members_.at(pair.listener).last_heard, members_.at(pair.connector).last_heard);
    if (now > std::min(pair.deadline, heard + kLongestSilenceInRound) || now < began_)
      End(pair, now);
  }
}

// Two tests through one uplink would share it, and each would look slow.
void PairingRound::StartWaitingPairs(TimePoint now) {
  for (Pair& pair : pairs_) {
    if (pair.state != Pair::State::kWaiting) continue;
    const std::string& first = members_.at(pair.listener).group;
    const std::string& second = members_.at(pair.connector).group;
    if (first != second) {
      if (busy_uplinks_.contains(first) || busy_uplinks_.contains(second)) continue;
      busy_uplinks_.insert({first, second});
    }
    pair.state = Pair::State::kRunning;
    StartTest(pair, now);
  }
}

void PairingRound::StartTest(Pair& pair, TimePoint now) {
  PairTest test = EndOfTest(pair, /*listens=*/true);
  test.id = fmt::format("{}-{}", id_, ++tests_);
  test.secret = RandomId();
  members_.at(pair.listener).test = std::move(test);
  changed_.insert(pair.listener);
  pair.deadline = now + kTimeToListen;
}

PairTest PairingRound::EndOfTest(const Pair& pair, bool listens) const {
  const std::string& partner = listens ? pair.connector : pair.listener;
  const Member& own = members_.at(listens ? pair.listener : pair.connector);
  const Member& other = members_.at(partner);
  auto [own_nic, other_nic] = pair.nics.front();
  if (!listens) std::swap(own_nic, other_nic);
  return {.nic = own.offer.nics[own_nic],
          .partner = {.host = partner,
                      .device = other.offer.nics[other_nic],
                      .round = began_,
                      .group = other.group,
                      .own_group = own.group,
                      .rail = static_cast<int>(own_nic),
                      .listens = !listens},
          .is_retest = own.is_retest};
}

void PairingRound::Advance(Pair& pair, TimePoint now) {
  Member& listener = members_.at(pair.listener);
  Member& connector = members_.at(pair.connector);
  const bool has_connector = connector.test && connector.test->id == listener.test->id;
  if (!HasDoneTest(listener)) {
    if (!has_connector && IsAtTest(listener) && listener.report.port != 0) Connect(pair, now);
    return;
  }
  if (has_connector && !HasDoneTest(connector)) return;
  // An end that fails before it listens is tried as the other end, so that both record the failure.
  pair.has_swapped = !has_connector && !pair.has_swapped;
  if (pair.has_swapped) {
    std::swap(pair.listener, pair.connector);
    for (auto& [first, second] : pair.nics) std::swap(first, second);
  } else {
    listener.has_tested = connector.has_tested = true;
    pair.nics.erase(pair.nics.begin());
  }
  pair.nics.empty() ? End(pair, now) : StartTest(pair, now);
}

void PairingRound::Connect(Pair& pair, TimePoint now) {
  const Member& listener = members_.at(pair.listener);
  Member& connector = members_.at(pair.connector);
  connector.test = EndOfTest(pair, /*listens=*/false);
  connector.test->id = listener.test->id;
  connector.test->secret = listener.test->secret;
  connector.test->address = listener.report.address;
  connector.test->port = listener.report.port;
  changed_.insert(pair.connector);
  pair.deadline = now + std::max(listener.offer.timeout, connector.offer.timeout) + kTimeToListen;
}

void PairingRound::End(Pair& pair, TimePoint now) {
  const bool was_running = std::exchange(pair.state, Pair::State::kOver) == Pair::State::kRunning;
  --pairs_left_;
  Release(pair.listener);
  Release(pair.connector);
  const std::string& first = members_.at(pair.listener).group;
  const std::string& second = members_.at(pair.connector).group;
  if (!was_running || first == second) return;
  busy_uplinks_.erase(first);
  busy_uplinks_.erase(second);
  StartWaitingPairs(now);
}

void PairingRound::Release(const std::string& host) {
  Member& member = members_.at(host);
  if (std::exchange(member.state, MemberState::kReleased) != MemberState::kReleased) {
    changed_.insert(host);
  }
}

std::optional<PairOrder> PairingRound::OrderFor(const std::string& host) const {
  const auto found = members_.find(host);
  if (found == members_.end() || found->second.state == MemberState::kReleased) return std::nullopt;
  const Member& member = found->second;
  return PairOrder{id_, member.offer.job, kOrderLifetime + member.offer.timeout,
                   member.obeys_sharing, member.test};
}

}  // namespace benchwatch::daemon
