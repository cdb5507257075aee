#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <iterator>
#include <thread>
#include <vector>

#include "core/base/text.h"
#include "core/os/cpus.h"
#include "jobs/common/run/step_run.h"
#include "jobs/sustained/kind.h"
#include "jobs/sustained/run/load_thread.h"

namespace benchwatch::jobs::sustained {
namespace {

// The worker has been bound to the first NUMA node, but the load is for all of them.
std::vector<int> CpusToLoad(const SustainedSpec& spec, const Device& host, const DevicePool& pool) {
  std::vector<int> usable;
  for (const int node : host.numa_nodes)
    std::ranges::copy(pool.UsableCpusOfNode(node), std::back_inserter(usable));
  if (usable.empty()) usable = AllowedCpus();
  std::ranges::sort(usable);
  if (std::ranges::includes(usable, spec.cpus)) return spec.cpus.empty() ? usable : spec.cpus;
  throw spec.given.Mistake("cpus", {"not all of these CPUs exist and may be used",
                                    "choose from " + FormatCpuList(usable)});
}

// The load on one GPU, or on the host's CPUs, and the results that it gives.
class DeviceLoad {
 public:
  // Queues the reference, which GPUs can then compute side by side.
  DeviceLoad(const SustainedSpec& spec, const Device& device, DevicePool& pool,
             std::span<Measurement> results)
      : device_(device),
        pool_(pool),
        results_(results),
        sensors_(pool.SensorsOf(device)),
        multiplier_(pool, device, spec.TypeOn(device), spec.portable) {
    if (device.is_gpu()) {
      cpus_.emplace_back();
    } else {
      for (const int cpu : CpusToLoad(spec, device, pool)) cpus_.emplace_back(cpu);
    }
    const gemm::GemmShape shape = spec.ShapeOn(device, multiplier_.has_library());
    pool.RequireFree(device, BytesOf(shape) + cpus_.size() * LoadThread::Bytes(shape),
                     spec.given.PlaceOf("geometry"));
    product_.emplace(shape, pool.QueueOf(device));
    if (sensors_ != nullptr) record_.limits = sensors_->Limits();
  }

  // Makes the answer with which all later ones are compared, and checks it in full.
  void Prepare() {
    if (const auto reason = multiplier_.Prepare(product_->call()))
      return End(Outcome::kSkipped, *reason);
    multiplier_.Multiply(product_->call());
    NumberMap verification;
    const std::optional<std::string> fault = product_->FindFault(verification);
    for (Measurement& result : results_) {
      result.verification = verification;
      result.environment["blas"] = multiplier_.Name();
      if (!device_.is_gpu()) result.environment["loaded_cpus"] = std::to_string(cpus_.size());
    }
    if (fault) return End(Outcome::kWrong, "the product before the load: " + *fault);
    for (const std::optional<int> cpu : cpus_)
      threads_.emplace_back(pool_.QueueOf(device_), multiplier_, *product_, cpu);
  }

  void Start(LoadClock clock, double seconds) {
    for (LoadThread& thread : threads_) thread.Start(clock, seconds);
  }

  // False once the outcome is known not to be ok.
  [[nodiscard]] bool is_running() const {
    return !threads_.empty() && std::ranges::none_of(threads_, &LoadThread::has_ended);
  }

  [[nodiscard]] bool has_fault() const {
    return !is_running() && results_.front().outcome != Outcome::kSkipped;
  }

  void ReadSensors(LoadClock clock) {
    if (sensors_ != nullptr && is_running())
      record_.readings.push_back({clock.Seconds(), sensors_->ReadLoad()});
  }

  // The load on other GPUs may go on for minutes after this one's wrong product.
  void NoteWrongProduct() {
    for (const LoadThread& thread : threads_) {
      if (results_.front().outcome != Outcome::kWrong && thread.has_ended() && thread.fault())
        End(Outcome::kWrong, *thread.fault());
    }
  }

  // Other programs move a CPU's speed, so waiting would not make it steady.
  bool NeedsLonger(double seconds) {
    return device_.is_gpu() && is_running() && !IsSteady(RecordUntil(seconds));
  }

  void RequestStop() {
    for (LoadThread& thread : threads_) thread.RequestStop();
  }

  // Waits for the threads, and gives the results their outcome. Throws if the device has failed.
  void Finish(double seconds, double planned_seconds) {
    if (threads_.empty()) return;
    std::vector<std::string> faults;
    double products = 0;
    for (LoadThread& thread : threads_) {
      thread.Join();
      products += static_cast<double>(thread.products());
      if (thread.fault()) faults.push_back(*thread.fault());
    }
    for (Measurement& result : results_) result.verification["products"] = products;
    // A wrong product is recorded before the next use of the device, which may fail.
    if (!faults.empty()) End(Outcome::kWrong, Join(faults, "; "));
    std::ranges::move(product_->FindChangedInputs(), std::back_inserter(faults));
    if (!faults.empty()) return End(Outcome::kWrong, Join(faults, "; "));
    if (seconds < planned_seconds) {
      return End(Outcome::kSkipped,
                 fmt::format("another GPU's fault ended the load after {:.0f} s; this one was "
                             "right until then",
                             seconds));
    }
    Summarize(RecordUntil(seconds), results_);
    if (device_.is_gpu() && !multiplier_.has_library())
      results_.front().detail += "; without a vendor's BLAS library the load is light";
  }

  void RecordFailure(const std::string& failure) {
    if (results_.front().outcome != Outcome::kWrong) End(Outcome::kFailed, failure);
  }

 private:
  void End(Outcome outcome, const std::string& detail) {
    for (Measurement& result : results_) SamplingOutcome{outcome, detail}.ApplyTo(result);
    pool_.KeepWrongAnswers(results_);
  }

  const LoadRecord& RecordUntil(double seconds) {
    record_.seconds = seconds;
    record_.threads.clear();
    for (const LoadThread& thread : threads_) record_.threads.push_back(thread.batches());
    return record_;
  }

  const Device& device_;
  DevicePool& pool_;
  std::span<Measurement> results_;
  Sensors* sensors_;
  gemm::Multiplier multiplier_;
  std::vector<std::optional<int>> cpus_;  // One for each thread.
  std::optional<gemm::Product> product_;
  LoadRecord record_;
  std::deque<LoadThread> threads_;
};

bool IsWorthGoingOn(const SustainedSpec& spec, LoadClock clock,
                    const std::deque<DeviceLoad>& loads) {
  return std::ranges::any_of(loads, &DeviceLoad::is_running) &&
         (clock.Seconds() < spec.seconds_despite_fault ||
          std::ranges::none_of(loads, &DeviceLoad::has_fault));
}

// Reads the sensors until `seconds` into the load, or until a fault ends it. That is ten times a
// second, but more often in a short load and less often late in a long one.
void WatchUntil(double seconds, const SustainedSpec& spec, LoadClock clock,
                std::deque<DeviceLoad>& loads) {
  do {
    const double pause = std::min(seconds / 20, std::max(0.1, clock.Seconds() / 1000));
    const double wait = std::clamp(seconds - clock.Seconds(), 0.0, pause);
    std::this_thread::sleep_for(std::chrono::duration<double>(wait));
    for (DeviceLoad& load : loads) {
      load.NoteWrongProduct();
      load.ReadSensors(clock);
    }
  } while (clock.Seconds() < seconds && IsWorthGoingOn(spec, clock, loads));
}

}  // namespace

void Measure(StepRun& step) {
  const auto& spec = step.spec<SustainedSpec>();
  std::deque<DeviceLoad> loads;
  std::vector<const Device*> device_of_result;
  for (const Device* device : spec.LoadedDevices(step.site)) {
    const std::size_t count = device->is_gpu() ? 2 : 1;
    loads.emplace_back(spec, *device, step.pool,
                       step.results.subspan(device_of_result.size(), count));
    device_of_result.insert(device_of_result.end(), count, device);
  }
  for (DeviceLoad& load : loads) load.Prepare();

  const LoadClock clock;
  for (DeviceLoad& load : loads) load.Start(clock, spec.seconds);
  WatchUntil(spec.seconds, spec, clock, loads);
  if (std::ranges::any_of(loads,
                          [&](DeviceLoad& load) { return load.NeedsLonger(clock.Seconds()); }))
    WatchUntil(spec.seconds * kLongestExtension, spec, clock, loads);
  const double seconds = clock.Seconds();
  // The threads are still at work, so it needs no workload of its own.
  step.pool.RecordTelemetry({}, device_of_result, step.results);

  for (DeviceLoad& load : loads) load.RequestStop();
  for (DeviceLoad& load : loads) {
    try {
      load.Finish(seconds, spec.seconds);
    } catch (const std::exception& error) {
      // A weak supply may make one GPU fail. The others' results then show that it was that one.
      if (!spec.all_gpus) throw;
      load.RecordFailure(OneLine(error));
    }
  }
}

}  // namespace benchwatch::jobs::sustained
