#include <fcntl.h>
#include <unistd.h>

#include <iostream>
#include <iterator>
#include <thread>
#include <utility>

#include "core/config/command_line.h"
#include "core/launch/worker_messages.h"
#include "core/os/accounts.h"
#include "core/os/descriptor.h"
#include "core/os/environment.h"
#include "core/os/process.h"
#include "jobs/kinds.h"
#include "worker/devices/backends.h"
#include "worker/devices/system_facts.h"
#include "worker/job_runner.h"
#include "worker/nic_probe.h"
#include "worker/repository/tasks.h"
#include "worker/telemetry/counters.h"
#include "worker/telemetry/gpu_use.h"
#include "worker/telemetry/infiniband.h"

namespace benchwatch::worker {
namespace {

// Sends messages to the program that started us, or as JSON to standard output if a person did.
class Reporter {
 public:
  void Send(const WorkerMessage& message) const {
    if (has_parent_)
      return WriteAll(kReportDescriptor, EncodeWorkerMessage(message), "the worker's report");
    WriteAll(STDOUT_FILENO, FormatWorkerMessage(message), "standard output");
  }

 private:
  bool has_parent_ = fcntl(kReportDescriptor, F_SETFD, FD_CLOEXEC) == 0;
};

WorkOrder ReadWorkOrder() {
  return DecodeWorkOrder({std::istreambuf_iterator<char>(std::cin), {}}, jobs::BuiltInKinds());
}

// Users' programs must inherit neither the agent's secrets nor its user.
void DropPrivileges(const Settings& flags) {
  for (const char* name :
       {"BENCHWATCH_TOKEN", "CREDENTIALS_DIRECTORY", "NOTIFY_SOCKET", "STATE_DIRECTORY"})
    unsetenv(name);
  if (const auto user = flags.Text("user")) BecomeUser(*user);
}

ExitStatus Probe(const Settings& flags) {
  DropPrivileges(flags);
  const Reporter reporter;
  FindDevices(BackendFolder(), "/sys",
              [&reporter](const Device& device) { reporter.Send({.device = device}); });
  return ExitStatus::kFine;
}

ExitStatus ListVisibleGpus(const Settings& flags) {
  DropPrivileges(flags);
  const Reporter reporter;
  for (const auto& [name, value] : ReadWorkOrder().visible.variables)
    setenv(name.c_str(), value.c_str(), 1);
  // This is CUDA's own default. Our backend would otherwise number the GPUs by their PCI addresses.
  setenv("CUDA_DEVICE_ORDER", "FASTEST_FIRST", 0);
  for (const Device& gpu : FindVisibleGpus(BackendFolder(), "/sys")) reporter.Send({.device = gpu});
  return ExitStatus::kFine;
}

ExitStatus ListNics(const Settings& flags) {
  DropPrivileges(flags);
  const Reporter reporter;
  for (const Device& nic : ProbeNics()) reporter.Send({.device = nic});
  return ExitStatus::kFine;
}

// Reports ten times a second, until the worker is killed.
[[noreturn]] ExitStatus Watch(const Settings& flags) {
  DropPrivileges(flags);
  const Reporter reporter;
  const std::vector<Device> gpus = ReadWorkOrder().devices;
  const GpuUseReader reader(LoadNvml(), "/sys");
  for (bool first = true;; first = false) {
    std::vector<GpuUse> uses;
    uses.reserve(gpus.size());
    for (const Device& gpu : gpus) uses.push_back(reader.Read(gpu, /*processes_only=*/!first));
    reporter.Send({.use = uses});
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

// The ports come first, so that they are reported even if a GPU's driver hangs.
ExitStatus ReadCounters(const Settings& flags) {
  DropPrivileges(flags);
  const Reporter reporter;
  const std::string sysfs = EnvironmentVariable("BENCHWATCH_SYSFS").value_or("/sys");
  WorkOrder order = isatty(STDIN_FILENO) == 0 ? ReadWorkOrder() : WorkOrder();
  if (order.device.id.empty()) {
    for (const PciGpu& gpu : PciGpus(sysfs)) order.devices.push_back(DeviceOf(gpu, ""));
  }
  for (const DeviceCounters& port : ReadPorts(sysfs)) reporter.Send({.counters = port});
  CounterReader reader({.sysfs = sysfs, .all = flags.Has("all")});
  for (const Device& gpu : order.devices) reporter.Send({.counters = reader.Read(gpu)});
  return ExitStatus::kFine;
}

std::unique_ptr<jobs::Backend> LoadOwnBackend(const std::string& name) {
  const NvmlSession nvml(LoadNvml());
  return LoadBackend(BackendFolder(), name, ReadMigLayout(nvml));
}

ExitStatus Run(const Settings& flags) {
  const Reporter reporter;
  try {
    DropPrivileges(flags);
    const WorkOrder order = ReadWorkOrder();
    JobRunner runner(jobs::BuiltInMeasureFunctions(),
                     {.backend = LoadOwnBackend, .sensors = OpenSensors});
    runner.OnWrongAnswer([&reporter](const Measurement& result) {
      reporter.Send({.result = result, .provisional = true});
    });
    std::size_t first_step = order.first_step;
    for (const Job& job : order.jobs) {
      runner.SetTimeout(&job == order.jobs.data() ? order.timeout : Duration());
      runner.Run(
          job, {order.device, order.devices}, order.visible, std::exchange(first_step, 0),
          [&reporter](const Measurement& result, bool unplanned) {
            reporter.Send({.result = result, .unplanned = unplanned});
          },
          [&reporter](int port) { reporter.Send({.listening_port = port}); });
      if (runner.has_abandoned_work()) _exit(static_cast<int>(ExitStatus::kNoVerdict));
    }
    return ExitStatus::kFine;
  } catch (const std::exception& error) {
    // A device may be in any state after an error, so the remaining steps get a fresh worker.
    reporter.Send(
        {.error = OneLine(error), .bad_input = dynamic_cast<const InputError*>(&error) != nullptr});
    return ExitStatus::kNoVerdict;
  }
}

ExitStatus WorkOnRepository(const Settings& flags) {
  DropPrivileges(flags);
  fcntl(kReportDescriptor, F_SETFD, FD_CLOEXEC);
  RunRepositoryTask(DecodeRepositoryTask({std::istreambuf_iterator<char>(std::cin), {}}),
                    [](const RepositoryReply& reply) {
                      WriteAll(kReportDescriptor, Encode(reply), "the worker's report");
                    });
  return ExitStatus::kFine;
}

}  // namespace
}  // namespace benchwatch::worker

int main(int argc, char** argv) {
  return benchwatch::RunProgram(
      {.name = "benchwatch-worker",
       .summary = "Does the measuring for benchwatch-agent and `benchwatch run`, which start it.",
       .options = {{"--user", "NAME", "Become this user first"}},
       .subcommands = {{.name = "probe",
                        .summary = "List the devices, without creating a context on any",
                        .run = benchwatch::worker::Probe},
                       {.name = "visible",
                        .summary =
                            "List the GPUs that a program sees with the work order's variables",
                        .run = benchwatch::worker::ListVisibleGpus},
                       {.name = "nics",
                        .summary = "List the NICs that would be measured, as UCX sees them",
                        .run = benchwatch::worker::ListNics},
                       {.name = "watch",
                        .summary =
                            "Keep saying who uses the GPUs of the work order on standard input",
                        .run = benchwatch::worker::Watch},
                       {.name = "counters",
                        .summary = "Read the counters of the GPUs and InfiniBand ports once",
                        .options = {{"--all", "", "Also read their limits"}},
                        .run = benchwatch::worker::ReadCounters},
                       {.name = "repository",
                        .summary = "Fetch, list or build commits, as standard input says",
                        .run = benchwatch::worker::WorkOnRepository},
                       {.name = "run",
                        .summary = "Run the work order on standard input",
                        .run = benchwatch::worker::Run}}},
      argc, argv);
}
