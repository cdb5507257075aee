#include <algorithm>

#include "client/commands.h"
#include "client/common.h"
#include "core/base/machine.h"
#include "core/base/signals.h"
#include "core/formats/measurement_json.h"
#include "core/launch/launcher.h"
#include "core/model/wording.h"
#include "core/report/terminal.h"

namespace benchwatch {
namespace {

ExitStatus StatusOf(const Measurement& result) {
  if (result.outcome == Outcome::kOk) return ExitStatus::kFine;
  return result.outcome == Outcome::kWrong ? ExitStatus::kFinding : ExitStatus::kNoVerdict;
}

std::vector<Assignment> ChooseWork(const Settings& flags, const std::optional<Job>& job,
                                   const std::vector<Device>& devices) {
  const std::vector<std::string> names = ReadDeviceNames(flags, "device");
  if (job) return Assign(*job, names, devices);
  if (names.empty()) return StandardSuite(devices);
  std::vector<Assignment> work;
  for (const Device& device : SelectDevices(names, devices)) {
    if (!device.usable()) throw flags.Mistake("device", {DescribeDevice(device)});
    std::ranges::move(StandardSuite({device}), std::back_inserter(work));
  }
  return work;
}

// Runs `job`, or the standard suite.
ExitStatus Run(const Settings& flags, const std::optional<Job>& job) {
  const Duration timeout =
      flags.Time("timeout", std::chrono::milliseconds(10)).value_or(kDefaultJobTimeout);
  const StopSignals signals;
  const SystemClock clock;
  const Launcher launcher(SiblingProgram("benchwatch-worker"), HostName(), clock);
  const std::vector<Device> devices = launcher.Probe(kProbeTimeout, signals.token());
  std::vector<Task> tasks;
  for (Assignment& assignment : ChooseWork(flags, job, devices)) {
    tasks.push_back({std::move(assignment), timeout});
  }

  ExitStatus status = ExitStatus::kFine;
  std::vector<Measurement> results;
  launcher.Run(
      tasks,
      [&](std::size_t /*task*/, const Measurement& result) {
        status = MoreUrgent(status, StatusOf(result));
        results.push_back(result);
        if (flags.Has("json")) Print(ToJson(result).Dump() + "\n");
      },
      signals.token());

  if (!flags.Has("json")) Print(RenderRun(devices, results));
  for (const Device& device : devices) {
    if (!device.usable()) Complain(Error({DescribeDevice(device)}));
  }
  return signals.token().stop_requested() ? MoreUrgent(status, ExitStatus::kNoVerdict) : status;
}

Command CommandFor(const JobKind& kind) {
  Command command{.name = kind.name, .summary = kind.summary};
  for (const std::string& example : kind.examples) {
    command.examples.push_back("benchwatch run " + kind.name + " " + example);
  }
  for (const JobKey& key : kind.keys) {
    const bool is_argument = command.options.empty();
    std::string flag = "--" + key.name;
    std::ranges::replace(flag, '_', '-');
    command.options.push_back({is_argument ? key.name : flag, key.value, key.help, is_argument});
  }
  command.run = [name = kind.name](const Settings& flags) {
    return Run(flags, ReadJob("", name, flags));
  };
  return command;
}

}  // namespace

Command RunCommand() {
  Command command{
      .name = "run",
      .summary = "Measure this machine once, with no daemon: the standard suite, or one job",
      .examples = {"benchwatch run", "benchwatch run gemm 4096 --device 0",
                   "benchwatch run --json > today.jsonl"},
      .options = {{"--device", "LIST",
                   "cpu, gpu, or GPUs by number or id (every GPU, or else the CPU)"},
                  {"--timeout", "TIME", "The longest that one job may take (2m)"},
                  {"--json", "", "Print result lines"}},
      .run = [](const Settings& flags) { return Run(flags, std::nullopt); }};
  for (const JobKind& kind : JobKinds()) command.subcommands.push_back(CommandFor(kind));
  return command;
}

}  // namespace benchwatch
