#include "core/qualify/card.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "core/analysis/incidents/peers.h"
#include "core/analysis/statistics.h"
#include "core/base/collect.h"
#include "core/base/lookup.h"
#include "core/base/units.h"
#include "core/model/hardware/device_link.h"
#include "core/model/host.h"

namespace benchwatch {
namespace {

constexpr std::size_t kRunsInLevel = 5;
constexpr std::size_t kRunsInNoise = 20;

std::span<const double> LastOf(const std::vector<double>& values, std::size_t most) {
  return std::span(values).last(std::min(most, values.size()));
}

// With too few runs to show it, the noise is the standard error of the latest run's median.
double NoiseOf(const CardSeries& series) {
  constexpr double kErrorOfMedian = 1.25;
  if (series.level <= 0) return 0;
  if (series.medians.size() >= 3) {
    return ScaledMad(LastOf(series.medians, kRunsInNoise)) / series.level;
  }
  const std::vector<double>& samples = series.latest_ok->samples;
  return kErrorOfMedian * ScaledMad(samples) / std::sqrt(static_cast<double>(samples.size())) /
         series.level;
}

void Summarize(CardSeries& series, const TestedCard& card) {
  const auto counts = [](const Measurement* run) {
    return run->outcome == Outcome::kOk && !run->samples.empty();
  };
  const auto latest = std::find_if(series.runs.rbegin(), series.runs.rend(), counts);
  if (latest == series.runs.rend()) return;
  series.latest_ok = *latest;
  for (const Measurement* run : series.runs) {
    const auto factor = ConversionFactor(run->unit, series.unit());
    if (counts(run) && factor) series.medians.push_back(Median(run->samples) * *factor);
  }
  // An odd number of runs, so that the level is not the mean of one before a repair and one after.
  const std::size_t runs = std::min(kRunsInLevel, series.medians.size());
  series.runs_in_level = runs % 2 == 0 ? runs - 1 : runs;
  series.level = Median(LastOf(series.medians, series.runs_in_level));
  series.noise = NoiseOf(series);
  series.better = series.latest_ok->better.value_or(DefaultBetter(series.unit()));
  Measurement described{.key = series.key, .environment = series.latest_ok->environment};
  if (!card.model.empty()) described.environment.emplace("gpu", card.model);
  if (card.is_gpu()) described.environment.emplace("gpu", "no model");
  series.group = LikenessOf(described);
}

void AddRun(TestedCard& card, const Measurement& run) {
  const bool names_gpu = run.environment.contains("gpu") || !card.is_gpu();
  // A job that uses both ends of a link as one has "2 x" in its model, unlike a copy over the link.
  const bool is_renamed =
      card.is_link() && !card.model.empty() && run.environment.contains("gpu_count");
  if (names_gpu && !is_renamed && !ModelOf(run).empty()) card.model = ModelOf(run);
  if (run.excluded) return;
  auto series = std::ranges::find(card.series, run.key, &CardSeries::key);
  if (series == card.series.end()) series = card.series.insert(series, {.key = run.key});
  series->runs.push_back(&run);
  for (const auto& [name, value] : run.environment) card.environment[name] = value;
  if (run.outcome == Outcome::kDisturbed) return;
  for (const auto& [name, value] : run.telemetry) card.readings[name] = value;
}

}  // namespace

const ResultRules& CardSeries::rules() const {
  static const ResultRules usual;
  const ResultRules* own = FindResultRules(key.benchmark);
  return own != nullptr ? *own : usual;
}

bool CardSeries::FillsHostLink() const {
  const auto fills = rules().fills_host_link;
  return fills != nullptr && fills(key.params);
}

std::optional<double> CardSeries::InGigabytesPerSecond() const {
  const auto factor = latest_ok != nullptr ? ConversionFactor(unit(), "GB/s") : std::nullopt;
  return factor ? std::optional(level * *factor) : std::nullopt;
}

bool TestedCard::is_link() const { return DeviceLink::Parse(id).has_several_ends(); }

bool TestedCard::is_gpu() const { return !id.empty() && id != kCpuDevice && !is_link(); }

std::string TestedCard::Fact(const std::string& name) const {
  const auto found = environment.find(name);
  return found == environment.end() ? "" : found->second;
}

std::optional<double> TestedCard::Reading(const std::string& name) const {
  const auto found = readings.find(name);
  return found == readings.end() ? std::nullopt : std::optional(found->second);
}

std::optional<double> TestedCard::Highest(const std::string& name, bool on_host_link) const {
  std::optional<double> highest;
  for (const CardSeries& one : series) {
    if (one.latest_ok == nullptr || (on_host_link && !one.FillsHostLink())) continue;
    highest = std::max(highest, ReadingOf(*one.latest_ok, name));
  }
  return highest;
}

std::optional<double> ReadingOf(const Measurement& result, const std::string& name) {
  return FindValue(result.telemetry, name);
}

std::vector<TestedCard> SortIntoCards(std::span<const Measurement> results) {
  std::vector<const Measurement*> in_order =
      Collect(results, [](const Measurement& result) { return &result; });
  std::ranges::stable_sort(in_order, {}, &Measurement::time);
  std::vector<TestedCard> cards;
  std::map<std::pair<std::string, std::string>, std::size_t> positions;
  const auto card_of = [&](const std::string& host, const std::string& id) -> TestedCard& {
    const auto [found, is_new] = positions.try_emplace({host, id}, cards.size());
    if (is_new) cards.push_back({.host = host, .id = id});
    return cards[found->second];
  };
  for (const Measurement* run : in_order) {
    for (const std::string& end : DeviceLink::Parse(run->key.device).ends) {
      card_of(run->key.host, end);
    }
    AddRun(card_of(run->key.host, run->key.device), *run);
  }
  for (TestedCard& card : cards) {
    for (CardSeries& series : card.series) Summarize(series, card);
  }
  std::ranges::stable_sort(cards, {}, [](const TestedCard& card) {
    return std::tuple(card.host, card.Fact("pci_address"), card.id);
  });
  return cards;
}

std::string LikenessOf(const Measurement& result) {
  // Units are converted, and a file may name the main branch where the daemon does not.
  Series series{.key = result.key};
  series.key.branch.clear();
  const bool is_gpu = !result.key.device.empty() && result.key.device != kCpuDevice;
  return is_gpu && !result.environment.contains("gpu") ? "" : PeerGroupOf(series, result);
}

}  // namespace benchwatch
