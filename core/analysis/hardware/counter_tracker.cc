#include "core/analysis/hardware/counter_tracker.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/analysis/hardware/conditions.h"
#include "core/analysis/hardware/fault_table.h"

namespace benchwatch {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLinkPatience = 3min;
// Readings that cannot tell, as while a job saves its state, break a streak after this long.
constexpr Duration kLongestBreak = 3min;
// Two readings that are further apart than this say nothing of the time between them.
constexpr Duration kLongestReadingGap = 15min;
constexpr int kFewestInStreak = 3;
// A slowdown is reported again this often, in case a short check has closed its finding.
constexpr Duration kRepeatSlowdown = 15min;
constexpr Duration kRepeatNotice = 1h;
// An idle card draws at least about this share of its power limit. An H100 draws 70 of 700 W.
constexpr double kIdleShareOfLimit = 0.1;

// A count that starts again with the driver.
struct WatchedCount {
  const char* name;
  std::string_view code;  // Of the event for a rise. Empty if the count only shows restarts.
  double least_rise = 1;  // From one reading to the next.
};

constexpr std::array<WatchedCount, 9> kWatchedCounts{{{"ecc_uncorrected", kUncorrectedCode},
                                                      {"ecc_corrected", "ecc-corrected", 100},
                                                      {"pcie_replays", "pcie-replays", 100},
                                                      {"link_errors", "link-errors", 100},
                                                      {"symbol_errors", "link-errors", 100},
                                                      {"link_recoveries", "link-retrained"},
                                                      {"link_downed", "link-retrained"},
                                                      {"energy_j", ""},
                                                      {"throttle_power_s", ""}}};

// The counts of a link also fall when they wrap, and when the link fails and leaves their sum.
bool FallsOnlyAtReset(std::string_view name) {
  return name.starts_with("ecc_") || name == "energy_j" || name == "throttle_power_s";
}

// The work on one reading.
class ReadingFollower {
 public:
  ReadingFollower(const DeviceReading& reading, Duration straggler_after, DeviceState& state)
      : reading_(reading), straggler_after_(straggler_after), state_(state) {}

  std::vector<DerivedEvent> Run() {
    FindRestart();
    for (const WatchedCount& count : kWatchedCounts) FollowCount(count);

    NumberMap values = reading_.counters.values;
    // A card leaves this reading out once its last link is down.
    if (state_.best.contains("links_up") && FindValue(values, "on_bus") == 1 &&
        !reading_.counters.unreadable.contains("links_up")) {
      values.try_emplace("links_up", 0);
    }
    const Duration elapsed = reading_.time - state_.latest.time;
    const NumberMap none;
    for (const Symptom& symptom :
         FindSymptoms({values, elapsed <= kLongestReadingGap ? state_.latest.values : none, elapsed,
                       state_.best, reading_.siblings})) {
      FollowCondition(symptom);
    }
    for (const char* name : kNamesWithBest) {
      if (const auto value = FindValue(values, name); value > FindValue(state_.best, name)) {
        state_.best[name] = *value;
      }
    }
    state_.latest = {reading_.time, std::move(values)};
    state_.boot_id = reading_.boot_id;
    return std::move(events_);
  }

 private:
  DerivedEvent& Emit(std::string_view code, std::string_view qualifier, std::string text) {
    const DeviceCounters& counters = reading_.counters;
    return events_.emplace_back(DerivedEvent{
        {.id = fmt::format("reading:{}:{}:{}", ToMicros(reading_.time), code, counters.device),
         .time = reading_.time,
         .source = std::string(kCounterSource),
         .code = std::string(code),
         .qualifier = std::string(qualifier),
         .device = counters.device,
         .pci_address = counters.pci_address,
         .text = std::move(text),
         .boot_id = reading_.boot_id}});
  }

  // The restart precedes any fault that the same reading shows.
  void EmitRestart(std::string text, std::optional<TimePoint> after = std::nullopt) {
    if (reading_.counters.is_port || std::exchange(restarted_, true)) return;
    DerivedEvent& restart = Emit(kRestartCode, "", std::move(text));
    restart.event.time -= 1us;
    restart.after = after;
  }

  // A reset came after the previous reading. If the energy has started again, the reset is also no
  // longer ago than an idle card would need to use that much.
  [[nodiscard]] TimePoint EarliestReset() const {
    const NumberMap& values = reading_.counters.values;
    const auto joules = FindValue(values, "energy_j");
    const double idle_watts =
        std::min(FindValue(values, "power_w").value_or(0),
                 kIdleShareOfLimit * FindValue(values, "power_limit_w").value_or(0));
    if (!joules || joules >= FindValue(state_.counts, "energy_j") || idle_watts <= 0)
      return state_.latest.time;
    const std::chrono::duration<double> since(std::max(*joules, 0.0) / idle_watts);
    if (since >= reading_.time - state_.latest.time) return state_.latest.time;
    return reading_.time - std::chrono::ceil<Duration>(since);
  }

  void FindRestart() {
    // A boot has an event of its own.
    const bool from_zero = reading_.boot_id != state_.boot_id;
    restarted_ = from_zero;
    const TimePoint earliest = EarliestReset();
    for (const auto& [name, before] : state_.counts) {
      const auto now = FindValue(reading_.counters.values, name);
      if (!now || *now >= before || !FallsOnlyAtReset(name)) continue;
      EmitRestart(fmt::format("{} is {:.0f}, was {:.0f}", name, *now, before), earliest);
      // Some counts wrap, so only one that has fallen is known to have started again.
      if (!from_zero) state_.counts[name] = 0;
    }
    if (!from_zero) return;
    for (auto& [name, count] : state_.counts) count = 0;
  }

  void FollowCount(const WatchedCount& count) {
    const auto now = FindValue(reading_.counters.values, count.name);
    if (!now) return;
    const auto before = FindValue(state_.counts, count.name);
    state_.counts[count.name] = *now;
    if (count.code.empty() || *now - before.value_or(0) < count.least_rise) return;
    const std::string text = fmt::format("{} is {:.0f}", count.name, *now);
    const std::string rise = fmt::format("{}, was {:.0f}", text, before.value_or(0));
    if (count.code == kUncorrectedCode) {
      DerivedEvent& errors = Emit(count.code, before ? "" : kEarlier, before ? rise : text);
      if (!restarted_ || !before) errors.after = before ? state_.latest.time : TimePoint();
      return;
    }
    if (!before) return;
    std::optional<TimePoint>& reported = state_.conditions[std::string(count.code)].reported;
    if (reported && reading_.time - *reported < kRepeatNotice) return;
    reported = reading_.time;
    Emit(count.code, "", rise);
  }

  [[nodiscard]] bool HasLasted(const ConditionState& condition, const Symptom& symptom) const {
    if (symptom.patience == Symptom::Patience::kNone) return true;
    Duration needed = kLinkPatience;
    if (symptom.patience == Symptom::Patience::kSlowdown) {
      needed = (symptom.present ? 1 : 2) * straggler_after_;
    }
    return condition.readings >= kFewestInStreak && condition.last - condition.first >= needed;
  }

  void FollowCondition(const Symptom& symptom) {
    const std::string code(symptom.code);
    ConditionState& condition = state_.conditions[code];
    // However seldom a machine is read, one reading that cannot tell does not break a streak.
    const Duration tolerance = condition.last == state_.latest.time
                                   ? kLongestReadingGap
                                   : std::clamp((reading_.time - state_.latest.time) * 5 / 2,
                                                kLongestBreak, kLongestReadingGap);
    if (condition.present != symptom.present || reading_.time - condition.last > tolerance) {
      condition = {condition.reported, symptom.present, reading_.time};
    }
    condition.last = reading_.time;
    ++condition.readings;

    if (!symptom.present) {
      if (condition.reported && !HasLasted(condition, symptom)) return;
      if (condition.reported) EmitEnd(symptom);
      state_.conditions.erase(code);
      return;
    }
    const bool is_news =
        !condition.reported || (symptom.patience == Symptom::Patience::kSlowdown &&
                                reading_.time - *condition.reported >= kRepeatSlowdown);
    if (!is_news || !HasLasted(condition, symptom)) return;
    Emit(symptom.code, condition.reported ? kGoesOn : "", symptom.text);
    condition.reported = reading_.time;
  }

  void EmitEnd(const Symptom& symptom) {
    Emit(symptom.code, kOver, symptom.text);
    // Only a reset clears these two.
    if (symptom.code == "off-bus" || symptom.code == "remap-pending") EmitRestart(symptom.text);
    if (symptom.code == "reset-wanted" &&
        FindValue(reading_.counters.values, "recovery_action") == 0) {
      EmitRestart("recovery_action is 0");
    }
  }

  const DeviceReading& reading_;
  Duration straggler_after_;
  DeviceState& state_;
  bool restarted_ = false;
  std::vector<DerivedEvent> events_;
};

}  // namespace

std::vector<DerivedEvent> FollowReading(const DeviceReading& reading, Duration straggler_after,
                                        DeviceState& state) {
  return ReadingFollower(reading, straggler_after, state).Run();
}

}  // namespace benchwatch
