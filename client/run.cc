#include <fmt/core.h>

#include <algorithm>

#include "client/commands.h"
#include "client/common.h"
#include "client/run_options.h"
#include "core/base/text.h"
#include "core/job/claims.h"
#include "core/job/partner.h"
#include "core/json/measurement_json.h"
#include "core/launch/launcher.h"
#include "core/model/host.h"
#include "core/model/wording/series_names.h"
#include "core/os/environment.h"
#include "core/os/event_loop.h"
#include "core/os/files.h"
#include "core/os/signals.h"
#include "jobs/suite.h"

namespace benchwatch::client {
namespace {

ExitStatus StatusOf(const std::vector<Measurement>& results) {
  const auto any = [&results](Outcome outcome) {
    return std::ranges::count(results, outcome, &Measurement::outcome) > 0;
  };
  if (any(Outcome::kWrong)) return ExitStatus::kFinding;
  const bool broke = any(Outcome::kFailed) || any(Outcome::kTimeout) || any(Outcome::kDisturbed);
  return broke || !any(Outcome::kOk) ? ExitStatus::kNoVerdict : ExitStatus::kFine;
}

// Rank 0 prints the results and gives the exit status. Another rank speaks only of a failure that
// rank 0 may not know the cause of.
ExitStatus StatusOfOtherRank(const std::vector<Measurement>& results, const std::stop_token& stop) {
  const auto broken = std::ranges::find_if(results, [](const Measurement& result) {
    return result.outcome == Outcome::kFailed || result.outcome == Outcome::kTimeout;
  });
  if (broken == results.end())
    return stop.stop_requested() ? ExitStatus::kNoVerdict : ExitStatus::kFine;
  Complain(Error({broken->detail}));
  // A launcher kills all ranks as soon as one fails, and rank 0 may not have printed yet.
  SleepFor(std::chrono::seconds(3), stop);
  return ExitStatus::kNoVerdict;
}

std::vector<Assignment> ChooseWork(const Settings& flags, const std::optional<Job>& job,
                                   const std::vector<Device>& devices) {
  const std::vector<std::string> names = ReadDeviceNames(flags, "device");
  const std::vector<Device> chosen = SelectDevices(names, devices);
  for (const Device& device : chosen) {
    if (!device.usable())
      throw flags.Mistake("device", {DescribeDevice(device),
                                     "see which there are with `benchwatch run --dry-run`"});
  }
  if (job) {
    std::vector<Assignment> work = Assign(*job, names, devices);
    if (std::erase_if(work, [](const Assignment& one) { return !one.device.usable(); }) > 0 &&
        work.empty()) {
      throw InputError(job->kind, {"this job needs a GPU, and there is none that can be measured",
                                   "run it on a machine that has one"});
    }
    return work;
  }
  std::vector<Assignment> suite = jobs::StandardSuite(devices);
  if (names.empty()) return suite;
  const auto is_chosen = [&chosen](const Device& gpu) {
    return std::ranges::count(chosen, gpu) > 0;
  };
  std::erase_if(suite, [&](const Assignment& one) {
    if (one.job.claims().gpus_as_one)
      return !std::ranges::all_of(GpusClaimedBy(one, {}, devices), is_chosen);
    return !one.device.is_gpu() || !is_chosen(one.device);
  });
  if (!chosen.front().is_gpu())
    std::ranges::move(jobs::StandardSuite({chosen.front()}), std::back_inserter(suite));
  return suite;
}

// The other end prints the results, so a listener speaks only of what went wrong.
ExitStatus StatusOfListener(const std::vector<Measurement>& results) {
  const auto broken = std::ranges::find_if(
      results, [](const Measurement& result) { return result.outcome != Outcome::kOk; });
  if (broken != results.end()) Complain(Error({broken->detail}));
  return StatusOf(results);
}

void CheckPartnerIsNamed(const Job& job, const Settings& flags) {
  if (!job.claims().partner || flags.Has(kListenKey) || flags.Has(kConnectKey) ||
      flags.Has("dry_run"))
    return;
  throw InputError(job.kind,
                   {"this job needs a partner",
                    "give --listen HOST:PORT on one machine, and --connect HOST:PORT on another"});
}

// Lists the settings of a job, and points out any that makes no difference even if it lists none.
void ShowSettings(const Assignment& assignment, const Settings& flags,
                  const std::vector<Device>& devices, bool listed) {
  const Job& job = assignment.job;
  for (const std::string& key :
       UnusedSettings(job, {assignment.device, devices, flags.Has("dry_run")})) {
    Complain(Error(flags.PlaceOf(key), {"this makes no difference to this job"}));
  }
  std::vector<std::string> words;
  for (const auto& [key, value] : job.settings) {
    if (!std::ranges::find(job.keys, key, &JobKey::name)->is_argument)
      words.push_back(fmt::format("{}={}", key, value));
  }
  if (listed && !words.empty()) Print(Printable("Settings: " + Join(words, " ")) + "\n");
}

// A run by hand neither waits nor gives way, so its user should know if it will share a GPU.
void WarnOfBusyGpus(const Launcher& launcher, const std::vector<Task>& tasks,
                    const std::vector<Device>& devices, const std::stop_token& stop) {
  std::vector<Device> gpus;
  for (const Task& task : tasks)
    AddNewGpus(GpusClaimedBy(task.assignment, task.visible, devices), gpus);
  if (gpus.empty()) return;
  const auto warn = [](const std::vector<GpuUse>& uses) {
    for (const GpuUse& use : uses) {
      if (use.processes.empty()) continue;
      Complain(Error(ShortDevice(use.device),
                     {fmt::format("process {} is using this GPU, so both may run slower",
                                  use.processes.front()),
                      "wait until it is idle, or choose another with --device"}));
    }
    return false;
  };
  RunLoop(launcher.WatchGpus(gpus, warn, stop));
}

void WarnOfDirtyCheckout(const std::vector<Measurement>& results) {
  const auto is_dirty = [](const Measurement& one) {
    return one.commit_facts && one.commit_facts->dirty;
  };
  if (std::ranges::none_of(results, is_dirty)) return;
  Complain(Error({"the checkout has uncommitted changes, so the results are marked as dirty"}));
}

// Runs `job`, or the standard suite. With `lists_settings`, it first says which settings it has
// read.
ExitStatus Run(const Settings& flags, const std::optional<Job>& job, bool lists_settings) {
  const Duration timeout =
      flags.Time("timeout", std::chrono::milliseconds(10)).value_or(kDefaultJobTimeout);
  const RunStyle style = ReadRunStyle(flags);
  const bool json = flags.Has("json");
  const StopSignals signals;
  const SystemClock clock;
  const Launcher launcher({SiblingProgram("benchwatch-worker"), HostName()}, clock);
  const std::vector<Device> devices = RunLoop(launcher.Probe(kProbeTimeout, signals.token()));
  for (const Device& device : devices) {
    if (!device.usable()) Complain(Error({DescribeDevice(device)}));
  }

  // Every step is planned, and so checked, before any is run.
  std::vector<Task> tasks;
  std::vector<Step> steps;
  GpuVisibility visibility(devices, devices, [&](const TextMap& variables) {
    return RunLoop(launcher.ListVisibleGpus(variables, signals.token()));
  });
  for (const Assignment& assignment : ChooseWork(flags, job, devices)) {
    std::ranges::move(Steps(assignment.job, {assignment.device, devices, flags.Has("dry_run")}),
                      std::back_inserter(steps));
    tasks.push_back(
        {assignment, TimeoutFor(assignment.job, flags, timeout), visibility.For(assignment)});
  }
  const bool prints = !job || job->spec->prints_results();
  if (job && prints)
    ShowSettings(tasks.front().assignment, flags, devices,
                 lists_settings && !json && !style.csv && !style.hide_settings);
  if (flags.Has("dry_run")) {
    if (prints) Print(RenderDryRun(steps));
    return ExitStatus::kFine;
  }
  const auto summary = flags.Text("summary");
  if (summary) WriteFile(*summary, "");
  WarnOfBusyGpus(launcher, tasks, devices, signals.token());

  std::vector<Measurement> results;
  const Launcher::Progress progress{.on_listening = [](int port) {
    fmt::print(stderr, "Waiting for the other end on port {}\n", port);
  }};
  const bool accepted = RunLoop(launcher.Run(
      tasks, devices,
      [&](std::size_t /*task*/, const Measurement& result) {
        results.push_back(result);
        if (json && prints) Print(ToJson(result).Dump() + "\n");
      },
      signals.token(), &progress));
  if (accepted && flags.Has(kListenKey)) return StatusOfListener(results);
  if (!prints) return StatusOfOtherRank(results, signals.token());
  if (std::ranges::any_of(steps, &Step::has_unplanned_results)) steps = {{.results = results}};
  if (!json) Print(RenderRun(devices, steps, results, style));
  if (!json) WarnOfDirtyCheckout(results);
  if (summary) WriteFile(*summary, job->spec->Summary(results));
  if (!accepted) return ExitStatus::kBadInput;
  return MoreUrgent(StatusOf(results),
                    signals.token().stop_requested() ? ExitStatus::kNoVerdict : ExitStatus::kFine);
}

Command SubcommandFor(const JobKind& kind) {
  Command command{.name = kind.name, .summary = kind.summary, .options = OptionsFor(kind)};
  for (const std::string& example : kind.examples)
    command.examples.push_back(fmt::format("benchwatch run {} {}", kind.name, example));
  command.run = [kind](const Settings& flags) {
    const Settings settings = WithEnvironment(flags, kind);
    const Job job = ReadJob({kind}, "", kind.name, settings);
    CheckDeviceNames(job, settings, "device");
    CheckPartnerIsNamed(job, settings);
    // A setting that comes from the environment is easy to overlook.
    const auto has_variable = [](const JobKey& key) { return !key.variables.empty(); };
    return Run(settings, job, std::ranges::any_of(kind.keys, has_variable));
  };
  return command;
}

}  // namespace

Command RunCommand(const JobKinds& kinds) {
  Command command{
      .name = "run",
      .summary = "Measure this machine once, with no daemon: the standard suite, or one job",
      .examples = {"benchwatch run", "benchwatch run gemm 4096 --device 0",
                   "benchwatch run --json > today.jsonl"},
      .options = {{"--device", "LIST",
                   "cpu, gpu, or GPUs by number or id (every GPU, or else the CPU)"},
                  {"--timeout", "TIME", "The longest that one test may take (2m)"},
                  {"--dry-run", "", "List what would be measured, and stop"},
                  {"--json", "", "Print result lines"}},
      .run = [](const Settings& flags) {
        return Run(flags, std::nullopt, /*lists_settings=*/false);
      }};
  for (const JobKind& kind : kinds) command.subcommands.push_back(SubcommandFor(kind));
  return command;
}

}  // namespace benchwatch::client
