#include "core/jobspec/suite.h"

namespace benchwatch {
namespace {

// The largest job takes about 1.6 GiB, and a quarter of that at each step down.
int StepsDown(const Device& gpu) {
  constexpr std::int64_t kGib = 1 << 30;
  if (gpu.memory_bytes < 3 * kGib || gpu.compute_units < 16) return 2;
  return gpu.memory_bytes < 10 * kGib || gpu.compute_units < 60 ? 1 : 0;
}

std::vector<Job> GpuJobs(const Device& gpu) {
  const int down = StepsDown(gpu);
  const auto transfer = [](const std::string& path, int mebibytes) {
    return ReadJob(path, "transfer",
                   TextMap{{"transfer", path}, {"size", std::to_string(mebibytes) + "M"}});
  };
  // A single copy is so short that its medians vary several times as much as those of four.
  const auto on_device = [down](const std::string& path) {
    return ReadJob(path, "transfer",
                   TextMap{{"transfer", path},
                           {"size", std::to_string(512 >> (2 * down)) + "M"},
                           {"sub_iterations", "4"}});
  };
  const auto gemm = [down](const std::string& type, int side) {
    return ReadJob("gemm-" + type, "gemm",
                   TextMap{{"geometry", std::to_string(side >> down)}, {"type", type}});
  };
  std::vector<Job> jobs{transfer("host-to-device", 64),
                        transfer("device-to-host", 64),
                        on_device("on-device"),
                        on_device("on-device-kernel"),
                        ReadJob("launch-latency", "launch-latency", TextMap()),
                        gemm("f32", 4096),
                        gemm("bf16", 8192)};
  if (!gpu.peers.empty()) jobs.push_back(transfer("peer-links", 256 >> (2 * down)));
  return jobs;
}

std::vector<Job> CpuJobs() {
  return {ReadJob("host-to-host", "transfer", TextMap{{"transfer", "host-to-host"}}),
          ReadJob("gemm-f32", "gemm", TextMap{{"geometry", "512"}})};
}

}  // namespace

std::vector<Assignment> StandardSuite(const std::vector<Device>& devices) {
  std::vector<Assignment> suite;
  for (const bool gpus : {true, false}) {
    for (const Device& device : devices) {
      if (!device.usable() || device.is_gpu() != gpus) continue;
      for (Job& job : gpus ? GpuJobs(device) : CpuJobs()) suite.push_back({std::move(job), device});
    }
    if (!suite.empty()) break;
  }
  return suite;
}

}  // namespace benchwatch
