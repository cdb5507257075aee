#include "agent/inbox.h"

#include <algorithm>
#include <utility>

#include "core/model/trigger.h"

namespace benchwatch::agent {
namespace {

using namespace std::chrono_literals;

constexpr const char* kPause = "pause";
// A hold without a reason holds nothing; this one only remembers that there have been others.
constexpr const char* kWarned = "warned";
constexpr Duration kWarnedFor = std::chrono::days(30);

std::string KeyOf(const std::string& name) { return "hold " + name; }

}  // namespace

Inbox::Inbox(AgentState& memory, const Clock& clock, const Log& log)
    : memory_(memory), clock_(clock), log_(log), holds_(memory.LoadHolds()) {}

void Inbox::Connected(std::string server, Duration clock_lead) {
  const std::lock_guard lock(mutex_);
  state_.server = std::move(server);
  state_.link_problem.clear();
  state_.clock_lead = clock_lead;
}

void Inbox::Put(const Orders& orders) {
  const std::lock_guard lock(mutex_);
  const TimePoint now = clock_.Now();
  state_.has_verdict = true;
  state_.problems = orders.problems;
  extra_runs_ = orders.extra_runs;
  // The runner knows better than the daemon whether a trigger has been served.
  if (orders.trigger && orders.trigger->jobs != kWithdrawnTrigger) {
    // The same one comes again with later orders, off by the time that they took on the way.
    const Trigger trigger{now - orders.trigger->age, orders.trigger->jobs};
    if (!trigger_ || orders.trigger->age == 0s || trigger.time - trigger_->time > 10s) {
      trigger_ = trigger;
      nudged_ = true;
    }
  }
  if (orders.pause) {
    SetHold(kPause, {orders.pause->reason, now + orders.pause->remaining});
  } else if (holds_.contains(kPause)) {
    SetHold(kPause, {});
  }
  doorbell_.Ring();
}

void Inbox::Disconnected(std::string server, std::string why) {
  const std::lock_guard lock(mutex_);
  state_.server = std::move(server);
  state_.link_problem = std::move(why);
  extra_runs_.clear();
}

void Inbox::Hold(const std::string& name, Duration duration) {
  const std::lock_guard lock(mutex_);
  SetHold(KeyOf(name), {"held for " + name, clock_.Now() + duration});
  if (holds_[kWarned].until < clock_.Now() + kWarnedFor - 24h) {
    SetHold(kWarned, {"", clock_.Now() + kWarnedFor});
  }
  doorbell_.Ring();
}

void Inbox::Release(const std::string& name) {
  const std::lock_guard lock(mutex_);
  SetHold(KeyOf(name), {});
  nudged_ = true;
  doorbell_.Ring();
}

bool Inbox::WaitUntilIdle(Duration patience) {
  std::unique_lock lock(mutex_);
  return idle_.wait_for(lock, patience, [this] { return !working_; });
}

NodeState Inbox::State() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

std::string Inbox::WhyHeld() const {
  const std::lock_guard lock(mutex_);
  return Reason();
}

bool Inbox::IsWarnedOfJobs() const {
  const std::lock_guard lock(mutex_);
  return holds_.contains(kWarned) && holds_.at(kWarned).until > clock_.Now();
}

std::vector<ExtraRunOrder> Inbox::ExtraRuns() const {
  const std::lock_guard lock(mutex_);
  return extra_runs_;
}

std::optional<Inbox::Trigger> Inbox::LatestTrigger() const {
  const std::lock_guard lock(mutex_);
  return trigger_ && clock_.Now() - trigger_->time < kTriggerLifetime ? trigger_ : std::nullopt;
}

bool Inbox::TakeNudge() {
  const std::lock_guard lock(mutex_);
  return std::exchange(nudged_, false);
}

bool Inbox::BeginWork() {
  const std::lock_guard lock(mutex_);
  working_ = Reason().empty();
  return working_;
}

void Inbox::EndWork() {
  const std::lock_guard lock(mutex_);
  working_ = false;
  idle_.notify_all();
}

void Inbox::SetHold(const std::string& key, const HoldRecord& hold) {
  const TimePoint now = clock_.Now();
  holds_[key] = hold;
  std::erase_if(holds_, [now](const auto& entry) { return entry.second.until <= now; });
  try {
    memory_.SaveHolds(holds_);
  } catch (const StoreError& error) {
    log_.Warn("a hold will not outlast a restart: " + OneLine(error));
  }
}

std::string Inbox::Reason() const {
  for (const auto& [key, hold] : holds_) {
    if (!hold.reason.empty() && hold.until > clock_.Now()) return hold.reason;
  }
  return "";
}

}  // namespace benchwatch::agent
