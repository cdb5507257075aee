#include <fmt/core.h>

#include "agent/worker/jobs/run_job.h"
#include "agent/worker/jobs/sampler.h"

namespace benchwatch {

void Measure(const TransferSpec& spec, Queue& queue, Measurement& result) {
  constexpr std::uint64_t kSeed = 1;
  const auto allocate = [&](TransferPath across_the_bus) {
    const bool on_host = spec.path == TransferPath::kHostToHost || spec.path == across_the_bus;
    return queue.Allocate(on_host ? MemoryKind::kHost : MemoryKind::kDevice, spec.bytes);
  };
  const Memory source = allocate(TransferPath::kHostToDevice);
  const Memory destination = allocate(TransferPath::kDeviceToHost);
  const std::size_t words = spec.bytes / sizeof(std::uint32_t);
  queue.FillWords(source.get(), words, kSeed);

  const auto find_fault = [&]() -> std::optional<std::string> {
    const Tally tally = queue.CheckWords(destination.get(), words, kSeed);
    if (tally.bad == 0) return std::nullopt;
    std::uint32_t found = 0;
    queue.ReadBack(&found, static_cast<std::uint32_t*>(destination.get()) + tally.first_bad,
                   sizeof(found));
    return fmt::format("{} of {} words differ; at byte {} is {:#010x}, not {:#010x}", tally.bad,
                       words, tally.first_bad * sizeof(found), found,
                       RandomWord(kSeed, tally.first_bad));
  };
  TakeSamples(
      queue, spec.sampling,
      {.spoil_output = [&] { queue.Poison(destination.get(), spec.bytes); },
       .work = [&] { queue.Copy(destination.get(), source.get(), spec.bytes); },
       .find_fault = find_fault,
       .to_sample = [&](double micros) { return static_cast<double>(spec.bytes) / micros / 1e3; }},
      result);
}

}  // namespace benchwatch
