#include "jobs/common/run/sampler.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <thread>

#include "core/base/time_text.h"
#include "core/os/cpus.h"

namespace benchwatch::jobs {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

constexpr Duration kFirstGate = 500us;
constexpr Duration kLongestGate = 512ms;

// A driver's queue is finite, so beyond this many repeats the gate need not wait for the rest.
constexpr int kRepeatsBehindGate = 128;

// No clock resolves less, and a rate needs a time above zero.
constexpr double kShortestMicros = 1e-3;

struct Span {
  Steady::time_point start = Steady::time_point::max();
  Steady::time_point stop = Steady::time_point::min();
};

Span TimeOnThisThread(const Lane& lane, int thread, int repeats) {
  Span span{.start = Steady::now()};
  for (int i = 0; i < repeats; ++i) lane.work(thread);
  if (lane.queue != nullptr) lane.queue->Finish();
  span.stop = Steady::now();
  return span;
}

// The threads of the lanes that the host times. They spin until Run releases them all at once.
class HostThreads {
 public:
  HostThreads(const std::vector<Lane>& lanes, int repeats) : lanes_(lanes) {
    // If there is only one thread in all, the calling thread does the work.
    const bool alone = lanes.size() == 1 && lanes.front().threads == 1;
    for (std::size_t index = 0; index < lanes.size(); ++index) {
      for (int thread = 0; !lanes[index].gated && thread < lanes[index].threads; ++thread) {
        members_.emplace_back(index, std::async(alone ? std::launch::deferred : std::launch::async,
                                                [this, index, thread, repeats] {
                                                  return Work(lanes_[index], thread, repeats);
                                                }));
      }
    }
    while (!alone && ready_ < members_.size()) std::this_thread::yield();
  }

  [[nodiscard]] bool empty() const { return members_.empty(); }

  // Releases the threads, and sets the time of each of their lanes.
  void Run(std::vector<double>& micros) {
    release_.flag = true;
    std::map<std::size_t, Span> spans;
    for (auto& [index, result] : members_) {
      const Span span = result.get();
      spans[index] = {std::min(spans[index].start, span.start),
                      std::max(spans[index].stop, span.stop)};
    }
    for (const auto& [index, span] : spans)
      micros[index] = std::chrono::duration<double, std::micro>(span.stop - span.start).count();
  }

 private:
  Span Work(const Lane& lane, int thread, int repeats) {
    ++ready_;
    const CpuBinding binding(lane.cpus);
    while (!released_) std::this_thread::yield();
    return TimeOnThisThread(lane, thread, repeats);
  }

  // This is destroyed before the threads are joined, so that after an error they do not wait
  // forever.
  struct Release {
    std::atomic<bool>& flag;
    ~Release() { flag = true; }
  };

  const std::vector<Lane>& lanes_;
  std::atomic<std::size_t> ready_ = 0;
  std::atomic<bool> released_ = false;
  std::vector<std::pair<std::size_t, std::future<Span>>> members_;
  Release release_{released_};
};

// Returns each lane's microseconds, or nothing if a gate opened before the work behind it was
// queued.
std::optional<std::vector<double>> TimeIteration(const std::vector<Lane>& lanes, Duration gate,
                                                 int repeats) {
  HostThreads threads(lanes, repeats);
  std::vector<const Lane*> gated;
  std::map<std::string, Queue*> gates;
  for (const Lane& lane : lanes) {
    if (!lane.gated) continue;
    gated.push_back(&lane);
    const auto [gate_owner, is_first] = gates.try_emplace(lane.backend, lane.queue);
    is_first ? lane.queue->CloseGate(gate) : lane.queue->WaitAtGateOf(*gate_owner->second);
    lane.queue->MarkStart();
  }
  const auto is_open = [](const auto& gate_owner) { return gate_owner.second->GateIsOpen(); };

  bool late = false;
  for (int done = 1; done <= repeats; ++done) {
    for (const Lane* lane : gated) {
      lane->work(0);
      if (done == repeats) lane->queue->MarkEnd();
    }
    if (done == std::min(repeats, kRepeatsBehindGate)) late = std::ranges::any_of(gates, is_open);
  }
  while (!threads.empty() && !std::ranges::all_of(gates, is_open)) {
  }

  std::vector<double> micros(lanes.size());
  threads.Run(micros);
  for (const Lane* lane : gated) micros[lane - lanes.data()] = lane->queue->MicrosBetweenMarks();
  for (double& time : micros) time = std::max(time / repeats, kShortestMicros);
  return late ? std::nullopt : std::optional(micros);
}

}  // namespace

void SamplingOutcome::ApplyTo(Measurement& result) const {
  result.outcome = outcome;
  result.detail = detail;
  if (outcome != Outcome::kOk) result.samples.clear();
}

void RunUntimed(const Workload& workload) {
  HostThreads threads(workload.lanes, 1);
  for (const Lane& lane : workload.lanes) {
    if (lane.gated) lane.work(0);
  }
  std::vector<double> ignored(workload.lanes.size());
  threads.Run(ignored);
  for (const Lane& lane : workload.lanes) {
    if (lane.gated) lane.queue->Finish();
  }
}

SamplingOutcome TakeSamples(const Workload& workload, const Sampling& sampling) {
  // Warm-ups are not gated, because a first call may load code and wait for the device.
  for (int i = 0; i < sampling.warmups; ++i) RunUntimed(workload);

  const Steady::time_point start = Steady::now();
  Duration gate = kFirstGate;
  for (int number = 1;;) {
    const bool is_last = number == sampling.iterations ||
                         (sampling.duration && Steady::now() - start >= *sampling.duration);
    const bool checked = is_last || sampling.always_validate;
    if (checked) workload.poison_output();
    const auto micros = TimeIteration(workload.lanes, gate, sampling.sub_iterations);
    if (const auto fault = checked ? workload.find_fault() : std::nullopt) {
      return {Outcome::kWrong, fmt::format("iteration {}: {}", number, *fault)};
    }
    if (micros) {
      workload.record(*micros);
      if (is_last) return {};
      ++number;
    } else if (gate < kLongestGate) {
      gate *= 2;
    } else {
      return {Outcome::kDisturbed,
              "the host could not queue one iteration within " + FormatDuration(gate)};
    }
  }
}

}  // namespace benchwatch::jobs
