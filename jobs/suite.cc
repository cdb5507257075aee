#include "jobs/suite.h"

#include <algorithm>
#include <functional>
#include <iterator>

#include "jobs/common/gpu_group.h"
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

// One all-reduce over all of the machine's GPUs, if it has several and the library. It is given to
// the first of them: on a busy machine it may seldom get a turn, and the CPU, which has no other
// job, would then be reported as unmeasured.
void AddAllReduce(const std::vector<Device>& devices, std::vector<Assignment>& suite) {
  const std::vector<Device> gpus = LargestGpuGroup(devices);
  if (gpus.size() < 2 || gpus.front().communication_library.empty()) return;
  const int down = StepsDown(std::ranges::max(gpus, {}, StepsDown));
  const TextMap settings{{"operation", "all-reduce"},
                         {"size", std::to_string(256 >> (2 * down)) + "M"}};
  suite.push_back({ReadJob(BuiltInKinds(), "all-reduce", "collective", settings), gpus.front()});
}

std::vector<Job> CpuJobs(const JobKinds& kinds) {
  return {ReadJob(kinds, "host-to-host", "transfer", TextMap{{"transfer", "host-to-host"}}),
          ReadJob(kinds, "gemm-f32", "gemm", TextMap{{"geometry", "512"}})};
}

// Gives what `jobs_for` returns to each usable GPU, or else to the CPU.
std::vector<Assignment> ForEachDevice(
    const std::vector<Device>& devices,
    const std::function<std::vector<Job>(const JobKinds&, const Device&)>& jobs_for) {
  const JobKinds kinds = BuiltInKinds();
  std::vector<Assignment> suite;
  for (const bool gpus : {true, false}) {
    for (const Device& device : devices) {
      if (!device.usable() || device.is_gpu() != gpus) continue;
      for (Job& job : jobs_for(kinds, device)) suite.push_back({std::move(job), device});
    }
    if (!suite.empty()) break;
  }
  return suite;
}

bool IsLoad(const Assignment& assignment) { return assignment.job.kind == "sustained"; }

// Whether it uses the host's CPUs or buses, or another GPU.
bool LeavesItsGpu(const Job& job) {
  return job.kind == "launch-latency" || job.kind == "collective" ||
         (job.kind == "transfer" && !job.name.starts_with("on-device"));
}

Qualification InStages(std::vector<Assignment> work, const std::vector<Device>& devices) {
  const auto is_usable_gpu = [](const Device& device) {
    return device.is_gpu() && device.usable();
  };
  if (std::ranges::count_if(devices, is_usable_gpu) < 2) return {.in_turn = std::move(work)};
  std::ranges::stable_sort(work, {}, [](const Assignment& one) { return one.device.index; });
  // A process that has opened a MIG instance can open no other GPU.
  const bool has_mig = std::ranges::any_of(
      devices, [](const Device& device) { return device.id.starts_with("MIG-"); });
  Qualification stages;
  for (Assignment& assignment : work) {
    if (!IsLoad(assignment) || has_mig) {
      (LeavesItsGpu(assignment.job) ? stages.in_turn : stages.side_by_side)
          .push_back(std::move(assignment));
    } else if (stages.full_load.empty()) {
      Job& load = assignment.job;
      load.settings["all_gpus"] = "1";
      stages.full_load =
          Assign(ReadJob(BuiltInKinds(), load.name, load.kind, load.settings), {}, devices);
    }
  }
  return stages;
}

}  // namespace

std::vector<Assignment> StandardSuite(const std::vector<Device>& devices) {
  std::vector<Assignment> suite =
      ForEachDevice(devices, [](const JobKinds& kinds, const Device& device) {
        return device.is_gpu() ? GpuJobs(kinds, device) : CpuJobs(kinds);
      });
  AddAllReduce(devices, suite);
  return suite;
}

std::vector<Assignment> DeepChecks(const std::vector<Device>& devices, Level level) {
  return ForEachDevice(devices, [level](const JobKinds& kinds, const Device& /*device*/) {
    const TextMap settings{{"level", ToString(level)}};
    // A load that is not steady lasts half as long again, which still fits in the level's time.
    const TextMap load{{"seconds", level == Level::kQuick ? "4" : "50"}};
    return std::vector{ReadJob(kinds, "memory", "memory", settings),
                       ReadJob(kinds, "units", "units", settings),
                       ReadJob(kinds, "sustained", "sustained", load)};
  });
}

Qualification PlanQualification(const std::vector<Device>& devices, Level level) {
  std::vector<Assignment> work = StandardSuite(devices);
  std::ranges::move(DeepChecks(devices, level), std::back_inserter(work));
  return InStages(std::move(work), devices);
}

Qualification PlanBurnIn(const std::vector<Device>& devices, Duration left) {
  std::vector<Assignment> work = DeepChecks(devices, Level::kQuick);
  std::erase_if(work, IsLoad);
  const Level load = left > std::chrono::minutes(1) ? Level::kStandard : Level::kQuick;
  std::ranges::copy_if(DeepChecks(devices, load), std::back_inserter(work), IsLoad);
  return InStages(std::move(work), devices);
}

}  // namespace benchwatch::jobs
