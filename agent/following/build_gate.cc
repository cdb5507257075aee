#include "agent/following/build_gate.h"

#include <unistd.h>

#include <utility>

namespace benchwatch::agent {
namespace {

constexpr Duration kShortestLoadSample = std::chrono::milliseconds(900);
constexpr Duration kLongestLoadSample = std::chrono::seconds(10);

}  // namespace

std::string BuildGate::WhyNotFetch() const {
  if (std::string held = instructions_.WhyHeld(); !held.empty()) return held;
  return machine_.HasSlurmJob() ? "Slurm has a job here" : "";
}

std::string BuildGate::WhyNotBuild() {
  const TimePoint now = clock_.Now();
  std::string why = WhyNotFetch();
  if (why.empty() && instructions_.CurrentTurn() == nullptr) why = WhyOutsideWindows(policy_, now);
  if (!why.empty() || !policy_.ChecksHostLoad()) return why;

  const Duration age = cpu_times_read_ ? std::chrono::abs(now - *cpu_times_read_) : Duration::max();
  if (age < kShortestLoadSample) return why_busy_;
  cpu_times_read_ = now;
  const CpuTimes before = std::exchange(cpu_times_, ReadCpuTimes("/proc", getpid()));
  // Without `ours`, the build's own load would count as a user's.
  const bool can_tell = age <= kLongestLoadSample && before.ours;
  why_busy_ = can_tell ? WhyHostBusy(policy_, OthersLoad(before, cpu_times_)) : "";
  return why_busy_;
}

}  // namespace benchwatch::agent
