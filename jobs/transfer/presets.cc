#include "jobs/transfer/presets.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/base/collect.h"
#include "jobs/transfer/validation.h"

namespace benchwatch::jobs::transfer {
namespace {

struct NamedPath {
  std::string_view name;
  std::string_view line;  // {0} is the GPU.
};
constexpr std::array<NamedPath, 5> kPaths{{{"host-to-host", "1 1 (C0->C0->C0)"},
                                           {"host-to-device", "1 1 (P{0}->D{0}->G{0})"},
                                           {"device-to-host", "1 1 (G{0}->D{0}->P{0})"},
                                           {"on-device", "1 1 (G{0}->D{0}->G{0})"},
                                           {"on-device-kernel", "1 auto (G{0}->G{0}->G{0})"}}};

Transfer PathOn(const NamedPath& path, int gpu) {
  return ParseTransferLine(fmt::format(fmt::runtime(path.line), gpu), {}, "").front();
}

Transfer PeerLink(int from, int to) {
  return {{{MemoryKind::kDevice, from}}, Executor::kEngine, from, {{MemoryKind::kDevice, to}}};
}

std::string NameOf(const Buffer& end) {
  return fmt::format("{} {}", IsOnGpu(end.kind) ? "GPU" : "CPU", end.index);
}

class Presets {
 public:
  Presets(const TransferSpec& spec, const Site& site)
      : spec_(spec),
        preset_(spec.settings.preset),
        devices_(site.devices),
        context_(ContextOf(site.devices)) {
    context_.gpus.resize(CountToKeep(context_.gpus.size(), preset_.gpu_count, "GPUs", spec.place));
    context_.nodes.resize(
        CountToKeep(context_.nodes.size(), preset_.node_count, "NUMA nodes", spec.place));
  }

  [[nodiscard]] std::vector<TransferTest> PeerToPeer() const {
    std::vector<TransferTest> one_way;
    std::vector<TransferTest> both_ways;
    const std::vector<Buffer> ends = Ends();
    for (std::size_t i = 0; i < ends.size(); ++i) {
      for (std::size_t j = 0; j < ends.size(); ++j) {
        const auto there = Link(ends[i], ends[j]);
        const auto back = Link(ends[j], ends[i]);
        const std::string from = NameOf(ends[i]);
        const std::string to = NameOf(ends[j]);
        if (there && preset_.one_way)
          one_way.push_back({.transfers = {*there}, .cells = {{"One way", from, to}}});
        if (there && back && i < j && preset_.both_ways) {
          const std::string matrix = "Both ways at once";
          both_ways.push_back(
              {.transfers = {*there, *back}, .cells = {{matrix, from, to}, {matrix, to, from}}});
        }
      }
    }
    one_way.insert(one_way.end(), both_ways.begin(), both_ways.end());
    return one_way;
  }

  [[nodiscard]] std::vector<TransferTest> AllToAll() const {
    TransferTest test;
    for (const int from : context_.gpus) {
      const Device& gpu = *FindGpu(devices_, from);
      const bool has_uncached =
          gpu.memory_kinds.find(static_cast<char>(MemoryKind::kUncached)) != std::string::npos;
      const MemoryKind kind =
          preset_.gpu_memory.value_or(has_uncached ? MemoryKind::kUncached : MemoryKind::kDevice);
      for (const int to : context_.gpus) {
        const bool is_peer = std::ranges::count(gpu.peers, to) > 0;
        if (from == to ? !preset_.include_local : preset_.peers_only && !is_peer) continue;
        test.transfers.push_back(
            {.sources = std::vector<Buffer>(preset_.sources, {kind, from}),
             .executor = preset_.use_dma ? Executor::kEngine : Executor::kKernel,
             .executor_index = preset_.remote_read ? to : from,
             .destinations = std::vector<Buffer>(preset_.destinations, {kind, to}),
             .sub_executors = preset_.gpu_sub_executors.value_or(8)});
        test.cells.push_back({"All at once", NameOf({kind, from}), NameOf({kind, to})});
      }
    }
    if (test.transfers.empty()) {
      throw InputError(spec_.place, {"a2a needs two GPUs with peer access",
                                     "set a2a_local to 1 to measure each GPU by itself"});
    }
    return {test};
  }

  [[nodiscard]] std::vector<TransferTest> Scaling() const {
    const Buffer source{preset_.gpu_memory.value_or(MemoryKind::kDevice), preset_.local_gpu};
    const bool source_exists = FindGpu(devices_, source.index) != nullptr;
    std::vector<TransferTest> tests;
    for (int count = preset_.sweep_min; count <= preset_.sweep_max; ++count) {
      for (const Buffer& end : Ends()) {
        const Transfer transfer{{source}, Executor::kKernel, source.index, {end}, count};
        if (source_exists && FindReachFault(transfer, devices_)) continue;
        tests.push_back({.transfers = {transfer},
                         .cells = {{"From " + NameOf(source),
                                    fmt::format("{} sub-executors", count), NameOf(end)}}});
      }
    }
    return tests;
  }

 private:
  [[nodiscard]] std::vector<Buffer> Ends() const {
    std::vector<Buffer> ends;
    ends.reserve(context_.nodes.size() + context_.gpus.size());
    for (const int node : context_.nodes) ends.push_back({preset_.cpu_memory, node});
    for (const int gpu : context_.gpus)
      ends.push_back({preset_.gpu_memory.value_or(MemoryKind::kDevice), gpu});
    return ends;
  }

  // A copy that the preferred end executes, or else the other end. Nothing if neither can.
  [[nodiscard]] std::optional<Transfer> Link(const Buffer& from, const Buffer& to) const {
    for (const Buffer& end : preset_.remote_read ? std::array{to, from} : std::array{from, to}) {
      Transfer transfer{{from}, Executor::kCpu, end.index, {to}, preset_.cpu_sub_executors};
      if (IsOnGpu(end.kind)) {
        transfer.executor = preset_.use_dma ? Executor::kEngine : Executor::kKernel;
        transfer.sub_executors =
            preset_.gpu_sub_executors.value_or(FindGpu(devices_, end.index)->compute_units);
      }
      if (!FindReachFault(transfer, devices_)) return transfer;
    }
    return std::nullopt;
  }

  const TransferSpec& spec_;
  const PresetSettings& preset_;
  const std::vector<Device>& devices_;
  LineContext context_;
};

}  // namespace

std::size_t CountToKeep(std::size_t present, std::optional<int> asked, std::string_view what,
                        const std::string& place) {
  const std::size_t count = asked ? static_cast<std::size_t>(*asked) : present;
  if (count <= present) return count;
  throw InputError(
      place, {fmt::format("{} {} are asked for, and this machine has {}", count, what, present),
              "ask for fewer"});
}

std::vector<std::string> TransferNames() {
  std::vector<std::string> names{"p2p", "a2a", "scaling", "nicp2p", "nicrings", "peer-links"};
  for (const NamedPath& path : kPaths) names.emplace_back(path.name);
  return names;
}

DeviceUse DeviceUseOfName(const std::string& name) {
  if (name == "p2p" || name == "a2a" || name == "scaling") return DeviceUse::kNamesItsOwn;
  return name == "host-to-host" ? DeviceUse::kCpu : DeviceUse::kGpus;
}

std::vector<TransferTest> NamedTests(const TransferSpec& spec, const Site& site) {
  if (spec.name == "p2p") return Presets(spec, site).PeerToPeer();
  if (spec.name == "a2a") return Presets(spec, site).AllToAll();
  if (spec.name == "scaling") return Presets(spec, site).Scaling();
  if (const auto* path = std::ranges::find(kPaths, spec.name, &NamedPath::name);
      path != kPaths.end()) {
    return {{.transfers = {PathOn(*path, site.device.index)}}};
  }
  return Collect(site.device.peers, [&site](int peer) {
    return TransferTest{.transfers = {PeerLink(site.device.index, peer)}};
  });
}

std::optional<std::string> NameOfPath(const Transfer& transfer) {
  Transfer plain = transfer;
  plain.bytes = 0;
  if (plain == PeerLink(0, 1)) return "peer-link";
  for (const NamedPath& path : kPaths) {
    if (plain == PathOn(path, 0)) return std::string(path.name);
  }
  return std::nullopt;
}

LineContext ContextOf(const std::vector<Device>& devices) {
  LineContext context;
  for (const Device& device : devices) {
    if (!device.is_gpu()) context.nodes = device.numa_nodes;
    if (device.is_gpu() && device.usable()) context.gpus.push_back(device.index);
  }
  if (context.nodes.empty()) context.nodes = {0};
  return context;
}

}  // namespace benchwatch::jobs::transfer
