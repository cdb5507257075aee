#include "core/analysis/incidents/differences.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "core/analysis/statistics.h"
#include "core/base/lookup.h"
#include "core/base/text.h"
#include "core/model/commits/fingerprint.h"
#include "core/model/diagnosis.h"
#include "core/model/hardware/limiter.h"
#include "core/model/partner_result.h"

namespace benchwatch {
namespace {

using Source = Difference::Source;
using RunSpan = std::span<const PlacedRun>;

// These readings vary by themselves. Each has the smallest change of its median that counts.
struct Gauge {
  const char* name;
  double least_share;
  double least_amount;
};
constexpr std::array<Gauge, 3> kGauges{
    {{"clock_mhz", 0.005, 0}, {"memory_clock_mhz", 0.005, 0}, {"temperature_c", 0, 10}}};
// Power is left out: a slower job draws less, so it tells nothing of the cause.
constexpr std::array kExactReadings{"pcie_width",    "pcie_generation", "ecc_uncorrected",
                                    "ecc_corrected", "last_xid",        "throttle_reasons"};

// NVML's bits, less those that only say that the card is idle or has its clocks set.
std::string ThrottleReasons(double reading) {
  constexpr std::array<std::pair<unsigned, const char*>, 6> kReasons{{{0x4, "power cap"},
                                                                      {0x8, "hardware slowdown"},
                                                                      {0x10, "sync boost"},
                                                                      {0x20, "heat (software)"},
                                                                      {0x40, "heat (hardware)"},
                                                                      {0x80, "power brake"}}};
  const auto bits = static_cast<unsigned>(std::fmod(std::abs(reading), 0x100));
  std::vector<std::string> reasons;
  for (const auto& [bit, reason] : kReasons) {
    if ((bits & bit) != 0) reasons.emplace_back(reason);
  }
  return reasons.empty() ? "off" : "on for " + Join(reasons, " and ");
}

// Empty if the run has no such value.
std::string ValueIn(const Measurement& run, Source source, const std::string& name) {
  if (source == Source::kCommit) return run.commit;
  if (source == Source::kEnvironment) return TextOr(run.environment, name);
  if (source == Source::kTelemetry && name == kLimitedBy) {
    const std::optional<Limiter> limiter = LimiterOf(run.telemetry);
    return limiter ? std::string(ToString(*limiter)) : "";
  }
  const NumberMap& numbers = source == Source::kCounter ? run.counters : run.telemetry;
  const auto found = numbers.find(name);
  if (found == numbers.end()) return "";
  return source == Source::kTelemetry && name == "throttle_reasons"
             ? ThrottleReasons(found->second)
             : fmt::format("{}", found->second);
}

// The value that more than half of `runs` have. The nearest run is not enough, since the place of a
// small change may be off by a few runs.
std::optional<std::string> Usual(RunSpan runs, Source source, const std::string& name) {
  std::map<std::string, std::size_t> counts;
  for (const PlacedRun& run : runs) {
    std::string value = ValueIn(run.measurement, source, name);
    if (++counts[value] > runs.size() / 2) return value;
  }
  return std::nullopt;
}

std::vector<double> Readings(RunSpan runs, const std::string& name) {
  std::vector<double> readings;
  for (const PlacedRun& run : runs) {
    const NumberMap& telemetry = run.measurement.telemetry;
    if (telemetry.contains(name)) readings.push_back(telemetry.at(name));
  }
  return readings;
}

std::optional<Difference> CompareGauge(RunSpan good, RunSpan bad, const Gauge& gauge) {
  const std::vector<double> before = Readings(good, gauge.name);
  const std::vector<double> after = Readings(bad, gauge.name);
  if (before.empty() || after.empty()) return std::nullopt;
  const double from = Median(before);
  const double to = Median(after);
  const double least =
      std::max({gauge.least_share * from, gauge.least_amount, 3 * ScaledMad(before)});
  // Only a lower clock or a higher temperature can slow a job; the reverse is its effect.
  if ((gauge.least_amount > 0 ? to - from : from - to) <= least) return std::nullopt;
  return Difference{Source::kTelemetry, gauge.name, fmt::format("{:.0f}", from),
                    fmt::format("{:.0f}", to)};
}

}  // namespace

std::vector<Difference> FindDifferences(RunSpan good, RunSpan bad) {
  std::vector<Difference> differences;
  if (good.empty() || bad.empty()) return differences;
  const auto compare = [&](Source source, const std::string& name) {
    const auto before = Usual(good, source, name);
    const auto after = Usual(bad, source, name);
    if (!before || !after || before == after) return;
    // A reading that could not be had is no evidence. An Xid event or a fall back is recorded only
    // if it happens.
    if ((before->empty() && name != "last_xid" && name != kRdmaFallback) || after->empty()) return;
    differences.push_back({source, name, *before, *after});
  };

  for (const char* name : kExactReadings) compare(Source::kTelemetry, name);
  // The driver usually brings the other versions with it.
  compare(Source::kEnvironment, "driver");
  for (const auto& [name, value] : bad.back().measurement.environment) {
    if (name != "driver" && !IsFingerprint(name)) compare(Source::kEnvironment, name);
  }
  for (const Gauge& gauge : kGauges) {
    if (auto difference = CompareGauge(good, bad, gauge)) differences.push_back(*difference);
  }
  const std::string& last_good = good.back().measurement.commit;
  const std::string& first_bad = bad.front().measurement.commit;
  if (last_good != first_bad && !last_good.empty() && !first_bad.empty()) {
    differences.push_back({Source::kCommit, "commit", last_good, first_bad});
  } else {
    compare(Source::kCommit, "commit");
  }
  for (const auto& [name, value] : bad.back().measurement.counters) compare(Source::kCounter, name);
  std::ranges::stable_sort(differences, {}, [](const Difference& one) { return CauseHintOf(one); });
  return differences;
}

void AddLimiter(RunSpan good, RunSpan bad, std::vector<Difference>& differences) {
  const std::string after = Usual(bad, Source::kTelemetry, kLimitedBy).value_or("");
  const std::string before = Usual(good, Source::kTelemetry, kLimitedBy).value_or("");
  if (!after.empty())
    differences.push_back({Source::kTelemetry, kLimitedBy, before == after ? "" : before, after});
}

bool Shows(const Measurement& run, const Difference& difference) {
  return ValueIn(run, difference.source, difference.name) == difference.after;
}

bool ShowsOldValue(const Measurement& run, const Difference& difference) {
  return ValueIn(run, difference.source, difference.name) == difference.before;
}

std::vector<CounterChange> CompareCounters(const NumberMap& before, const NumberMap& after) {
  std::vector<CounterChange> changes;
  for (const auto& [name, value] : after) {
    const auto earlier = before.find(name);
    if (earlier != before.end() && earlier->second != value) {
      changes.push_back({.name = name, .before = earlier->second, .after = value});
    }
  }
  return changes;
}

std::vector<CounterChange> FindCounterChanges(std::span<const RunSummary> runs) {
  std::vector<CounterChange> changes;
  const RunSummary* previous = nullptr;
  for (const RunSummary& run : runs) {
    if (run.outcome != Outcome::kOk || run.confirmation || run.excluded ||
        run.placement == Placement::kSetAside)
      continue;
    if (previous != nullptr) {
      for (CounterChange& change : CompareCounters(previous->counters, run.counters)) {
        change.place = run.place;
        changes.push_back(std::move(change));
      }
    }
    previous = &run;
  }
  return changes;
}

}  // namespace benchwatch
