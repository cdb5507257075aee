// Which series the results of a transfer job belong to.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/hardware/device_link.h"
#include "core/model/partner_result.h"
#include "jobs/common/nics.h"
#include "jobs/transfer/dry_run.h"
#include "jobs/transfer/nic_ends.h"
#include "jobs/transfer/presets.h"

namespace benchwatch::jobs::transfer {
namespace {

// Raise this whenever the work or its timing changes: results then start a new series.
constexpr const char* kMethod = "1";

// Numbers GPUs in the order in which they are met, so that a series outlasts a renumbering and has
// the same params on every card. Their ids go into its device.
class Renumbering {
 public:
  // A test on the network keeps its numbers, since other ranks' GPUs are not known here.
  Renumbering(const TransferTest& test, const std::vector<Device>& devices)
      : devices_(devices), keeps_numbers_(test.is_on_network()) {}

  Transfer Apply(Transfer transfer) {
    if (keeps_numbers_) return transfer;
    Apply(transfer.sources);
    Apply(transfer.destinations);
    if (transfer.executor != Executor::kCpu) Apply(transfer.executor_index);
    return transfer;
  }

  [[nodiscard]] std::string DeviceName() const {
    constexpr std::size_t kMostNamed = 16;
    if (ids_.empty()) return std::string(kCpuDevice);
    return ids_.size() <= kMostNamed ? DeviceLink{ids_}.ToString()
                                     : fmt::format("{} GPUs", ids_.size());
  }

 private:
  void Apply(std::vector<Buffer>& buffers) {
    for (Buffer& buffer : buffers) {
      if (IsIndexedByGpu(buffer.kind)) Apply(buffer.index);
    }
  }

  void Apply(int& index) {
    const std::string& id = FindGpu(devices_, index)->id;
    index = static_cast<int>(std::ranges::find(ids_, id) - ids_.begin());
    if (index == std::ssize(ids_)) ids_.push_back(id);
  }

  const std::vector<Device>& devices_;
  bool keeps_numbers_;
  std::vector<std::string> ids_;
};

// Identifies a set of simultaneous transfers. The hash, FNV-1a, must not change, or series would
// end.
std::string Fingerprint(const std::vector<Transfer>& transfers, Renumbering& renumbering) {
  std::uint32_t hash = 2166136261U;
  for (const Transfer& transfer : transfers) {
    for (const char c : Description(renumbering.Apply(transfer)))
      hash = (hash ^ static_cast<unsigned char>(c)) * 16777619U;
  }
  return fmt::format("{}#{:08x}", transfers.size(), hash);
}

Measurement PlannedResult(const std::string& path, std::uint64_t bytes,
                          const Renumbering& renumbering) {
  return {.key = {.benchmark = "transfer",
                  .params = {{"method", kMethod}, {"path", path}, {"size", FormatSize(bytes)}},
                  .metric = "bandwidth",
                  .device = renumbering.DeviceName()},
          .unit = "GB/s",
          .better = Better::kHigher};
}

Measurement PlannedResultFor(const Transfer& transfer, const TransferTest& test,
                             const TransferSettings& settings, const std::vector<Device>& devices) {
  Renumbering renumbering(test, devices);
  const Transfer local = renumbering.Apply(transfer);
  const auto name = test.is_on_network() ? std::nullopt : NameOfPath(local);
  Measurement result =
      PlannedResult(name.value_or(ToString(local, test.ranks > 1)), transfer.bytes, renumbering);
  if (!name && transfer.executor != Executor::kEngine) {
    result.key.params["sub_executors"] =
        transfer.sub_executors == kSearchedCount ? "best" : CountText(transfer.sub_executors);
  }
  AddTransferParams(settings, test.kernel, transfer, result.key.params);
  return result;
}

void AddTotal(const TransferTest& test, const TransferSettings& settings,
              const std::vector<Device>& devices, Step& step) {
  Renumbering renumbering(test, devices);
  const std::string together = Fingerprint(test.transfers, renumbering);
  std::uint64_t bytes = 0;
  for (const Transfer& transfer : test.transfers) bytes += transfer.bytes;
  Measurement total = PlannedResult("total", bytes, renumbering);
  for (const Transfer& transfer : test.transfers)
    AddTransferParams(settings, test.kernel, transfer, total.key.params);
  step.results.push_back(total);

  std::map<SeriesKey, int> seen;
  for (Measurement& result : step.results) {
    result.key.params["together"] = together;
    if (const int copy = ++seen[result.key]; copy > 1)
      result.key.params["copy"] = std::to_string(copy);
  }
}

std::string NoteOnTransfer(const Measurement& result, double /*median*/) {
  if (result.environment.contains(kTransport)) return DescribeRoute(result.environment);
  const auto best = result.telemetry.find("best_sub_executors");
  return best == result.telemetry.end() ? "" : fmt::format("best with {}", best->second);
}

// With several ranks, the worker names the devices once the ranks have met.
void NameNetworkDevices(const TransferTest& test, const Machine& machine, Step& step) {
  for (std::size_t i = 0; i < step.results.size(); ++i) {
    SeriesKey& key = step.results[i].key;
    if (test.ranks > 1) {
      key.device = Count(test.ranks, "rank");
    } else if (i < test.transfers.size()) {
      key.device = DeviceOfEnds(NameOfEnd(test.transfers[i], End::kSource, machine),
                                NameOfEnd(test.transfers[i], End::kDestination, machine));
    }
  }
}

}  // namespace

std::vector<Step> TransferSpec::Steps(const Site& site) const {
  if (site.dry_run) {
    if (auto steps = StepsForAnotherMachine(*this, site)) return *steps;
  }
  const Machine machine = MachineOf(*this, site);
  std::vector<Step> steps;
  for (const TransferTest& test : PlanTests(*this, site)) {
    Step step{.cells = test.cells, .remarks = test.remarks, .note = NoteOnTransfer};
    for (const Transfer& transfer : test.transfers) {
      step.results.push_back(PlannedResultFor(transfer, test, settings, site.devices));
      if (claims().devices == DeviceUse::kNamesItsOwn)
        step.lines.push_back(Description(transfer, test.ranks > 1));
    }
    if (test.transfers.size() > 1) AddTotal(test, settings, site.devices, step);
    if (test.is_on_network()) NameNetworkDevices(test, machine, step);
    steps.push_back(std::move(step));
  }
  return steps;
}

}  // namespace benchwatch::jobs::transfer
