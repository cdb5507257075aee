#include "core/model/measurement.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/units.h"

namespace benchwatch {
namespace {

constexpr std::array<std::string_view, 6> kOutcomeNames{"ok",      "wrong",     "failed",
                                                        "timeout", "disturbed", "skipped"};

// In the order of their bits.
constexpr std::array<std::string_view, 6> kDecisionNames{"accept-level", "accept-outcomes",
                                                         "accept-peers", "accept-counters",
                                                         "retire",       "accept-crossing"};

// Leaves room for sums, squares and unit conversions.
constexpr double kLargestSample = 1e100;

// An allowance for the tags and lengths around one map entry.
constexpr std::size_t kEntryOverhead = 20;

std::size_t Bytes(const TextMap& map) {
  std::size_t bytes = 0;
  for (const auto& [name, value] : map) bytes += name.size() + value.size() + kEntryOverhead;
  return bytes;
}

std::size_t Bytes(const NumberMap& map) {
  std::size_t bytes = 0;
  for (const auto& [name, value] : map) bytes += name.size() + kEntryOverhead;
  return bytes;
}

std::size_t Bytes(const CommitFacts& facts) {
  std::size_t bytes = facts.subject.size() + facts.repository.size() + 3 * kEntryOverhead;
  for (const auto* list : {&facts.tags, &facts.ancestors}) {
    for (const std::string& item : *list) bytes += item.size() + kEntryOverhead;
  }
  return bytes;
}

struct Name {
  std::string_view field;
  const std::string& text;
};

std::array<Name, 10> NamesIn(const Measurement& m) {
  return {{{"id", m.id},
           {"benchmark", m.key.benchmark},
           {"metric", m.key.metric},
           {"host", m.key.host},
           {"device", m.key.device},
           {"branch", m.key.branch},
           {"unit", m.unit},
           {"run", m.run},
           {"commit", m.commit},
           {"job", m.job}}};
}

std::size_t TextBytes(const Measurement& m) {
  std::size_t bytes = m.detail.size() + Bytes(m.key.params) + Bytes(m.environment) +
                      Bytes(m.counters) + Bytes(m.telemetry) + Bytes(m.verification);
  if (const auto& partner = m.partner) {
    bytes += partner->host.size() + partner->device.size() + partner->group.size() +
             partner->own_group.size() + 3 * kEntryOverhead;
  }
  for (const std::string& word : m.command) bytes += word.size() + kEntryOverhead;
  for (const Name& name : NamesIn(m)) bytes += name.text.size() + kEntryOverhead;
  return m.commit_facts ? bytes + Bytes(*m.commit_facts) : bytes;
}

Problem OverLimit(std::string_view what, std::size_t size, std::size_t limit,
                  std::string_view remedy) {
  return {fmt::format("{} is {}, over the limit of {}", what, size, limit), std::string(remedy)};
}

std::optional<Problem> FindSizeFault(const Measurement& m) {
  for (const Name& name : NamesIn(m)) {
    if (name.text.size() <= kLongestName) continue;
    return OverLimit(fmt::format("the length of \"{}\"", name.field), name.text.size(),
                     kLongestName, "shorten it");
  }
  if (Bytes(m.key.params) > kLongestKey) {
    return OverLimit("the size of \"params\"", Bytes(m.key.params), kLongestKey,
                     "move what does not name the benchmark to \"environment\"");
  }
  if (m.commit_facts && Bytes(*m.commit_facts) > kLongestKey) {
    return OverLimit("the size of \"commit_facts\"", Bytes(*m.commit_facts), kLongestKey,
                     "give only the first line of the message, and at most 16 ancestors");
  }
  if (m.samples.size() > kMostSamples) {
    return OverLimit("the number of samples", m.samples.size(), kMostSamples,
                     "send fewer; a few dozen a run are enough");
  }
  if (TextBytes(m) > kMostText) {
    return OverLimit("the size of its text", TextBytes(m), kMostText,
                     R"(shorten "detail" or "environment")");
  }
  return std::nullopt;
}

std::optional<Problem> FindNumberFault(const Measurement& m) {
  for (const double sample : m.samples) {
    if (std::abs(sample) <= kLargestSample) continue;
    return Problem{fmt::format("the sample {} is not a usable number", sample),
                   "keep samples finite and within 1e100, or mark the run \"failed\""};
  }
  for (const NumberMap* map : {&m.counters, &m.telemetry, &m.verification}) {
    for (const auto& [name, value] : *map) {
      if (std::isfinite(value)) continue;
      return Problem{fmt::format("the reading \"{}\" is {}", name, value), "leave it out"};
    }
  }
  if (m.trimmed && (m.samples.size() != 1 || m.trimmed->count < 1 ||
                    !(std::abs(m.trimmed->lower_quartile) <= kLargestSample) ||
                    !(std::abs(m.trimmed->upper_quartile) <= kLargestSample))) {
    return Problem{"\"trimmed\" does not describe this run's samples",
                   "leave it as `export` wrote it, or leave it out"};
  }
  constexpr std::int64_t kYear1 = -62'135'596'800'000'000;
  constexpr std::int64_t kYear10000 = 253'402'300'800'000'000;
  if (m.time && (ToMicros(*m.time) < kYear1 || ToMicros(*m.time) >= kYear10000)) {
    return Problem{"the time is not between the years 1 and 9999", "check the sender's clock"};
  }
  if (const auto& facts = m.commit_facts;
      facts && (facts->position < 0 || (facts->date && (ToMicros(*facts->date) < kYear1 ||
                                                        ToMicros(*facts->date) >= kYear10000)))) {
    return Problem{"the commit's position or date is out of range", "correct it, or leave it out"};
  }
  return std::nullopt;
}

}  // namespace

std::string_view ToString(Outcome outcome) {
  return kOutcomeNames.at(static_cast<std::size_t>(outcome) - 1);
}

std::optional<Outcome> ParseOutcome(std::string_view text) {
  const auto* found = std::ranges::find(kOutcomeNames, text);
  if (found == kOutcomeNames.end()) return std::nullopt;
  return static_cast<Outcome>(found - kOutcomeNames.begin() + 1);
}

std::vector<std::string> OutcomeNames() { return {kOutcomeNames.begin(), kOutcomeNames.end()}; }

std::vector<std::string> DecisionNames(Decisions decisions) {
  std::vector<std::string> names;
  for (unsigned bit = 0; bit < kDecisionNames.size(); ++bit) {
    if ((decisions.bits & (1U << bit)) != 0) names.emplace_back(kDecisionNames[bit]);
  }
  return names;
}

Decisions ParseDecisions(const std::vector<std::string>& names) {
  Decisions decisions;
  for (unsigned bit = 0; bit < kDecisionNames.size(); ++bit) {
    if (std::ranges::count(names, kDecisionNames[bit]) > 0) decisions.bits |= 1U << bit;
  }
  return decisions;
}

std::optional<Problem> FindFault(const Measurement& measurement) {
  if (measurement.key.benchmark.empty()) {
    return Problem{"\"benchmark\" is missing", R"(name what was measured: "benchmark": "gemm")"};
  }
  if (measurement.outcome < Outcome::kOk || measurement.outcome > Outcome::kSkipped) {
    return Problem{"the outcome is not one that this release knows", "upgrade the daemon"};
  }
  if (measurement.outcome == Outcome::kOk && measurement.samples.empty()) {
    return Problem{"a run whose outcome is ok has no samples",
                   R"(give at least one, as in "samples": [12.5], or another "outcome")"};
  }
  if (auto fault = FindSizeFault(measurement)) return fault;
  return FindNumberFault(measurement);
}

std::optional<Problem> FindMismatch(const Measurement& measurement, std::string_view unit,
                                    Better better) {
  if (measurement.samples.empty()) return std::nullopt;
  const auto spell = [](std::string_view name) { return name.empty() ? "no unit" : name; };
  const std::optional<double> factor = ConversionFactor(measurement.unit, unit);
  if (!factor) {
    return Problem{fmt::format("this run has {}, which cannot be converted to its series' {}",
                               spell(measurement.unit), spell(unit)),
                   "use the series' unit, or start another series with a different \"metric\""};
  }
  const auto is_too_large = [&factor](double sample) {
    return std::abs(sample) * *factor > kLargestSample;
  };
  if (*factor > 1 && std::ranges::any_of(measurement.samples, is_too_large)) {
    return Problem{fmt::format("a sample of this run is over 1e100 in its series' {}", spell(unit)),
                   "correct the sample, or mark the run \"failed\""};
  }
  if (measurement.better.value_or(better) != better) {
    return Problem{fmt::format("this run says {} is better, but its series says {}",
                               ToString(*measurement.better), ToString(better)),
                   R"(correct "better", or start another series with a different "metric")"};
  }
  return std::nullopt;
}

std::vector<double> SamplesIn(const std::string& unit, const Measurement& measurement) {
  std::vector<double> samples = measurement.samples;
  if (samples.empty() || unit == measurement.unit) return samples;
  // Dividing by 1000 is exact more often than multiplying by 0.001.
  const double up = ConversionFactor(measurement.unit, unit).value();
  const double down = ConversionFactor(unit, measurement.unit).value();
  for (double& sample : samples) sample = up >= 1 ? sample * up : sample / down;
  return samples;
}

std::size_t ApproximateBytes(const Measurement& measurement) {
  return TextBytes(measurement) + measurement.samples.size() * sizeof(double);
}

}  // namespace benchwatch
