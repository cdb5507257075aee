#include "jobs/sustained/kind.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "core/base/text.h"
#include "core/os/cpus.h"
#include "jobs/common/sampling.h"
#include "jobs/gemm/kind.h"

namespace benchwatch::jobs::sustained {
namespace {

using gemm::ElementType;

// Raise this whenever the work or its timing changes: results then start a new series.
constexpr const char* kMethod = "1";

constexpr double kDefaultSeconds = 10;

// The check reads C in whole pieces, and fp8 needs the same.
constexpr int kSideMultiple = 16;

std::optional<std::array<int, 3>> ReadSides(const Settings& settings) {
  const std::optional<std::string> geometry = settings.Text("geometry");
  if (!geometry) return std::nullopt;
  std::vector<std::string> words = Split(Lower(*geometry), "x");
  if (words.size() == 1) words.assign(3, Lower(*geometry));
  std::array<int, 3> sides{};
  for (std::size_t i = 0; i < sides.size(); ++i) {
    const auto side = words.size() == sides.size() ? ParseInteger(words[i]).value_or(0) : 0;
    if (side <= 0 || side > 1'000'000 || side % kSideMultiple != 0) {
      throw settings.Mistake(
          "geometry", {fmt::format("\"{}\" is not three multiples of {}, each up to a million",
                                   *geometry, kSideMultiple),
                       "write MxNxK, such as 4096x4096x40960, or leave this out"});
    }
    sides[i] = static_cast<int>(side);
  }
  return sides;
}

// On a GPU the product is deep, so that C, which the check must read, is small beside the work.
std::array<int, 3> DefaultSides(const Device& device, ElementType type, bool has_library) {
  if (device.backend != "cuda" && device.backend != "hip") return {256, 256, 1024};
  constexpr std::int64_t kGib = 1 << 30;
  int side = 4096;
  if (device.memory_bytes < 10 * kGib || device.compute_units < 60) side = 2048;
  if (device.memory_bytes < 3 * kGib || device.compute_units < 16) side = 1024;
  return {side, side, has_library ? 20 * side / static_cast<int>(BytesOf(type)) : side / 2};
}

gemm::MatrixLayout Dense(int rows, int columns, bool lines_are_columns) {
  gemm::MatrixLayout layout{
      .rows = rows, .columns = columns, .lines_are_columns = lines_are_columns};
  layout.leading = layout.run();
  return layout;
}

}  // namespace

JobKind Kind() {
  return {
      .name = "sustained",
      .summary = "Measure speed and energy at the power limit, with verified matrix products",
      .examples = {"--seconds 60", "--all-gpus 1", "--type fp8 --device 0"},
      .keys = {{"seconds", "N",
                "How long the load lasts; half as long again if it is not steady (10)"},
               {"all_gpus", "0|1", "Load all GPUs at the same time, which tests the power supply"},
               {"type", "TYPE",
                "f64, f32 (default on the CPU), tf32, f16, bf16 (default on a GPU) or fp8"},
               {"geometry", "MxNxK", "Multiples of 16 (to suit the device)"},
               {"library", "NAME", "vendor (default, where installed) or portable"},
               {"cpus", "LIST", "On the CPU, the ones to load, such as 0-3,8 (all)"}},
      .read = ReadSpec<SustainedSpec>,
      .check_for_fleet = AlwaysFitsFleet};
}

SustainedSpec::SustainedSpec(const Settings& settings)
    : seconds(settings.Number("seconds", 0.01, 86'400).value_or(kDefaultSeconds)),
      all_gpus(settings.Switch("all_gpus").value_or(false)),
      type(gemm::ReadElementType(settings)),
      sides(ReadSides(settings)),
      portable(settings.Choice("library", {"vendor", "portable"}) == "portable"),
      cpus(ReadNumberList(settings, "cpus")),
      given(settings) {
  if (type == ElementType::kInt8) {
    throw settings.Mistake("type",
                           {"an int8 product cannot be scaled, which this job's check needs",
                            "give a floating-point type, such as fp8"});
  }
}

Claims SustainedSpec::claims() const {
  // One GPU may fail while the others are still measured, and no job may follow that in its worker.
  if (all_gpus) return {.devices = DeviceUse::kNamesItsOwn, .worker = WorkerUse::kOwn};
  return {.devices = DeviceUse::kGpusOrElseCpu};
}

Duration SustainedSpec::length() const {
  return std::chrono::ceil<Duration>(std::chrono::duration<double>(seconds * kLongestExtension));
}

bool SustainedSpec::Uses(const std::string& key, const Site& site) const {
  return key != "cpus" || !(all_gpus || site.device.is_gpu());
}

std::vector<const Device*> SustainedSpec::LoadedDevices(const Site& site) const {
  if (!all_gpus) return {&site.device};
  std::vector<const Device*> gpus;
  for (const Device& device : site.devices) {
    if (device.is_gpu() && device.usable()) gpus.push_back(&device);
  }
  if (gpus.empty()) {
    throw given.Mistake("all_gpus", {"this machine has no GPU that can be measured",
                                     "leave this out, to load the CPUs"});
  }
  return gpus;
}

ElementType SustainedSpec::TypeOn(const Device& device) const {
  return type.value_or(device.is_gpu() ? ElementType::kBf16 : ElementType::kF32);
}

gemm::GemmShape SustainedSpec::ShapeOn(const Device& device, bool has_library) const {
  const auto [m, n, k] = sides.value_or(DefaultSides(device, TypeOn(device), has_library));
  // Libraries may have special kernels for an alpha of 1 or -1, which would sum in another order.
  return {.type = TypeOn(device),
          .a = Dense(m, k, false),
          .b = Dense(k, n, true),
          .c = Dense(m, n, true),
          .alpha = 2};
}

std::vector<Step> SustainedSpec::Steps(const Site& site) const {
  const std::vector<const Device*> devices = LoadedDevices(site);
  TextMap params{{"method", kMethod}};
  // A longer load ends hotter, and so slower.
  if (seconds != kDefaultSeconds) params["seconds"] = fmt::format("{}", seconds);
  if (all_gpus) params["gpus"] = std::to_string(devices.size());
  if (sides) params["geometry"] = fmt::format("{}x{}x{}", (*sides)[0], (*sides)[1], (*sides)[2]);
  if (portable) params["library"] = "portable";
  if (!cpus.empty() && Uses("cpus", site)) params["cpus"] = FormatCpuList(cpus);

  Step step;
  for (const Device* device : devices) {
    CheckFits(static_cast<double>(BytesOf(ShapeOn(*device, !portable))), *device,
              given.PlaceOf("geometry"));
    params["type"] = ToString(TypeOn(*device));
    const auto add = [&](const char* metric, const char* unit, Better better) {
      step.results.push_back({.key = {.benchmark = "sustained",
                                      .params = params,
                                      .metric = metric,
                                      .device = device->id},
                              .unit = unit,
                              .better = better});
    };
    add("throughput", device->is_gpu() ? "TFLOP/s" : "GFLOP/s", Better::kHigher);
    if (device->is_gpu()) add("energy", "pJ/FLOP", Better::kLower);
  }
  return {step};
}

}  // namespace benchwatch::jobs::sustained
