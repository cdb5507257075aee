#include <fmt/core.h>

#include "jobs/common/run/step_run.h"
#include "jobs/latency/kind.h"
#include "jobs/latency/run/kernels.h"

namespace benchwatch::jobs::latency {

void Measure(StepRun& step) {
  const auto& spec = step.spec<LatencySpec>();
  Queue& queue = step.pool.QueueOf(step.site.device);
  const Memory memory = queue.Allocate(MemoryKind::kDevice, sizeof(std::uint32_t));
  auto* word = static_cast<std::uint32_t*>(memory.get());
  std::uint32_t launches = 0;
  Workload workload{
      .lanes = {step.pool.LaneOn(step.site.device, spec.sampling,
                                 [&] {
                                   queue.Launch(WriteWord{word, ++launches});
                                   queue.Finish();
                                 })},
      .poison_output = [] {},  // Each launch writes another value.
      .record =
          [&](const std::vector<double>& micros) { step.results[0].samples.push_back(micros[0]); }};
  workload.lanes[0].gated = false;
  workload.find_fault = [&]() -> std::optional<std::string> {
    std::uint32_t found = 0;
    queue.CopyNow(&found, word, sizeof(found));
    if (found == launches) return std::nullopt;
    return fmt::format("the kernel wrote {}, not {}", found, launches);
  };
  TakeSamples(workload, spec.sampling).ApplyTo(step.results[0]);
  step.pool.RecordTelemetry(workload, {&step.site.device}, step.results);
}

}  // namespace benchwatch::jobs::latency
