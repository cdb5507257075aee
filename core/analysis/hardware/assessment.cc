#include "core/analysis/hardware/assessment.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/model/result_rules.h"
#include "core/model/wording/event_wording.h"

namespace benchwatch {
namespace {

// A check that has not passed is ordered again this often.
constexpr Duration kRecheckAfter = std::chrono::hours(6);
// A fault that needs no reset, and that no check can clear, ends once it has been quiet this long.
constexpr Duration kQuietTime = std::chrono::days(1);

struct RuledGroup {
  const EventGroup* group;
  FaultRule rule;
};

bool NeedsReset(const FaultRule& rule) { return !rule.lasts && rule.remedy >= Remedy::kReset; }

std::string_view CheckFor(Part part) {
  if (part == Part::kMemory) return KindThatChecks(CheckedPart::kMemory);
  const bool needs_load = part == Part::kSpeed || part == Part::kPowerAndCooling;
  return KindThatChecks(needs_load ? CheckedPart::kLoad : CheckedPart::kUnits);
}

std::string_view AdviceFor(const FaultRule& rule, bool is_card) {
  if (!rule.advice.empty()) return rule.advice;
  switch (rule.remedy) {
    case Remedy::kCheck:
      return "restart the program that it hit; the card needs nothing unless its check fails";
    case Remedy::kInspect:
      return "check the cooling, the power supply and the cables";
    case Remedy::kReset:
      return "reset the GPU once no program uses it, or reboot the machine";
    case Remedy::kReboot:
      return is_card
                 ? "reboot the machine; if it happens again, reseat the card and its power cables"
                 : "reboot the machine; if it happens again, reseat the device";
    case Remedy::kReseat:
      return "power the machine off, and reseat the card and its riser";
    default:
      return "take the card out of service, and return it to its vendor";
  }
}

class FaultAssessor {
 public:
  FaultAssessor(const FaultTable& table, const FaultEvidence& evidence)
      : table_(table), evidence_(evidence) {
    for (const EventGroup& group : evidence.faults) {
      FaultRule rule = table.For(group.latest);
      if (rule.is_fault()) faults_.push_back({&group, std::move(rule)});
    }
  }

  std::optional<FaultAssessment> Run() {
    if (faults_.empty()) return std::nullopt;
    Summarize();
    if (result_.fault.remedy == Remedy::kReturn) {
      Say("it closes when the card is replaced or retired");
      WantCheckSince(result_.began);
    } else if (lead_->rule.part == Part::kSpeed) {
      AssessStraggler();
    } else if (const std::optional<TimePoint> cleared = FindClearing()) {
      AssessCheck(*cleared);
    } else {
      WantCheckSince(result_.began);
    }
    return result_;
  }

 private:
  void Say(std::string line) { result_.lines.push_back(std::move(line)); }

  void Summarize() {
    // The kernel log says more than a counter, and the cause comes before its effects.
    lead_ = &*std::ranges::max_element(faults_, {}, [](const RuledGroup& fault) {
      return std::tuple(fault.rule.role != FaultRule::Role::kFollowOn, fault.rule.severity,
                        fault.rule.remedy, fault.group->latest.source != kCounterSource,
                        -ToMicros(fault.group->first));
    });
    const RuledGroup* costliest = lead_;
    const HardwareEvent& lead = lead_->group->latest;
    Fault& fault = result_.fault;
    fault = {.what = fmt::format("{} ({})", lead_->rule.meaning, EventName(lead)),
             .source = lead.source,
             .code = lead.code,
             .severity = lead_->rule.severity};
    if (lead.source == kCounterSource && lead.code != kUncorrectedCode)
      fault.what = lead_->rule.meaning;
    if (evidence_.can_be_checked) fault.check = CheckFor(lead_->rule.part);
    result_.began = TimePoint::max();
    for (const RuledGroup& one : faults_) {
      if (one.rule.remedy > costliest->rule.remedy) costliest = &one;
      fault.severity = std::max(fault.severity, one.rule.severity);
      fault.last_seen = std::max(fault.last_seen, one.group->latest.time);
      result_.began = std::min(result_.began, one.group->first);
    }
    fault.remedy = costliest->rule.remedy;
    Say(fmt::format("what to do: {}", AdviceFor(costliest->rule, evidence_.can_be_checked)));
    if (evidence_.earlier_findings > 0) {
      Say(fmt::format("it had {} of this kind in the {} before",
                      Count(evidence_.earlier_findings, "other incident"),
                      Count(kFaultMemory / std::chrono::days(1), "day")));
    }
  }

  template <typename Matches>
  [[nodiscard]] std::optional<TimePoint> FirstAfter(TimePoint time, const Matches& matches) const {
    for (const HardwareEvent& event : evidence_.later) {
      if (event.time > time && matches(event)) return event.time;
    }
    return std::nullopt;
  }

  // When the last of the lasting conditions ended. Nothing while any holds.
  [[nodiscard]] std::optional<TimePoint> EndOfConditions() const {
    TimePoint last = result_.fault.last_seen;
    for (const RuledGroup& fault : faults_) {
      if (!fault.rule.lasts) continue;
      const HardwareEvent& latest = fault.group->latest;
      const auto over = FirstAfter(latest.time, [&latest](const HardwareEvent& event) {
        return event.code == latest.code && event.qualifier == kOver;
      });
      if (!over) return std::nullopt;
      last = std::max(last, *over);
    }
    return last;
  }

  // The time from which a check counts. If there is none yet, says what is missing.
  std::optional<TimePoint> FindClearing() {
    const std::string& check = result_.fault.check;
    const std::string then =
        check.empty() ? "" : fmt::format(", followed by a passing {} check", check);
    std::optional<TimePoint> needs_reset;
    for (const RuledGroup& fault : faults_) {
      if (NeedsReset(fault.rule)) needs_reset = std::max(needs_reset, {fault.group->latest.time});
    }
    std::optional<TimePoint>& reset = result_.fault.reset;
    reset = FirstAfter(needs_reset.value_or(result_.fault.last_seen),
                       [this](const HardwareEvent& event) {
                         return table_.For(event).role == FaultRule::Role::kResetSign;
                       });
    if (needs_reset && !reset) {
      Say("it closes after a reset or a reboot" + then);
      return std::nullopt;
    }
    const std::optional<TimePoint> over = EndOfConditions();
    if (!over) Say("it closes after normal readings" + then);
    return over && needs_reset ? std::max(over, reset) : over;
  }

  // The first check after `time` that passed, where none failed in the same minute. One check may
  // give several results.
  [[nodiscard]] std::optional<TimePoint> FindPass(TimePoint time) const {
    const auto has = [this](const HardwareEvent& event, std::string_view qualifier) {
      return event.source == kCheckSource && event.code == result_.fault.check &&
             event.qualifier == qualifier;
    };
    return FirstAfter(time, [&](const HardwareEvent& pass) {
      return has(pass, kCheckPassed) && !FirstAfter(time, [&](const HardwareEvent& failure) {
               return has(failure, kCheckFailed) &&
                      std::chrono::abs(failure.time - pass.time) < kOneCheck;
             });
    });
  }

  [[nodiscard]] bool HasCheckAfter(TimePoint time, std::string_view outcome) const {
    const auto matches = [outcome](const HardwareEvent& event) {
      return event.qualifier == outcome;
    };
    return FirstAfter(time, matches).has_value();
  }

  void AssessCheck(TimePoint cleared) {
    const Fault& fault = result_.fault;
    const bool was_reset = fault.reset && *fault.reset <= cleared;
    const std::string reset =
        was_reset ? fmt::format("it was reset at {} UTC", FormatSeconds(*fault.reset)) : "";
    if (fault.check.empty()) {
      const bool has_ended = cleared > fault.last_seen;
      result_.ended = has_ended ? cleared : fault.reset;
      if (!result_.ended && evidence_.now >= cleared + kQuietTime)
        result_.ended = cleared + kQuietTime;
      if (!result_.ended) return Say("it closes after a reboot, or a day without this fault");
      return Say(was_reset ? reset
                           : fmt::format("it was over at {} UTC", FormatSeconds(*result_.ended)));
    }
    const std::string start = was_reset ? reset + ", and " : "";
    result_.ended = FindPass(cleared);
    if (result_.ended) return Say(start + DescribePass());
    if (HasCheckAfter(cleared, kCheckFailed)) {
      Say(start + "a check has failed since; if the next fails too, have the card replaced");
    } else if (HasCheckAfter(cleared, kCheckPassedInPart) && lead_->rule.part == Part::kMemory) {
      Say(start + "its check has passed, but on a part of the memory, to leave room for a user");
      Say(fmt::format(
          "it closes once the whole card passes; on the idle machine, run "
          "`benchwatch run {} --level standard --device {} --json | benchwatch submit -`",
          fault.check, lead_->group->latest.device));
    } else {
      Say(fmt::format("{}it closes once it passes the {} check", start, fault.check));
    }
    // A fault that keeps coming must not keep the card busy with checks.
    const TimePoint since = cleared > fault.last_seen ? cleared : result_.began;
    WantCheckSince(std::max(since, evidence_.now - kRecheckAfter));
  }

  // A check is too short for some slowdowns, so it does not clear one that has come back. It also
  // passes at any speed, so it clears only a slowdown whose cause the card reports.
  void AssessStraggler() {
    const Fault& fault = result_.fault;
    const bool has_known_cause = std::ranges::none_of(faults_, [](const RuledGroup& one) {
      return one.group->latest.code == kBelowSiblingsCode;
    });
    const bool trusts_check =
        !fault.check.empty() && evidence_.earlier_findings == 0 && has_known_cause;
    result_.ended = EndOfConditions();
    if (result_.ended) return Say("it has run at full speed under load since");
    if (trusts_check) result_.ended = FindPass(fault.last_seen);
    if (result_.ended) return Say(DescribePass());
    Say("it closes once it runs at full speed under load" +
        (trusts_check ? fmt::format(", or passes the {} check", fault.check)
                      : ", or with `benchwatch accept`"));
    WantCheckSince(trusts_check ? std::max(result_.began, evidence_.now - kRecheckAfter)
                                : result_.began);
  }

  [[nodiscard]] std::string DescribePass() const {
    return fmt::format("it passed the {} check at {} UTC", result_.fault.check,
                       FormatSeconds(*result_.ended));
  }

  void WantCheckSince(TimePoint time) {
    const Fault& fault = result_.fault;
    // A card that needs a reboot cannot run a check until it has had one.
    const bool can_run = fault.remedy != Remedy::kReboot || fault.reset;
    const auto is_this_check = [&fault](const HardwareEvent& event) {
      return event.source == kCheckSource && event.code == fault.check;
    };
    result_.wants_check = can_run && !fault.check.empty() && !FirstAfter(time, is_this_check);
  }

  const FaultTable& table_;
  const FaultEvidence& evidence_;
  std::vector<RuledGroup> faults_;
  const RuledGroup* lead_ = nullptr;
  FaultAssessment result_;
};

}  // namespace

bool MayEndFault(const HardwareEvent& event, const FaultRule& rule) {
  return rule.role == FaultRule::Role::kResetSign || event.source == kCheckSource ||
         event.qualifier == kOver;
}

std::optional<FaultAssessment> AssessFault(const FaultTable& table, const FaultEvidence& evidence) {
  return FaultAssessor(table, evidence).Run();
}

}  // namespace benchwatch
