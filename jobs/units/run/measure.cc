#include <algorithm>
#include <chrono>
#include <exception>
#include <functional>

#include "jobs/common/run/on_each_cpu.h"
#include "jobs/common/run/step_run.h"
#include "jobs/units/kind.h"
#include "jobs/units/run/comparison.h"
#include "jobs/units/run/reference.h"

namespace benchwatch::jobs::units {
namespace {

// A run lasts about this many cycles, or nanoseconds on a CPU. Its start and end then vary by less
// than 0.1% of it.
constexpr double kRunCycles = 3e6;
constexpr int kMostCalibrations = 4;
constexpr double kMostRepeats = 1e5;
// While the result is in doubt there are up to this many more runs, each longer by this factor.
constexpr int kConfirmations = 32;
constexpr std::uint32_t kConfirmationLength = 3;

using RunFunction = std::function<UnitRecords(RunOnUnits)>;

UnitRecords RunOnGpu(Queue& queue, const Memory& buffer, RunOnUnits run) {
  std::vector<UnitRecord> all(kUnitIds);
  const std::size_t bytes = all.size() * sizeof(UnitRecord);
  run.records = static_cast<UnitRecord*>(buffer.get());
  queue.Set(run.records, 0, bytes);
  queue.Launch(run);
  queue.CopyNow(all.data(), run.records, bytes);
  UnitRecords records;
  for (int id = 0; id < kUnitIds; ++id) {
    if (all[id].state != UnitState::kNotReached) records[id] = all[id];
  }
  return records;
}

UnitRecords RunOnCpus(Queue& host, const std::vector<int>& cpus, const RunOnUnits& run) {
  std::vector<UnitRecord> all(cpus.size());
  OnEachCpu(cpus, [&](std::size_t position) {
    RunOnUnits mine = run;
    mine.records = &all[position];
    host.Launch(mine);
  });
  UnitRecords records;
  for (std::size_t i = 0; i < cpus.size(); ++i) records[cpus[i]] = all[i];
  return records;
}

// The count is odd, since a multiple of two could push a wrong top bit out of the checksum.
std::uint32_t RepeatsFor(double cycles_per_repeat) {
  return static_cast<std::uint32_t>(std::min(kRunCycles / cycles_per_repeat, kMostRepeats)) | 1U;
}

// Adds to `comparison` and to `samples`. Returns false if the device cannot do this work.
bool RunWork(Work work, int runs, int unit_count, const RunFunction& run_on_units,
             UnitComparison& comparison, std::vector<double>& samples) {
  std::uint32_t run_count = 0;
  const auto run_and_check = [&](std::uint32_t repeats) {
    const std::uint32_t seed = run_count++ % kSeeds;
    UnitRecords records = run_on_units({work, seed, repeats, unit_count, nullptr});
    comparison.AddChecksums(records, ReferenceChecksum(work, seed) * repeats);
    return records;
  };

  // Devices differ a hundredfold in their speed at one kind of work.
  std::uint32_t repeats = 1;
  for (int calibration = 0; calibration < kMostCalibrations; ++calibration) {
    const UnitRecords records = run_and_check(repeats);
    if (!records.empty() && records.begin()->second.state == UnitState::kCannotDoWork) return false;
    const double cycles = MedianCycles(records);
    if (cycles > 0) repeats = RepeatsFor(cycles / repeats);
    if (cycles > kRunCycles / 20) break;
  }

  for (int run = 0; run < runs; ++run) {
    const UnitRecords records = run_and_check(repeats);
    comparison.AddCycles(records);
    if (const double cycles = MedianCycles(records); cycles > 0)
      samples.push_back(cycles / repeats);
  }
  for (int run = 0; run < kConfirmations && comparison.IsInDoubt(); ++run)
    comparison.AddCycles(run_and_check(repeats * kConfirmationLength));
  return true;
}

void CheckWork(Work work, int runs, const UnitSet& set, const RunFunction& run_on_units,
               const DevicePool& pool, Measurement& result) {
  UnitComparison comparison(set);
  bool is_kept = false;
  const RunFunction keep_and_run = [&](const RunOnUnits& run) {
    if (!is_kept && comparison.HasWrongUnit()) {
      Measurement so_far = result;
      comparison.ApplyTo(so_far);
      pool.KeepWrongAnswers({&so_far, 1});
      is_kept = true;
    }
    return run_on_units(run);
  };
  try {
    if (!RunWork(work, runs, set.count, keep_and_run, comparison, result.samples)) {
      result.outcome = Outcome::kSkipped;
      result.detail = "this GPU has no matrix units that the backend was built for";
      return;
    }
  } catch (const std::exception&) {
    comparison.ApplyTo(result);  // A unit may have been wrong before the device failed.
    throw;
  }
  comparison.ApplyTo(result);
  pool.KeepWrongAnswers({&result, 1});
}

}  // namespace

void Measure(StepRun& step) {
  const Device& device = step.site.device;
  Queue& queue = step.pool.QueueOf(device);
  const std::vector<int>& cpus = step.pool.allowed_cpus();
  const UnitSet set = device.is_gpu() ? UnitsOfGpu(device.backend, device.compute_units)
                                      : UnitsOfHost(cpus, "/sys");
  const Memory buffer = queue.Allocate(MemoryKind::kDevice, kUnitIds * sizeof(UnitRecord));
  const RunFunction run_on_units = [&](const RunOnUnits& run) {
    return device.is_gpu() ? RunOnGpu(queue, buffer, run) : RunOnCpus(queue, cpus, run);
  };
  for (std::size_t work = 0; work < step.results.size(); ++work) {
    const auto start = std::chrono::steady_clock::now();
    CheckWork(static_cast<Work>(work), step.spec<UnitsSpec>().runs(), set, run_on_units, step.pool,
              step.results[work]);
    step.results[work].telemetry["test_seconds"] =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  const auto keep_busy = [&] { run_on_units({Work::kInteger, 0, 101, set.count, nullptr}); };
  const Workload load{.lanes = {step.pool.LaneOn(device, {}, keep_busy)}};
  step.pool.RecordTelemetry(load, std::vector(step.results.size(), &device), step.results);
}

}  // namespace benchwatch::jobs::units
