#include <fmt/core.h>

#include "worker/jobs/bench.h"

namespace benchwatch::worker {

void Measure(const LatencySpec& spec, const Site& site, std::size_t /*step*/, Bench& bench,
             std::span<Measurement> results) {
  Queue& queue = bench.QueueOf(site.device);
  const Memory memory = queue.Allocate(MemoryKind::kDevice, sizeof(std::uint32_t));
  auto* word = static_cast<std::uint32_t*>(memory.get());
  std::uint32_t launches = 0;
  Trial trial{
      .lanes = {bench.LaneOn(site.device, spec.sampling,
                             [&] {
                               queue.Touch(word, ++launches);
                               queue.Finish();
                             })},
      .spoil_output = [] {},  // Each launch writes another value.
      .record =
          [&](const std::vector<double>& micros) { results[0].samples.push_back(micros[0]); }};
  trial.lanes[0].gated = false;
  trial.find_fault = [&]() -> std::optional<std::string> {
    std::uint32_t found = 0;
    queue.CopyNow(&found, word, sizeof(found));
    if (found == launches) return std::nullopt;
    return fmt::format("the kernel wrote {}, not {}", found, launches);
  };
  TakeSamples(trial, spec.sampling).ApplyTo(results[0]);
  bench.Observe(trial, {&site.device}, results);
}

}  // namespace benchwatch::worker
