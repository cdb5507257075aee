#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/analysis/hardware/fault_table.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/hardware/limiter.h"
#include "core/model/hardware/throttling.h"
#include "core/qualify/checks.h"

namespace benchwatch {
namespace {

constexpr const char* kResetStep =
    "Reset the GPU or restart the machine, and run `benchwatch qualify --level standard`. If it "
    "fails again, send this report to the card's vendor.";
constexpr const char* kReturnStep =
    "Take the card out of service, and send this report to its vendor.";
constexpr const char* kCoolingStep =
    "Check the fans, the airflow and the temperature of the inlet air. If the other cards stay "
    "cool, have its heat sink refitted.";

// A reading that is a fault whenever it is above zero.
struct FaultReading {
  const char* name;
  const char* meaning;
  const char* next_step;
};

constexpr std::array kFaultReadings{
    FaultReading{"remap_failed", "it could not remap a bad row of its memory", kReturnStep},
    FaultReading{"retirement_failed", "it could not retire a bad page of its memory", kReturnStep},
    FaultReading{"ecc_uncorrected", "its memory has had uncorrectable ECC errors", kResetStep},
    FaultReading{"remap_pending", "a bad row of its memory waits to be remapped", kResetStep},
    FaultReading{"retirement_pending", "a bad page of its memory waits to be retired", kResetStep},
    FaultReading{"recovery_action", "its driver asks for a reset or a restart", kResetStep},
    FaultReading{"link_fault", "a link to another GPU reports an error", kResetStep}};

// The runs that say something about the card: it was not shared, and it did some work.
template <typename Visit>
void ForEachRun(const TestedCard& card, const Visit& visit) {
  for (const CardSeries& series : card.series) {
    for (const Measurement* run : series.runs) {
      if (run->outcome != Outcome::kDisturbed && run->outcome != Outcome::kSkipped) {
        visit(series, *run);
      }
    }
  }
}

// An Xid that needs no remedy may be a program's fault, and ours was the only program on the card.
void JudgeXid(const Measurement& run, CardFindings& findings) {
  if (ReadingOf(run, "xid_events").value_or(0) <= 0) return;
  const double code = ReadingOf(run, "last_xid").value_or(0);
  const std::optional<FaultRule> rule =
      FindBuiltInRule({.source = std::string(kXidSource), .code = fmt::format("{:.0f}", code)});
  findings.Add(rule && rule->is_fault() ? Verdict::kFail : Verdict::kUnknown,
               fmt::format("its driver reported {} during the checks{}",
                           code > 0 ? fmt::format("Xid {:.0f}", code) : "an Xid",
                           rule ? ": " + rule->meaning : ""),
               kResetStep);
}

void JudgeErrorCounts(const TestedCard& card, CardFindings& findings) {
  NumberMap highest;
  ForEachRun(card, [&](const CardSeries& /*series*/, const Measurement& run) {
    for (const auto& [name, value] : run.telemetry) highest[name] = std::max(highest[name], value);
    JudgeXid(run, findings);
  });
  for (const auto& [name, meaning, next_step] : kFaultReadings) {
    if (highest[name] <= 0) continue;
    findings.bases.insert(Basis::kSpecification);
    findings.Add(Verdict::kFail, fmt::format("{} ({} is {})", meaning, name, highest[name]),
                 next_step);
  }
  constexpr double kManyCorrected = 100;
  if (const double added = highest["ecc_corrected_added"]; added >= kManyCorrected) {
    findings.Add(
        Verdict::kUnknown,
        fmt::format("ECC had to correct {:.0f} errors during one check of its memory", added),
        kResetStep);
  }
  const auto remark = [&findings](double count, const char* noun, const char* rest) {
    if (count < 1) return;
    const auto whole = static_cast<std::int64_t>(std::min(count, 1e18));
    findings.Add(Verdict::kPass, fmt::format("it has had {} {}", Count(whole, noun), rest));
  };
  remark(highest["ecc_corrected"], "corrected ECC error", "since its driver was loaded");
  remark(highest["remapped_rows_corrected"] + highest["remapped_rows_uncorrected"], "row",
         "of its memory remapped");
  remark(highest["retired_pages"], "page", "of its memory retired");
  if (card.Reading("ecc_enabled") == 0) findings.Add(Verdict::kPass, "its ECC is turned off");
}

void JudgeThrottling(const TestedCard& card, CardFindings& findings) {
  std::string hot;
  std::string starved;
  ForEachRun(card, [&](const CardSeries& series, const Measurement& run) {
    const std::optional<Limiter> limiter = LimiterOf(run.telemetry);
    const Throttling bits = ThrottlingOf(ReadingOf(run, "throttle_reasons").value_or(0));
    const bool by_heat = limiter ? limiter == Limiter::kHeat : bits.thermal;
    const bool by_supply = limiter ? limiter == Limiter::kPowerSupply : bits.power_brake;
    if (by_heat || by_supply) findings.Mark(series, Verdict::kFail);
    if (by_supply) starved = NameOfCheck(card, series);
    if (!by_heat || !hot.empty()) return;
    hot = NameOfCheck(card, series);
    if (const auto heat = ReadingOf(run, "temperature_c"))
      hot += fmt::format(", at {:.0f} °C", *heat);
  });
  if (!hot.empty()) {
    findings.Add(Verdict::kFail, "heat held it back (thermal throttling) in " + hot, kCoolingStep);
  }
  if (!starved.empty()) {
    findings.Add(Verdict::kFail, "the power supply held it back (power brake) in " + starved,
                 "Check the power supplies, their feeds and the card's power cables.");
  }
  if (!hot.empty() || !starved.empty()) findings.bases.insert(Basis::kSpecification);
}

// The driver also reports this for a moment while the clocks change, so one run in many is no
// fault.
void JudgeHardwareSlowdown(const TestedCard& card, CardFindings& findings) {
  int runs = 0;
  int slowed = 0;
  ForEachRun(card, [&](const CardSeries& /*series*/, const Measurement& run) {
    const Throttling bits = ThrottlingOf(ReadingOf(run, "throttle_reasons").value_or(0));
    ++runs;
    if (bits.hardware_slowdown && !bits.thermal && !bits.power_brake) ++slowed;
  });
  if (slowed == 0) return;
  findings.Add(2 * slowed > runs ? Verdict::kFail : Verdict::kPass,
               fmt::format("its hardware cut its clocks (hardware slowdown) in {} of {}", slowed,
                           Count(runs, "run")),
               "Check the card's cooling, its power cables and the power supplies.");
}

// A short load may end before a card with poor cooling has begun to slow down.
void JudgeTemperature(const TestedCard& card, CardFindings& findings) {
  constexpr double kLeastMargin = 5;
  const double limit = card.Reading("slowdown_temperature_c").value_or(0);
  const auto hottest = card.Highest("temperature_c", /*on_host_link=*/false);
  if (limit <= 0 || !hottest || *hottest <= limit - kLeastMargin) return;
  findings.Add(*hottest >= limit ? Verdict::kFail : Verdict::kPass,
               fmt::format("it reached {:.0f} °C, and slows down at {:.0f} °C", *hottest, limit),
               kCoolingStep);
}

// Under a load that neither power nor heat limits, a GPU runs near its highest clock.
void JudgeClock(const TestedCard& card, CardFindings& findings) {
  constexpr double kLeastShareOfClock = 0.8;
  constexpr double kNearPowerLimit = 0.9;
  const auto most = card.Reading("max_clock_mhz");
  const auto limit = card.Reading("power_limit_w");
  for (const CardSeries& series : card.series) {
    if (series.latest_ok == nullptr || !most || !limit) continue;
    const Measurement& run = *series.latest_ok;
    const auto clock = ReadingOf(run, "clock_mhz");
    if (LimiterOf(run.telemetry) != Limiter::kNeither || !clock ||
        *clock >= kLeastShareOfClock * *most ||
        ReadingOf(run, "power_w").value_or(*limit) >= kNearPowerLimit * *limit) {
      continue;
    }
    findings.Mark(series, Verdict::kFail);
    findings.Add(Verdict::kFail,
                 fmt::format("it ran {} at {:.0f} of {:.0f} MHz, although neither power nor heat "
                             "held it back",
                             NameOfCheck(card, series), *clock, *most),
                 "See whether its clocks are locked, and unlock them: `nvidia-smi -rgc`, or "
                 "`amd-smi reset --clocks`.");
    return;
  }
}

// A card with another power limit has no peers, so nothing else would show that it is slow.
void JudgePowerLimit(const TestedCard& card, const LikeCards& others, CardFindings& findings) {
  const auto limit_of = [](const TestedCard& one) {
    return ParseNumber(one.Fact("power_limit_w"));
  };
  const auto own = limit_of(card);
  if (!own) return;
  if (const auto usual = UsualAmong(others.siblings, limit_of); own < usual) {
    findings.Add(
        Verdict::kUnknown,
        fmt::format("its power limit is {} W where its siblings have {} W, so it cannot be "
                    "compared with them",
                    *own, *usual),
        "Give it the same power limit as the others, and run `benchwatch qualify` again.");
  } else if (const auto standard = card.Reading("default_power_limit_w"); *own + 1 < standard) {
    findings.Add(
        Verdict::kPass,
        fmt::format("its power limit is {} W, below the default of {:.0f} W", *own, *standard));
  }
}

// Only the fastest way to move memory is judged, since some, such as AMD's copy engines, are slow
// on a healthy card.
void JudgeMemoryBandwidth(const TestedCard& card, CardFindings& findings) {
  constexpr double kNarrowestHbmBus = 2048;
  const double peak = card.Reading("memory_peak_bytes_per_s").value_or(0) / 1e9;
  if (peak <= 0) return;
  const CardSeries* fastest = nullptr;
  double share = 0;
  for (const CardSeries& series : card.series) {
    if (series.rules().memory_traffic == nullptr) continue;
    const double own = 100 * series.InGigabytesPerSecond().value_or(0) *
                       series.rules().memory_traffic(series.key.params) / peak;
    if (own <= 0) continue;
    findings.rows[&series].compared.push_back(fmt::format(
        "{} of its memory's peak of {}", FormatPercent(own), FormatQuantity(peak, "GB/s")));
    if (own > share) fastest = &series;
    share = std::max(share, own);
  }
  if (fastest == nullptr) return;
  // Healthy H100 and H200 cards reach 85 to 95%. Other memories lose more, such as to ECC.
  const bool is_efficient = card.Reading("memory_bus_bits") >= kNarrowestHbmBus &&
                            Lower(card.model).find("amd") == std::string::npos;
  const double least = is_efficient ? 75 : 55;
  findings.Judged(*fastest, Basis::kSpecification, share < least ? Verdict::kFail : Verdict::kPass);
  if (share >= least) return;
  findings.Add(
      Verdict::kFail,
      fmt::format(
          "{} reaches only {:.1f}% of its memory's peak of {}; a healthy card reaches over {}%",
          NameOfCheck(card, *fastest), share, FormatQuantity(peak, "GB/s"), least),
      "See whether its memory clock is locked. If it is not, reset the GPU; if it is "
      "still slow, send this report to its vendor.");
}

// A count of parts that like cards have the same number of.
void JudgeCount(const TestedCard& card, const LikeCards& others, const char* name,
                const char* parts, const char* next_step, CardFindings& findings) {
  const auto read = [name](const TestedCard& one) { return one.Reading(name); };
  std::optional<double> own = read(card);
  // A GPU with no link up gives no count. That is normal for a card that has no bridge.
  const bool all_siblings_have = others.siblings.size() >= 3 &&
                                 std::ranges::all_of(others.siblings, [&](const TestedCard* one) {
                                   return read(*one).has_value();
                                 });
  if (!own && all_siblings_have && name == std::string_view("links_up") &&
      card.Reading("max_clock_mhz")) {
    own = 0;
  }
  const auto among_siblings = UsualAmong(others.siblings, read);
  const auto usual = among_siblings ? among_siblings : UsualAmong(others.peers, read);
  if (!own || own >= usual) return;
  findings.bases.insert(among_siblings ? Basis::kSiblings : Basis::kPeers);
  findings.Add(Verdict::kFail,
               fmt::format("it has {} {}, where its {} have {}", *own, parts,
                           among_siblings ? "siblings" : "peers", *usual),
               next_step);
}

}  // namespace

void JudgeHardware(const TestedCard& card, const LikeCards& others, CardFindings& findings) {
  JudgeErrorCounts(card, findings);
  JudgeThrottling(card, findings);
  JudgeHardwareSlowdown(card, findings);
  JudgeTemperature(card, findings);
  JudgeCount(card, others, "links_up", "links up to other GPUs",
             "Restart the machine. If the links stay down, reseat the card or its bridges, and "
             "look at the fabric manager's log.",
             findings);
  JudgePowerLimit(card, others, findings);
  // A partition has only a share of the card that the readings describe.
  const std::string partition = card.Fact("partition");
  if (!partition.empty() && !partition.starts_with("SPX")) return;
  JudgeCount(card, others, "units", "compute units", kResetStep, findings);
  JudgeClock(card, findings);
  JudgeMemoryBandwidth(card, findings);
}

}  // namespace benchwatch
