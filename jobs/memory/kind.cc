#include "jobs/memory/kind.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/units.h"

namespace benchwatch::jobs::memory {
namespace {

using namespace std::chrono_literals;

// Raise this whenever the work or its timing changes: results then start a new series.
constexpr const char* kMethod = "1";

constexpr std::uint64_t kMebibyte = 1U << 20U;
constexpr std::uint64_t kSmallestSize = 4096;

std::string DescribeCoverage(const Measurement& result, double /*median*/) {
  const double bytes = result.telemetry.at("tested_bytes");
  const double percent = result.telemetry.at("coverage_percent");
  return fmt::format("tested {}, {}% of the free memory",
                     bytes < 0x1p30 ? fmt::format("{:.4g} MiB", bytes / 0x1p20)
                                    : fmt::format("{:.2f} GiB", bytes / 0x1p30),
                     percent < 0.1 ? "under 0.1" : fmt::format("{:.1f}", percent));
}

// What stays free on a GPU so that the driver can go on working.
std::uint64_t RoomForDriver(std::uint64_t free_bytes) {
  return std::max(free_bytes / 512, 8 * kMebibyte);
}

// Half of the GPU for a user's data, and more for the context and the libraries of that program.
std::uint64_t RoomForUser(const Device& gpu) {
  const auto total = static_cast<std::uint64_t>(gpu.memory_bytes);
  return total / 2 + std::clamp(total / 16, 256 * kMebibyte, 2048 * kMebibyte);
}

}  // namespace

JobKind Kind() {
  return {
      .name = "memory",
      .summary = "Look for bad memory, by writing patterns to it and reading them back",
      .examples = {"--device 0", "--level standard", "--device cpu --size 256M"},
      .keys = {{"level", "LEVEL", "quick, standard or long; the last two test retention (quick)"},
               {"size", "SIZE",
                "Such as 256M, or all (all on a GPU; on the host the level decides)"},
               {kLeaveRoomKey, "0|1", "Leave half of the GPU free for a program that starts"}},
      .read = ReadSpec<MemorySpec>,
      .check_for_fleet = AlwaysFitsFleet};
}

MemorySpec::MemorySpec(const Settings& settings)
    : level(ReadLevel(settings)),
      wants_all(settings.Text("size") == "all"),
      size(wants_all ? std::nullopt : settings.Size("size")),
      size_place(settings.PlaceOf("size")),
      leave_room(settings.Switch(kLeaveRoomKey)) {
  if (size && *size < kSmallestSize) {
    throw settings.Mistake("size", {"this is too little memory to test",
                                    "write a size like \"256M\", of at least 4K"});
  }
  switch (level) {
    case Level::kQuick:
      host_bytes_per_cpu = 256 * kMebibyte;
      // The kernel frees this much within the time that an agent has to give way.
      most_host_bytes = 4096 * kMebibyte;
      break;
    case Level::kStandard:
      gpu_rounds = 8;
      retention = 10s;
      host_bytes_per_cpu = 2048 * kMebibyte;
      break;
    case Level::kLong:
      gpu_rounds = 32;
      retention = 30s;
      host_bytes_per_cpu = 4096 * kMebibyte;
      break;
  }
}

Claims MemorySpec::claims() const {
  // A fresh worker holds no memory of earlier jobs and their libraries.
  return {.worker = WorkerUse::kFresh, .whole_memory = !size && !wants_all && !leave_room};
}

std::vector<Step> MemorySpec::Steps(const Site& site) const {
  // How much is covered is no param, since the bandwidth does not depend on it.
  Measurement result{.key = {.benchmark = "memory",
                             .params = {{"method", kMethod}, {"level", ToString(level)}},
                             .device = site.device.id},
                     .unit = "GB/s",
                     .better = Better::kHigher};
  if (size) {
    CheckFits(static_cast<double>(*size), site.device, size_place);
    result.key.params["size"] = FormatSize(*size);
  }
  return {{.results = {result}, .note = DescribeCoverage}};
}

std::uint64_t MemorySpec::BytesToTest(const Device& device, std::uint64_t free_bytes,
                                      std::size_t cpus) const {
  std::uint64_t room = 0;
  if (leave_room.value_or(false)) {
    room = device.is_gpu() ? RoomForUser(device) : free_bytes / 4 * 3;
  } else if (device.is_gpu() && !size) {
    room = RoomForDriver(free_bytes);
  }
  std::uint64_t bytes = free_bytes - std::min(room, free_bytes);
  if (size && *size <= bytes) return *size;
  if (!device.is_gpu() && !size && !wants_all)
    bytes = std::min({bytes, host_bytes_per_cpu * cpus, most_host_bytes});
  return bytes < kSmallestChosenSize ? 0 : bytes;
}

}  // namespace benchwatch::jobs::memory
