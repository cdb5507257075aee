#include "worker/telemetry/amd_metrics.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "core/model/hardware/throttling.h"
#include "worker/telemetry/pcie.h"

namespace benchwatch::worker {
namespace {

constexpr double kJoulesPerCount = 0x1p-16;
constexpr double kCyclesPerSecond = 1000;
constexpr std::size_t kXgmiLinks = 8;

// Where a table has each field, in bytes. 0 means that it has no such field.
struct Layout {
  std::size_t energy = 0;
  std::size_t pcie_link = 0;  // The width, and then the speed.
  std::size_t pcie_replays = 0;
  std::size_t throttlers = 0;
  std::size_t residency = 0;  // All cycles; PROCHOT; power; the heat of socket, regulators and HBM.
  bool has_wide_residency = false;
  std::size_t memory_peak = 0;
  std::size_t xgmi_states = 0;
};

// The kernel's structures gpu_metrics_v1_1 to gpu_metrics_v1_8. From v1_9 on, the layout varies.
constexpr Layout kRevision7{.energy = 24,
                            .pcie_link = 68,
                            .pcie_replays = 112,
                            .residency = 40,
                            .memory_peak = 16,
                            .xgmi_states = 264};
constexpr std::array<Layout, 8> kKernelLayouts{
    {{.energy = 24, .pcie_link = 74},
     {.energy = 24, .pcie_link = 74},
     {.energy = 24, .pcie_link = 74, .throttlers = 112},
     {.energy = 24, .pcie_link = 48, .pcie_replays = 88},
     {.energy = 88, .pcie_link = 112, .pcie_replays = 152},
     {.energy = 16, .pcie_link = 60, .pcie_replays = 104, .residency = 32},
     kRevision7,
     kRevision7}};

// rsmi_gpu_metrics_t and amdsmi_gpu_metrics_t. The fields after these move in most releases.
constexpr Layout kLibraryLayout{.energy = 24,
                                .pcie_link = 74,
                                .pcie_replays = 168,
                                .throttlers = 112,
                                .residency = 424,
                                .has_wide_residency = true};
constexpr Layout kWidenedLibraryLayout{.energy = 24,
                                       .pcie_link = 74,
                                       .pcie_replays = 176,
                                       .throttlers = 120,
                                       .residency = 440,
                                       .has_wide_residency = true};

// A field that the card lacks is filled with ones.
template <typename Number>
std::optional<Number> FieldAt(std::string_view table, std::size_t offset) {
  Number number = 0;
  if (offset == 0 || offset + sizeof(number) > table.size()) return std::nullopt;
  std::memcpy(&number, table.data() + offset, sizeof(number));
  return number == std::numeric_limits<Number>::max() ? std::nullopt : std::optional(number);
}

template <typename Number>
std::optional<AmdMetrics::Residency> ResidencyAt(std::string_view table, std::size_t offset) {
  if (FieldAt<Number>(table, offset).value_or(0) == 0) return std::nullopt;
  const auto count = [&](std::size_t position) {
    return static_cast<double>(
        FieldAt<Number>(table, offset + position * sizeof(Number)).value_or(0));
  };
  return AmdMetrics::Residency{.cycles = count(0),
                               .power = count(2),
                               .thermal = count(3) + count(4) + count(5),
                               .external = count(1)};
}

void AddXgmiStates(std::string_view table, std::size_t offset, NumberMap& health) {
  double up = 0;
  double down = 0;
  for (std::size_t link = 0; offset != 0 && link < kXgmiLinks; ++link) {
    const auto state = FieldAt<std::uint16_t>(table, offset + link * sizeof(std::uint16_t));
    if (state == 0) ++down;
    if (state == 1) ++up;
  }
  if (up > 0) health.insert({{"links_up", up}, {"links_down", down}});
}

AmdMetrics Decode(std::string_view table, const Layout& layout) {
  AmdMetrics metrics{.residency = layout.has_wide_residency
                                      ? ResidencyAt<std::uint64_t>(table, layout.residency)
                                      : ResidencyAt<std::uint32_t>(table, layout.residency),
                     .throttlers = FieldAt<std::uint64_t>(table, layout.throttlers)};
  if (const auto counts = FieldAt<std::uint64_t>(table, layout.energy); counts > 0U)
    metrics.load["energy_j"] = static_cast<double>(*counts) * kJoulesPerCount;
  if (metrics.residency) {
    metrics.load["throttle_power_s"] = metrics.residency->power / kCyclesPerSecond;
    metrics.load["throttle_thermal_s"] = metrics.residency->thermal / kCyclesPerSecond;
  }

  if (const auto width = FieldAt<std::uint16_t>(table, layout.pcie_link); width > 0)
    metrics.health["pcie_width"] = *width;
  const auto tenths = FieldAt<std::uint16_t>(table, layout.pcie_link + sizeof(std::uint16_t));
  if (const auto generation = PcieGeneration(tenths.value_or(0) / 10.0))
    metrics.health["pcie_generation"] = *generation;
  if (const auto replays = FieldAt<std::uint64_t>(table, layout.pcie_replays))
    metrics.health["pcie_replays"] = static_cast<double>(*replays);
  AddXgmiStates(table, layout.xgmi_states, metrics.health);

  if (const auto peak = FieldAt<std::uint64_t>(table, layout.memory_peak); peak > 0U)
    metrics.limits["memory_peak_bytes_per_s"] = static_cast<double>(*peak) * 1e9;
  return metrics;
}

}  // namespace

std::optional<AmdMetrics> DecodeKernelMetrics(std::string_view table) {
  const auto format = FieldAt<std::uint8_t>(table, 2);
  const std::size_t revision = FieldAt<std::uint8_t>(table, 3).value_or(0);
  // The other formats are those of integrated GPUs, and have none of what we take from a table.
  if (format > 1) return AmdMetrics();
  if (format != 1 || revision == 0 || revision > kKernelLayouts.size()) return std::nullopt;
  return Decode(table, kKernelLayouts[revision - 1]);
}

AmdMetrics DecodeLibraryMetrics(std::string_view table, bool is_widened) {
  return Decode(table, is_widened ? kWidenedLibraryLayout : kLibraryLayout);
}

unsigned ReasonsBetween(const AmdMetrics::Residency& before, const AmdMetrics::Residency& after) {
  constexpr double kLeastShare = 0.1;
  const double least = std::max(1.0, kLeastShare * (after.cycles - before.cycles));
  return (after.power - before.power >= least ? kThrottlePowerCap : 0) |
         (after.thermal - before.thermal >= least ? kThrottleSoftwareThermal : 0) |
         (after.external - before.external >= least ? kThrottleHardware : 0);
}

unsigned ReasonsOfThrottlers(std::uint64_t throttlers, bool is_hot) {
  constexpr std::uint64_t kPowerAndCurrent = 0xFFFF'FFFF;
  constexpr std::uint64_t kHotSpot = 1ULL << 36U;
  constexpr std::uint64_t kHeat = 0x3FFFULL << 32U;
  constexpr std::uint64_t kProchot = 3ULL << 46U;
  if (!is_hot) throttlers &= ~kHotSpot;
  return ((throttlers & kPowerAndCurrent) != 0 ? kThrottlePowerCap : 0) |
         ((throttlers & kHeat) != 0 ? kThrottleSoftwareThermal : 0) |
         ((throttlers & kProchot) != 0 ? kThrottleHardware : 0);
}

}  // namespace benchwatch::worker
