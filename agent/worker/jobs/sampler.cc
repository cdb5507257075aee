#include "agent/worker/jobs/sampler.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/time_text.h"

namespace benchwatch {
namespace {

using namespace std::chrono_literals;

constexpr Duration kFirstGate = 500us;
constexpr Duration kLongestGate = 512ms;

// No clock resolves less, and a rate needs a time above zero.
constexpr double kShortestMicros = 1e-3;

// Nothing if the gate ended before all of the work was queued.
std::optional<double> TimeBehindGate(Queue& queue, Duration gate, int repeats,
                                     const Iteration& iteration) {
  iteration.spoil_output();
  queue.Hold(gate);
  queue.MarkStart();
  for (int i = 0; i < repeats; ++i) iteration.work();
  queue.MarkEnd();
  const bool ran_ahead = queue.HasRunAhead();
  const double micros = std::max(queue.MicrosBetweenMarks(), kShortestMicros);
  return ran_ahead ? std::nullopt : std::optional(micros / repeats);
}

void Reject(Measurement& result, Outcome outcome, std::string detail) {
  result.samples.clear();
  result.outcome = outcome;
  result.detail = std::move(detail);
}

}  // namespace

void TakeSamples(Queue& queue, const Sampling& sampling, const Iteration& iteration,
                 Measurement& result) {
  // Ungated, because a first call may load code and wait for the device.
  for (int i = 0; i < sampling.warmups; ++i) iteration.work();
  queue.Finish();

  Duration gate = kFirstGate;
  while (std::ssize(result.samples) < sampling.iterations) {
    const auto micros = TimeBehindGate(queue, gate, sampling.sub_iterations, iteration);
    if (const auto fault = iteration.find_fault()) {
      return Reject(result, Outcome::kWrong,
                    fmt::format("iteration {}: {}", result.samples.size() + 1, *fault));
    }
    if (micros) {
      result.samples.push_back(iteration.to_sample(*micros));
    } else if (gate < kLongestGate) {
      gate *= 2;
    } else {
      return Reject(result, Outcome::kDisturbed,
                    "the host could not queue one iteration within " + FormatDuration(gate));
    }
  }
}

}  // namespace benchwatch
