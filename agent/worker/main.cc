#include <fcntl.h>
#include <unistd.h>

#include "agent/worker/devices/backends.h"
#include "agent/worker/jobs/run_job.h"
#include "core/base/command_line.h"
#include "core/base/machine.h"
#include "core/base/process.h"
#include "core/formats/worker_messages.h"

namespace benchwatch {
namespace {

// Sends messages to whoever started us, or to standard output if a person did.
class Reporter {
 public:
  Reporter()
      : descriptor_(fcntl(kReportDescriptor, F_SETFD, FD_CLOEXEC) == 0 ? kReportDescriptor
                                                                       : STDOUT_FILENO) {}

  void Send(const WorkerMessage& message) const {
    WriteAll(descriptor_, EncodeWorkerMessage(message), "the worker's report");
  }

 private:
  int descriptor_;
};

ExitStatus Probe(const Settings& /*flags*/) {
  const Reporter reporter;
  FindDevices(BackendFolder(), "/sys",
              [&reporter](const Device& device) { reporter.Send({.device = device}); });
  return ExitStatus::kFine;
}

ExitStatus Run(const Settings& flags) {
  const Reporter reporter;
  try {
    const WorkOrder order = DecodeWorkOrder(flags.RequiredText("order", "{}"));
    const std::unique_ptr<Backend> backend = LoadBackend(BackendFolder(), order.device.backend);
    const std::unique_ptr<Queue> queue = backend->Open(order.device);
    for (const Job& job : order.jobs) {
      RunJob(job, order.device, *queue,
             [&reporter](const Measurement& result) { reporter.Send({.result = result}); });
    }
    return ExitStatus::kFine;
  } catch (const std::exception& error) {
    // A device may be in any state after an error, so the remaining jobs get a fresh worker.
    reporter.Send({.error = OneLine(error)});
    return ExitStatus::kNoVerdict;
  }
}

}  // namespace
}  // namespace benchwatch

int main(int argc, char** argv) {
  return benchwatch::RunProgram(
      {.name = "benchwatch-worker",
       .summary = "Does the measuring for benchwatch-agent and `benchwatch run`, which start it.",
       .subcommands = {{.name = "probe",
                        .summary = "List the devices, without creating a context on any",
                        .run = benchwatch::Probe},
                       {.name = "run",
                        .summary = "Run jobs on one device",
                        .options = {{"order", "JSON", "The device and the jobs", true}},
                        .run = benchwatch::Run}}},
      argc, argv);
}
