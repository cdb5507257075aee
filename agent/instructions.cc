#include "agent/instructions.h"

#include <algorithm>
#include <string_view>

#include "core/base/text.h"
#include "core/model/fleet/drain_rules.h"
#include "core/model/trigger.h"
#include "core/model/verdict.h"

namespace benchwatch::agent {
namespace {

using namespace std::chrono_literals;

// The prolog in packaging/slurm names its holds so. An entry without a reason records the latest.
constexpr const char* kPrologHold = "Slurm job ";
constexpr const char* kRecentPrologKey = "prolog";
constexpr Duration kRecentPrologPeriod = std::chrono::days(7);

constexpr const char* kPauseKey = "pause";
// The key of a planned pause is that one, followed by a number.
constexpr const char* kPlannedPauseKey = "pause ";
// The daemon's figures are bounded, so that no sum of times overflows.
constexpr Duration kLongestPlan = std::chrono::years(10);
// This entry has no reason, so it stops nothing. It only records that there has been a hold.
constexpr const char* kRecentHoldKey = "warned";
constexpr Duration kRecentHoldPeriod = std::chrono::days(30);
// The daemon ends an expired order itself, and needs the order's progress until then.
constexpr Duration kCheckGrace = 1min;
// The drain history is kept in such entries too. An incident's id follows each of these prefixes.
constexpr std::string_view kDrainedKey = "drained ";
constexpr std::string_view kResumedKey = "resumed ";
constexpr Duration kDrainHistoryPeriod = std::chrono::years(10);

std::string KeyOf(const std::string& name) { return "hold " + name; }

}  // namespace

void Instructions::Apply(const Orders& orders) {
  const TimePoint now = clock_.Now();
  extra_runs_ = orders.extra_runs;
  bisections_ = orders.bisections;
  checks_ = orders.checks;
  pairing_ = orders.pairing;
  orders_received_ = now;
  // A withdrawal is ignored, since the runner knows better whether it has served the trigger.
  if (orders.trigger && orders.trigger->jobs != kWithdrawnTrigger) {
    // Later orders repeat the same trigger, and the network's delay shifts its time a little.
    const Trigger trigger{now - orders.trigger->age, orders.trigger->jobs};
    if (!trigger_ || orders.trigger->age == 0s || trigger.time - trigger_->time > 10s) {
      trigger_ = trigger;
      retry_requested_ = true;
    }
  }
  if (orders.pause) {
    SetHold(kPauseKey, {orders.pause->reason, now + orders.pause->remaining});
  } else if (holds_.contains(kPauseKey)) {
    SetHold(kPauseKey, {});
  }
  SetPlannedPauses(orders.planned_pauses);
  RecordDrains(WithoutClosedIncidents(Drains(), orders.problems));
  on_change_();
}

void Instructions::OnDaemonLost() {
  extra_runs_.clear();
  if (std::exchange(pairing_, std::nullopt)) on_change_();
}

void Instructions::SetPlannedPauses(const std::vector<Orders::PlannedPause>& pauses) {
  const auto is_planned = [](const auto& entry) {
    return entry.first.starts_with(kPlannedPauseKey);
  };
  if (std::erase_if(holds_, is_planned) == 0 && pauses.empty()) return;
  int number = 0;
  for (const auto& [begins_in, length, reason] : pauses) {
    const TimePoint begins = clock_.Now() + std::clamp<Duration>(begins_in, 0s, kLongestPlan);
    holds_[kPlannedPauseKey + std::to_string(++number)] = {
        reason, begins + std::clamp<Duration>(length, 0s, kLongestPlan), begins};
  }
  SaveHolds();
}

void Instructions::CheckPlannedPauses() {
  const bool is_paused = IsPaused();
  if (is_paused != std::exchange(was_paused_, is_paused)) on_change_();
}

void Instructions::Hold(const std::string& name, Duration duration) {
  const TimePoint now = clock_.Now();
  if (name.starts_with(kPrologHold)) holds_[kRecentPrologKey].until = now + kRecentPrologPeriod;
  SetHold(KeyOf(name), {"held for " + name, now + duration});
  if (!name.starts_with(kQualifyHold) &&
      holds_[kRecentHoldKey].until < now + kRecentHoldPeriod - 24h) {
    SetHold(kRecentHoldKey, {"", now + kRecentHoldPeriod});
  }
  on_change_();
}

void Instructions::Release(const std::string& name) {
  SetHold(KeyOf(name), {});
  if (turn_ && turn_->hold == name) turn_->until = TimePoint();
  retry_requested_ = true;
  on_change_();
}

void Instructions::GiveTurn(const std::string& hold, std::vector<std::string> control_groups,
                            Duration duration) {
  const TimePoint now = clock_.Now();
  const bool is_new = !turn_ || turn_->hold != hold;
  turn_ = Turn{hold, std::move(control_groups), is_new ? now : turn_->start, now + duration};
  if (!is_new) return;
  retry_requested_ = true;
  on_change_();
}

const Instructions::Turn* Instructions::CurrentTurn() const {
  return turn_ && turn_->until > clock_.Now() ? &*turn_ : nullptr;
}

std::optional<Duration> Instructions::TimeSinceTurnBegan() const {
  if (!turn_) return std::nullopt;
  return std::chrono::abs(clock_.Now() - turn_->start);
}

void Instructions::RecordDrains(const DrainHistory& history) {
  if (history == Drains()) return;
  const auto replace = [this](std::string_view prefix, const std::vector<std::int64_t>& incidents) {
    std::erase_if(holds_, [prefix](const auto& entry) { return entry.first.starts_with(prefix); });
    for (const std::int64_t incident : incidents) {
      holds_[std::string(prefix) + std::to_string(incident)].until =
          clock_.Now() + kDrainHistoryPeriod;
    }
  };
  replace(kDrainedKey, history.drained);
  replace(kResumedKey, history.resumed);
  SaveHolds();
}

DrainHistory Instructions::Drains() const {
  const auto list = [this](std::string_view prefix) {
    std::vector<std::int64_t> incidents;
    for (const auto& [key, hold] : holds_) {
      if (!key.starts_with(prefix)) continue;
      if (const auto id = ParseInteger(key.substr(prefix.size()))) incidents.push_back(*id);
    }
    std::ranges::sort(incidents);
    return incidents;
  };
  return {list(kDrainedKey), list(kResumedKey)};
}

std::string Instructions::WhyHeld() const {
  const Turn* turn = CurrentTurn();
  for (const auto& [key, hold] : holds_) {
    if (turn && key == KeyOf(turn->hold)) continue;
    if (!hold.reason.empty() && IsInForce(key)) return hold.reason;
  }
  return "";
}

bool Instructions::IsPaused() const {
  return std::ranges::any_of(holds_, [this](const auto& entry) {
    return entry.first.starts_with(kPauseKey) && IsInForce(entry.first);
  });
}

bool Instructions::HasRecentProlog() const { return IsInForce(kRecentPrologKey); }

bool Instructions::HasRecentHold() const { return IsInForce(kRecentHoldKey); }

bool Instructions::IsInForce(const std::string& key) const {
  const auto found = holds_.find(key);
  const TimePoint now = clock_.Now();
  return found != holds_.end() && found->second.begins <= now && now < found->second.until;
}

std::vector<CheckOrder> Instructions::Checks() const {
  std::vector<CheckOrder> checks = checks_;
  const Duration age = clock_.Now() - orders_received_ - kCheckGrace;
  std::erase_if(checks, [age](const CheckOrder& order) { return order.remaining <= age; });
  return checks;
}

std::optional<PairOrder> Instructions::Pairing() const {
  const Duration age = std::chrono::abs(clock_.Now() - orders_received_);
  return pairing_ && age < pairing_->remaining ? pairing_ : std::nullopt;
}

std::optional<Instructions::Trigger> Instructions::LatestTrigger() const {
  return trigger_ && clock_.Now() - trigger_->time < kTriggerLifetime ? trigger_ : std::nullopt;
}

void Instructions::SetHold(const std::string& key, const HoldRecord& hold) {
  holds_[key] = hold;
  SaveHolds();
}

void Instructions::SaveHolds() {
  const TimePoint now = clock_.Now();
  std::erase_if(holds_, [now](const auto& entry) { return entry.second.until <= now; });
  state_.SaveLater("the holds", [holds = holds_](AgentState& state) { state.SaveHolds(holds); });
}

}  // namespace benchwatch::agent
