#include "jobs/sustained/run/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "core/analysis/statistics.h"
#include "core/base/lookup.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/hardware/limiter.h"
#include "core/model/hardware/throttling.h"

namespace benchwatch::jobs::sustained {
namespace {

// A GPU's power control swings over about a second, so a sample should not be shorter than that.
constexpr double kFewestSamples = 3;
constexpr double kMostSamplesOfLoad = 10;

// A healthy H200's speed in one second differs from that in the next by about 0.7%.
// Shorter periods differ by much more, so a shorter load cannot be told to be unsteady.
constexpr double kSteadyPercent = 2;
constexpr double kShortestJudgedSeconds = 4;

// A reason for throttling counts if it is in this many readings. A healthy GPU may show a stray
// one.
constexpr double kThrottledPercent = 10;

// These stand in for the reasons where a GPU does not give them.
constexpr double kNearPowerLimit = 0.95;
constexpr double kNearSlowdownDegrees = 2;

struct Period {
  double from;
  double to;
};

// Operations a second. A batch counts as far as it lies in `period`.
double RateIn(const std::vector<Batch>& batches, Period period) {
  double operations = 0;
  double busy = 0;
  for (const Batch& batch : batches) {
    const double overlap = std::min(batch.end, period.to) - std::max(batch.start, period.from);
    if (overlap <= 0) continue;
    operations += batch.operations * overlap / (batch.end - batch.start);
    busy += batch.busy * overlap / (batch.end - batch.start);
  }
  if (busy > 0) return operations / busy;
  // In a very short load, a thread may not have run in this period.
  return batches.empty() ? 0 : batches.back().operations / batches.back().busy;
}

double RateIn(const LoadRecord& record, Period period) {
  double rate = 0;
  for (const std::vector<Batch>& batches : record.threads) rate += RateIn(batches, period);
  return rate;
}

double DriftPercent(const LoadRecord& record) {
  const double before = RateIn(record, {0.5 * record.seconds, 0.75 * record.seconds});
  const double after = RateIn(record, {0.75 * record.seconds, record.seconds});
  return before > 0 ? 100 * (after / before - 1) : 0;
}

std::vector<double> ValuesIn(const LoadRecord& record, const std::string& name, Period period) {
  std::vector<double> values;
  for (const auto& [time, reading] : record.readings) {
    if (time >= period.from && time <= period.to && reading.contains(name))
      values.push_back(reading.at(name));
  }
  return values;
}

double RoundToTenths(double value) { return std::round(10 * value) / 10; }

Limiter AddThrottling(const std::vector<double>& reasons, NumberMap& telemetry) {
  const auto percent_with = [&reasons](unsigned bits) {
    const auto count = std::ranges::count_if(
        reasons, [bits](double value) { return (static_cast<std::uint64_t>(value) & bits) != 0; });
    return RoundToTenths(100.0 * static_cast<double>(count) / static_cast<double>(reasons.size()));
  };
  double usual = 0;
  for (unsigned bit = 1; bit != 0; bit <<= 1U) {
    if (percent_with(bit) >= kThrottledPercent) usual += bit;
  }
  telemetry["throttle_reasons"] = usual;
  const auto is_usual = [&](const char* name, unsigned bits) {
    return (telemetry[name] = percent_with(bits)) >= kThrottledPercent;
  };
  const bool power_cap = is_usual("power_cap_percent", kThrottlePowerCap);
  const bool thermal =
      is_usual("thermal_percent", kThrottleSoftwareThermal | kThrottleHardwareThermal);
  const bool brake = is_usual("power_brake_percent", kThrottlePowerBrake);
  const bool slowdown = is_usual("hardware_slowdown_percent", kThrottleHardware);
  // The hardware slows itself only for heat or for its supply.
  if (brake || (slowdown && !thermal)) return Limiter::kPowerSupply;
  if (thermal) return Limiter::kHeat;
  return power_cap ? Limiter::kPowerLimit : Limiter::kNeither;
}

std::optional<Limiter> InferLimiter(const NumberMap& telemetry, const NumberMap& limits) {
  const auto temperature = FindValue(telemetry, "temperature_c");
  const auto slowdown = FindValue(limits, "slowdown_temperature_c");
  const auto power = FindValue(telemetry, "power_w");
  const auto limit = FindValue(limits, "power_limit_w");
  if (temperature && slowdown && *temperature >= *slowdown - kNearSlowdownDegrees)
    return Limiter::kHeat;
  if (power && limit && *power >= kNearPowerLimit * *limit) return Limiter::kPowerLimit;
  if (temperature && slowdown && power && limit) return Limiter::kNeither;
  return std::nullopt;
}

NumberMap TelemetryOf(const LoadRecord& record) {
  const Period second_half{record.seconds / 2, record.seconds};
  NumberMap telemetry{{"drift_percent", RoundToTenths(DriftPercent(record))}};
  for (const char* name : {"clock_mhz", "memory_clock_mhz", "power_w"}) {
    const std::vector<double> values = ValuesIn(record, name, second_half);
    if (!values.empty()) telemetry[name] = std::round(Mean(values));
  }
  for (const char* name : {"temperature_c", "memory_temperature_c"}) {
    const std::vector<double> values = ValuesIn(record, name, {0, record.seconds});
    if (!values.empty()) telemetry[name] = std::ranges::max(values);
  }
  const std::vector<double> reasons = ValuesIn(record, "throttle_reasons", second_half);
  const std::optional<Limiter> limiter =
      reasons.empty() ? InferLimiter(telemetry, record.limits) : AddThrottling(reasons, telemetry);
  if (limiter) telemetry[kLimitedBy] = static_cast<int>(*limiter);
  return telemetry;
}

// Says what held a GPU back, and then gives the readings that show it.
std::string DescribeLoad(const LoadRecord& record, const NumberMap& telemetry) {
  std::vector<std::string> figures;
  if (const auto power = FindValue(telemetry, "power_w")) {
    const auto limit = FindValue(record.limits, "power_limit_w");
    figures.push_back(fmt::format("{:.0f} W", *power) +
                      (limit ? fmt::format(" of {:.0f} W", *limit) : ""));
  }
  for (const auto& [name, unit] : {std::pair{"clock_mhz", "MHz"},
                                   {"temperature_c", "°C"},
                                   {"memory_temperature_c", "°C in the memory"}}) {
    if (const auto value = FindValue(telemetry, name))
      figures.push_back(fmt::format("{:.0f} {}", *value, unit));
  }
  std::string text = "its sensors do not say what held it back";
  if (const auto limiter = LimiterOf(telemetry)) {
    text = fmt::format("{} held it back{}", ToString(*limiter),
                       limiter == Limiter::kPowerLimit ? ", as is normal" : "");
  }
  if (!figures.empty()) text += ": " + Join(figures, ", ");
  if (const double drift = DriftPercent(record); !IsSteady(record)) {
    text += fmt::format("; its speed was still {} at the end, by {}",
                        drift < 0 ? "falling" : "rising", FormatPercent(drift));
  }
  return text;
}

}  // namespace

bool IsSteady(const LoadRecord& record) {
  return record.seconds < kShortestJudgedSeconds ||
         std::abs(DriftPercent(record)) <= kSteadyPercent;
}

void Summarize(const LoadRecord& record, std::span<Measurement> results) {
  const bool is_gpu = results.size() > 1;
  const double half = record.seconds / 2;
  const int samples =
      static_cast<int>(std::clamp(std::round(half), kFewestSamples, kMostSamplesOfLoad));
  for (int i = 0; i < samples; ++i) {
    const Period period{half + half * i / samples, half + half * (i + 1) / samples};
    const double rate = RateIn(record, period);
    results.front().samples.push_back(rate / (is_gpu ? 1e12 : 1e9));
    const std::vector<double> watts = ValuesIn(record, "power_w", period);
    if (is_gpu && !watts.empty() && Mean(watts) > 0)
      results.back().samples.push_back(Mean(watts) / rate * 1e12);
  }

  const NumberMap telemetry = TelemetryOf(record);
  for (Measurement& result : results) {
    for (const auto& [name, value] : telemetry) result.telemetry[name] = value;
  }
  if (!is_gpu) return;
  results.front().detail = DescribeLoad(record, telemetry);
  if (results.back().samples.empty()) {
    results.back().outcome = Outcome::kSkipped;
    results.back().detail = "this GPU does not report its power";
  }
}

}  // namespace benchwatch::jobs::sustained
