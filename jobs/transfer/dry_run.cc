#include "jobs/transfer/dry_run.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "jobs/common/nics.h"
#include "jobs/transfer/presets.h"
#include "jobs/transfer/validation.h"

namespace benchwatch::jobs::transfer {
namespace {

// What is assumed of a machine where this one has no GPU, or no RDMA NIC.
constexpr int kAssumedCount = 8;

std::vector<Device> AssumedGpus(int count) {
  constexpr int kComputeUnits = 128;
  std::vector<Device> gpus;
  for (int index = 0; index < count; ++index) {
    gpus.push_back({.id = fmt::format("GPU-{}", index),
                    .index = index,
                    .compute_units = kComputeUnits,
                    .peers = NumbersBelow(count)});
    std::erase(gpus.back().peers, index);
  }
  return gpus;
}

// This machine, with the counts that the settings give, and with whatever it lacks altogether.
Machine AssumedMachine(const TransferSpec& spec, const Site& site) {
  const TransferSettings& settings = spec.settings;
  const LineContext here = ContextOf(site.devices);
  Machine machine = MachineOf(spec, site);
  if (spec.ranks.count == 1) machine.ranks = 0;

  const auto node_count = settings.preset.node_count;
  machine.devices = {{.id = std::string(kCpuDevice),
                      .numa_nodes = node_count ? NumbersBelow(*node_count) : here.nodes}};
  if (settings.preset.gpu_count || here.gpus.empty()) {
    std::ranges::move(AssumedGpus(settings.preset.gpu_count.value_or(kAssumedCount)),
                      std::back_inserter(machine.devices));
  } else {
    std::ranges::copy_if(site.devices, std::back_inserter(machine.devices), &Device::is_gpu);
  }

  if (settings.nic.nic_count ||
      (settings.nic.named_nics.empty() && std::ranges::none_of(RdmaNics(), IsActiveRdmaNic))) {
    machine.nics.clear();
    for (const int number : NumbersBelow(settings.nic.nic_count.value_or(kAssumedCount)))
      machine.nics.push_back(fmt::format("NIC {}", number));
  }
  return machine;
}

std::string DescribeAssumed(const TransferSpec& spec, const Machine& machine) {
  const LineContext context = ContextOf(machine.devices);
  const std::string devices =
      fmt::format("Expanded for {}, {}", Count(std::ssize(context.gpus), "GPU"),
                  Count(std::ssize(context.nodes), "NUMA node"));
  if (!spec.uses_network()) return devices + "; --gpu-count and --node-count change that.";
  return fmt::format("{}, {}; --gpu-count, --node-count, --nic-count and --ranks change that.",
                     devices, Count(std::ssize(machine.nics), "NIC"));
}

std::optional<std::string> WhyNotHere(const TransferSpec& spec, const Site& site) {
  try {
    PlanTests(spec, site);
    return std::nullopt;
  } catch (const InputError& error) {
    return error.problem().cause;
  }
}

bool NeedsGpu(const TransferTest& test) {
  const auto is_of_gpu = [](const Buffer& buffer) {
    return buffer.kind != MemoryKind::kPinned && buffer.kind != MemoryKind::kPageable;
  };
  return std::ranges::any_of(test.transfers, [&is_of_gpu](const Transfer& transfer) {
    return transfer.executor != Executor::kCpu ||
           std::ranges::any_of(BuffersOf(transfer), is_of_gpu);
  });
}

// Refuses a test as a run would, and says how to list it all the same.
void CheckFitsHere(const TransferTest& test, const TransferSpec& spec, const Site& site) {
  try {
    CheckTest(test, spec.settings, MachineOf(spec, site));
  } catch (const InputError& error) {
    throw InputError(test.place, {error.problem().cause,
                                  error.problem().remedy +
                                      "; --gpu-count and --node-count describe another machine"});
  }
}

}  // namespace

std::optional<std::vector<Step>> StepsForAnotherMachine(const TransferSpec& spec,
                                                        const Site& site) {
  if (spec.claims().devices != DeviceUse::kNamesItsOwn) return std::nullopt;
  const TransferSettings& settings = spec.settings;
  const bool is_described =
      settings.nic.nic_count || settings.preset.gpu_count || settings.preset.node_count;
  const std::optional<std::string> obstacle = WhyNotHere(spec, site);
  // For p2p and its like, the counts select among this machine's devices.
  if (!obstacle && !(is_described && (spec.name.empty() || spec.uses_network())))
    return std::nullopt;

  const Machine machine = AssumedMachine(spec, site);
  const std::vector<TransferTest> tests = ExpandTests(spec, site.device, machine);
  // Scripts check their files with a dry run, so a job that may be meant for this machine must fit.
  const bool is_for_another =
      is_described || spec.uses_network() ||
      (ContextOf(site.devices).gpus.empty() && std::ranges::any_of(tests, NeedsGpu));
  std::vector<Step> steps;
  for (const TransferTest& test : tests) {
    CheckTestForAnotherMachine(test, settings);
    if (!is_for_another) CheckFitsHere(test, spec, site);
    Step& step = steps.emplace_back(Step{.remarks = test.remarks});
    for (const Transfer& transfer : test.transfers)
      step.lines.push_back(Description(transfer, test.ranks > 1));
  }
  if (steps.empty()) return std::nullopt;
  std::vector<std::string>& remarks = steps.front().remarks;
  remarks.insert(remarks.begin(), DescribeAssumed(spec, machine));
  if (obstacle)
    remarks.insert(remarks.begin(), fmt::format("This cannot run here: {}.", *obstacle));
  return steps;
}

}  // namespace benchwatch::jobs::transfer
