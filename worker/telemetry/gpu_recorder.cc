#include "worker/telemetry/gpu_recorder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <set>

#include "core/analysis/hardware/fault_table.h"
#include "core/base/text.h"

namespace benchwatch::worker {
namespace {

// An idle card lowers its clocks and its PCIe generation, and cools down, so most of its readings
// say nothing about its health.
bool IsMeaningfulWhenIdle(const std::string& name) {
  return name == "pcie_width" || name.starts_with("ecc_") || name == "xid_events" ||
         name == "last_xid";
}

double UpperMedian(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// The bits that are set in at least half of `values`.
double UsualBits(const std::vector<double>& values) {
  constexpr unsigned kBits = 32;
  std::uint64_t usual = 0;
  for (std::uint64_t bit = 1; bit < std::uint64_t{1} << kBits; bit <<= 1U) {
    const auto count = std::ranges::count_if(
        values, [bit](double value) { return (static_cast<std::uint64_t>(value) & bit) != 0; });
    if (2 * count >= std::ssize(values)) usual |= bit;
  }
  return static_cast<double>(usual);
}

// One value for all that a card has read under this name.
double CombineOverTime(const std::string& name, const std::vector<double>& values) {
  if (name == "throttle_reasons") return UsualBits(values);
  // A link that saves power between transfers is as good as the best that it reaches.
  return name.starts_with("pcie_") ? std::ranges::max(values) : UpperMedian(values);
}

// One value for two cards: their total, or else that of the card that is worse off.
double CombineOverCards(const std::string& name, double a, double b) {
  if (name == "throttle_reasons")
    return static_cast<double>(static_cast<std::uint64_t>(a) | static_cast<std::uint64_t>(b));
  if (name.starts_with("ecc_") || name == "xid_events" || name == "power_w") return a + b;
  if (name == "last_xid") return MoreTellingXid(a, b);
  return name == "temperature_c" ? std::max(a, b) : std::min(a, b);
}

// "NVIDIA H200" for one card, and "1 x AMD Instinct MI210, 2 x NVIDIA H200" for several.
std::string DescribeModels(const std::vector<std::string>& models) {
  if (models.size() == 1) return models.front();
  std::vector<std::string> parts;
  for (const std::string& model : std::set(models.begin(), models.end()))
    parts.push_back(fmt::format("{} x {}", std::ranges::count(models, model), model));
  return Join(parts, ", ");
}

}  // namespace

GpuRecorder::GpuRecorder(const std::vector<Device>& gpus, Sources sources)
    : sources_(std::move(sources)) {
  for (const Device& gpu : gpus) {
    if (gpu.id == kUnknownGpus) continue;
    Card& card = cards_.emplace_back(
        Card{gpu, sources_.sensors(gpu), {{"gpu", gpu.model}, {"pci_address", gpu.pci_address}}});
    if (card.sensors) card.environment.merge(card.sensors->Environment());
  }
  // The order must not depend on how the program's variables number the cards.
  std::ranges::sort(cards_, {}, [](const Card& card) { return card.gpu.pci_address; });
}

void GpuRecorder::Sample() {
  for (Card& card : cards_) {
    if (!card.sensors) continue;
    const GpuUse use = sources_.use(card.gpu);
    const auto load =
        static_cast<Load>((use.processes.empty() ? 0 : 1) + (use.utilisation_percent > 0 ? 1 : 0));
    if (load > card.load) card.readings.clear();
    card.load = std::max(card.load, load);
    for (const auto& [name, value] : card.sensors->Read()) {
      if (name.starts_with("ecc_")) {
        card.counts[name] = value;
      } else if (load == card.load) {
        card.readings[name].push_back(value);
      }
    }
    for (const auto& [name, value] : card.sensors->TakeFaults()) {
      double& total = card.counts[name];
      total = name == "last_xid" ? MoreTellingXid(total, value) : total + value;
    }
  }
}

GpuRecord GpuRecorder::RecordFor(const std::string& device) const {
  std::vector<const Card*> cards;
  for (const Card& card : cards_) {
    if (card.gpu.id == device) return {card.environment, TelemetryOf({&card})};
    cards.push_back(&card);
  }
  if (cards.empty()) return {};
  return {EnvironmentOf(cards), TelemetryOf(cards)};
}

NumberMap GpuRecorder::TelemetryOf(const Card& card) {
  NumberMap telemetry = card.counts;
  for (const auto& [name, values] : card.readings) telemetry[name] = CombineOverTime(name, values);
  return telemetry;
}

NumberMap GpuRecorder::TelemetryOf(const std::vector<const Card*>& cards) {
  NumberMap telemetry;
  for (std::size_t position = 0; position < cards.size(); ++position) {
    const bool was_idle = cards[position]->load == Load::kIdle;
    for (const auto& [name, value] : TelemetryOf(*cards[position])) {
      if (cards.size() > 1 || was_idle) telemetry[fmt::format("gpu{}.{}", position, name)] = value;
      if (was_idle && !IsMeaningfulWhenIdle(name)) continue;
      const auto [total, is_first] = telemetry.try_emplace(name, value);
      if (!is_first) total->second = CombineOverCards(name, total->second, value);
    }
  }
  return telemetry;
}

TextMap GpuRecorder::EnvironmentOf(const std::vector<const Card*>& cards) {
  std::map<std::string, std::vector<std::string>> values;
  for (std::size_t position = 0; position < cards.size(); ++position) {
    for (const auto& [name, value] : cards[position]->environment)
      values.try_emplace(name, cards.size(), "unknown").first->second[position] = value;
  }
  TextMap environment{{"gpu", DescribeModels(values.at("gpu"))},
                      {"gpu_count", std::to_string(cards.size())}};
  for (const auto& [name, each] : values) {
    const bool agree = std::ranges::count(each, each.front()) == std::ssize(each);
    environment.try_emplace(name, agree ? each.front() : Join(each, ", "));
  }
  return environment;
}

}  // namespace benchwatch::worker
