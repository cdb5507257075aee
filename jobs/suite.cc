#include "jobs/suite.h"

#include "jobs/kinds.h"

namespace benchwatch::jobs {
namespace {

// How many times the sizes are divided by four for a small GPU. The largest job takes about 1.6 GiB
// at full size.
int StepsDown(const Device& gpu) {
  constexpr std::int64_t kGib = 1 << 30;
  if (gpu.memory_bytes < 3 * kGib || gpu.compute_units < 16) return 2;
  return gpu.memory_bytes < 10 * kGib || gpu.compute_units < 60 ? 1 : 0;
}

std::vector<Job> GpuJobs(const JobKinds& kinds, const Device& gpu) {
  const int down = StepsDown(gpu);
  const auto transfer = [&](const std::string& path, int mebibytes) {
    return ReadJob(kinds, path, "transfer",
                   TextMap{{"transfer", path}, {"size", std::to_string(mebibytes) + "M"}});
  };
  // A single copy is so short that its medians vary several times as much as those of four.
  const auto on_device = [&](const std::string& path) {
    return ReadJob(kinds, path, "transfer",
                   TextMap{{"transfer", path},
                           {"size", std::to_string(512 >> (2 * down)) + "M"},
                           {"sub_iterations", "4"}});
  };
  const auto gemm = [&](const std::string& type, int side) {
    return ReadJob(kinds, "gemm-" + type, "gemm",
                   TextMap{{"geometry", std::to_string(side >> down)}, {"type", type}});
  };
  std::vector<Job> jobs{transfer("host-to-device", 64),
                        transfer("device-to-host", 64),
                        on_device("on-device"),
                        on_device("on-device-kernel"),
                        ReadJob(kinds, "launch-latency", "launch-latency", TextMap()),
                        gemm("f32", 4096),
                        gemm("bf16", 8192)};
  if (!gpu.peers.empty()) jobs.push_back(transfer("peer-links", 256 >> (2 * down)));
  return jobs;
}

std::vector<Job> CpuJobs(const JobKinds& kinds) {
  return {ReadJob(kinds, "host-to-host", "transfer", TextMap{{"transfer", "host-to-host"}}),
          ReadJob(kinds, "gemm-f32", "gemm", TextMap{{"geometry", "512"}})};
}

}  // namespace

std::vector<Assignment> StandardSuite(const std::vector<Device>& devices) {
  const JobKinds kinds = BuiltInKinds();
  std::vector<Assignment> suite;
  for (const bool gpus : {true, false}) {
    for (const Device& device : devices) {
      if (!device.usable() || device.is_gpu() != gpus) continue;
      for (Job& job : gpus ? GpuJobs(kinds, device) : CpuJobs(kinds))
        suite.push_back({std::move(job), device});
    }
    if (!suite.empty()) break;
  }
  return suite;
}

}  // namespace benchwatch::jobs
