#include "agent/worker/jobs/run_job.h"

#include "agent/worker/devices/system_facts.h"
#include "core/base/cpus.h"
#include "core/base/random.h"

namespace benchwatch {

void RunJob(const Job& job, const Device& device, Queue& queue,
            const std::function<void(const Measurement&)>& report) {
  Measurement result = BlankResults(job, device).front();
  result.id = RandomId();
  result.environment = SystemEnvironment();
  result.environment.merge(queue.Environment());
  std::visit(
      [&](const auto& spec) {
        // Bound before allocating, so that host memory is on the same NUMA node in every run.
        const std::vector<int>& cpus = spec.sampling.cpus;
        const CpuBinding binding(cpus.empty() ? CpusNear(device) : cpus);
        Measure(spec, queue, result);
      },
      job.work);
  report(result);
}

}  // namespace benchwatch
