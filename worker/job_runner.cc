#include "worker/job_runner.h"

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "core/base/clock.h"
#include "core/base/random.h"
#include "core/job/claims.h"
#include "core/model/hardware/device_link.h"
#include "core/model/result_rules.h"
#include "jobs/common/run/blocked_sigterm.h"
#include "worker/devices/cpu_queue.h"
#include "worker/devices/system_facts.h"
#include "worker/telemetry/gpu_recorder.h"
#include "worker/telemetry/gpu_use.h"
#include "worker/telemetry/nvml.h"

namespace benchwatch::worker {
namespace {

using namespace std::chrono_literals;

// The drivers' libraries may start threads, which must leave SIGTERM to the main thread.
GpuRecorder OpenRecorder(const std::vector<Device>& gpus,
                         const decltype(GpuRecorder::Sources::sensors)& open_sensors) {
  if (gpus.empty()) return {{}, {}};
  const jobs::BlockedSigterm sigterm;
  const GpuUseReader reader(LoadNvml(), "/sys");
  return {
      gpus,
      {.use = [reader](const Device& gpu) { return reader.Read(gpu, /*processes_only=*/false); },
       .sensors = open_sensors}};
}

// Takes samples until the thread is stopped, and one more then, for the latest counts of errors.
// They come less often as time goes on, so that a long program is hardly touched.
std::jthread StartSampling(GpuRecorder& recorder) {
  const jobs::BlockedSigterm sigterm;
  return std::jthread([&recorder](const std::stop_token& stop) {
    Duration pause = 100ms;
    do {
      SleepFor(pause, stop);
      recorder.Sample();
      pause = std::min<Duration>(pause + pause / 50, 10s);
    } while (!stop.stop_requested());
  });
}

// A faulty device may fail soon after a wrong answer, which must then not be reported as a mere
// failure. The step's other results have failed.
void KeepWrongResults(jobs::StepRun& step, const std::string& failure) {
  const std::vector<Device>& devices = step.site.devices;
  for (Measurement& result : step.results) {
    const bool is_wrong = result.outcome == Outcome::kWrong;
    result.detail = is_wrong ? result.detail + "; then it failed: " + failure : failure;
    result.outcome = is_wrong ? Outcome::kWrong : Outcome::kFailed;
    result.samples.clear();
    const auto device = std::ranges::find(devices, result.key.device, &Device::id);
    if (device != devices.end()) step.pool.RecordTelemetry({}, {&*device}, {&result, 1});
  }
}

// The kind of link between the two GPUs that `ends` names. Empty for any other device.
std::string LinkOf(const std::string& ends, const Site& site, jobs::DevicePool& pool) {
  std::vector<const Device*> gpus;
  for (const std::string& id : DeviceLink::Parse(ends).ends) {
    const auto gpu = std::ranges::find(site.devices, id, &Device::id);
    if (gpu != site.devices.end()) gpus.push_back(&*gpu);
  }
  Sensors* sensors = gpus.size() == 2 ? pool.SensorsOf(*gpus[0]) : nullptr;
  return sensors != nullptr ? sensors->LinkTo(gpus[1]->pci_address) : "";
}

// The result of a deep check carries all that `benchwatch qualify` holds its GPU against.
void AddSpecification(const Job& job, const Site& site, jobs::DevicePool& pool,
                      Measurement& result) {
  const ResultRules* rules = FindResultRules(job.kind);
  const auto gpu = std::ranges::find(site.devices, result.key.device, &Device::id);
  if (rules == nullptr || !rules->is_deep_check || gpu == site.devices.end() || !gpu->is_gpu())
    return;
  if (Sensors* sensors = pool.SensorsOf(*gpu)) {
    result.telemetry.merge(sensors->Limits());
    result.telemetry.merge(sensors->ReadHealth());
  }
}

}  // namespace

JobRunner::JobRunner(jobs::MeasureFunctions functions, jobs::DevicePool::Factories factories)
    : functions_(std::move(functions)),
      open_sensors_(factories.sensors),
      pool_(std::make_unique<CpuQueue>(), std::move(factories)) {}

void JobRunner::Run(const Job& job, const Site& site, const VisibleGpus& visible,
                    std::size_t first_step, const ResultSink& sink, const PortSink& on_listening) {
  // Our own work runs on the same NUMA node every time, and so near the same memory.
  const std::vector<int>& nodes = site.device.numa_nodes;
  const bool gpus_as_one = job.claims().gpus_as_one;
  const bool is_bound = !job.claims().visible_gpus && !gpus_as_one && !nodes.empty();
  const CpuBinding binding(is_bound ? pool_.UsableCpusOfNode(nodes.front()) : std::vector<int>());

  GpuRecorder recorder = OpenRecorder(
      gpus_as_one ? GpusClaimedBy({job, site.device}, visible, site.devices) : visible.gpus,
      open_sensors_);
  for (const auto& [name, value] : visible.variables) setenv(name.c_str(), value.c_str(), 1);
  const auto with_gpu_telemetry = [&recorder](const std::function<void()>& work) {
    const std::jthread sampling = StartSampling(recorder);
    work();
  };

  const TextMap system = SystemEnvironment();
  const auto report = [&](Measurement result, bool unplanned) {
    result.id = RandomId();
    result.job = job.name;
    GpuRecord gpus = recorder.RecordFor(result.key.device);
    result.environment.merge(gpus.environment);
    result.environment.insert(system.begin(), system.end());
    result.telemetry.merge(gpus.telemetry);
    AddSpecification(job, site, pool_, result);
    const std::string link = unplanned ? "" : LinkOf(result.key.device, site, pool_);
    if (!link.empty()) result.environment["link"] = link;
    sink(result, unplanned);
  };

  std::vector<Step> steps = Steps(job, site);
  for (std::size_t index = first_step; index < steps.size(); ++index) {
    jobs::StepRun step{job, site, index, pool_, steps[index].results, {}, with_gpu_telemetry};
    step.report_listening = on_listening;
    step.sample_gpus = [&recorder] { recorder.Sample(); };
    if (timeout_ > 0s)
      step.deadline =
          std::chrono::steady_clock::now() + timeout_ - std::min<Duration>(timeout_ / 5, 5s);
    Measure(step);
    if (step.abandoned_work) abandoned_work_ = step.abandoned_work;
    for (Measurement& result : step.unplanned_results) report(std::move(result), true);
    for (Measurement& result : step.results) report(std::move(result), false);
  }
}

void JobRunner::Measure(jobs::StepRun& step) {
  try {
    functions_.at(step.job.kind)(step);
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    const std::string failure = OneLine(error) + pool_.DescribeFaults();
    if (std::ranges::count(step.results, Outcome::kWrong, &Measurement::outcome) == 0)
      throw Error({failure});
    KeepWrongResults(step, failure);
  }
}

}  // namespace benchwatch::worker
