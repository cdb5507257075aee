#include "jobs/transfer/nic_presets.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "jobs/common/nics.h"
#include "jobs/transfer/nic_ends.h"
#include "jobs/transfer/presets.h"

namespace benchwatch::jobs::transfer {
namespace {

constexpr std::size_t kMostNicPairs = 1U << 18U;

// One end of a transfer: a NIC, and the GPU whose memory it moves, if there is one.
struct NicPlace {
  int nic;
  std::optional<int> gpu;

  auto operator<=>(const NicPlace&) const = default;
};

using RankPairs = std::vector<std::pair<int, int>>;

// Every ordered pair of ranks once. No rank is in two pairs of a round.
std::vector<RankPairs> RoundsOfRanks(int ranks, bool parallel) {
  std::vector<RankPairs> rounds;
  for (int sum = 0; sum < ranks; ++sum) {
    RankPairs there;
    RankPairs back;
    for (int from = 0; from < ranks; ++from) {
      const int to = (sum - from + ranks) % ranks;
      if (parallel) {
        (from <= to ? there : back).emplace_back(from, to);
      } else {
        rounds.push_back({{from, to}});
      }
    }
    if (!there.empty()) rounds.push_back(there);
    if (!back.empty()) rounds.push_back(back);
  }
  return rounds;
}

class NicPresets {
 public:
  NicPresets(const TransferSpec& spec, const Machine& machine)
      : spec_(spec), settings_(spec.settings.nic), machine_(machine) {
    machine_.ranks = machine.ranks > 0 ? machine.ranks : 2;
    machine_.nics.resize(CountToKeep(machine.nics.size(), settings_.nic_count, "NICs", spec.place));
    if (!settings_.source.on_host || !settings_.destination.on_host) {
      gpus_ = ContextOf(machine.devices).gpus;
      gpus_.resize(CountToKeep(gpus_.size(), spec.settings.preset.gpu_count, "GPUs", spec.place));
    }
    nics_ = NicsNearestTo({MemoryKind::kPinned, 0}, machine_);
    std::ranges::sort(nics_);
    if (nics_.empty())
      throw InputError(spec.place, {"no NIC of this machine is up", "check their links"});
  }

  // Within a test, each NIC of a rank sends to one NIC, and receives from one.
  [[nodiscard]] std::vector<TransferTest> PeerToPeer() const {
    const std::size_t ends = nics_.size() * machine_.ranks;
    if (ends * ends > kMostNicPairs) {
      throw InputError(spec_.place,
                       {fmt::format("nicp2p would measure {} pairs of NICs", ends * ends),
                        "use fewer ranks or a lower nic_count, or run nicrings"});
    }
    std::vector<NicPlace> places;
    places.reserve(nics_.size());
    for (const int nic : nics_) places.push_back({nic, NearestGpu(nic)});
    const std::size_t at_once = settings_.parallel_nics.value_or(static_cast<int>(places.size()));
    std::vector<TransferTest> tests;
    for (const RankPairs& round : RoundsOfRanks(machine_.ranks, settings_.parallel_ranks)) {
      for (std::size_t shift = 0; shift < places.size(); ++shift) {
        for (std::size_t i = 0; i < places.size(); ++i) {
          if (i % at_once == 0) tests.push_back({.ranks = machine_.ranks});
          AddPairs(round, places[i], places[(i + shift) % places.size()], tests.back());
        }
      }
    }
    return tests;
  }

  // Every NIC and every GPU is in a ring, with the nearest of the other kind.
  [[nodiscard]] std::vector<TransferTest> Rings() const {
    std::set<NicPlace> rings;
    for (const int nic : nics_) rings.insert({nic, NearestGpu(nic)});
    for (const int gpu : gpus_)
      rings.insert({NicsNearestTo({MemoryKind::kDevice, gpu}, machine_).front(), gpu});
    TransferTest test{.ranks = machine_.ranks};
    for (const NicPlace& ring : rings) {
      const std::string name =
          fmt::format("NIC {}{}", ring.nic, ring.gpu ? fmt::format(" GPU {}", *ring.gpu) : "");
      for (int rank = 0; rank < machine_.ranks; ++rank) {
        test.transfers.push_back(Link(rank, ring, (rank + 1) % machine_.ranks, ring));
        test.cells.push_back(
            {"Each rank to the next, all at once", fmt::format("Rank {}", rank), name});
      }
    }
    return {test};
  }

 private:
  void AddPairs(const RankPairs& round, const NicPlace& from, const NicPlace& to,
                TransferTest& test) const {
    for (const auto& [sender, receiver] : round) {
      test.transfers.push_back(Link(sender, from, receiver, to));
      test.cells.push_back({"One way", fmt::format("R{} NIC {}", sender, from.nic),
                            fmt::format("R{} NIC {}", receiver, to.nic)});
    }
  }

  // GPUs that are equally near take turns, as NICs do.
  [[nodiscard]] std::optional<int> NearestGpu(int nic) const {
    std::vector<int> nearest;
    int best = -1;
    for (const int gpu : gpus_) {
      const int closeness = Closeness(machine_.nics[nic], *FindGpu(machine_.devices, gpu));
      if (closeness > best) nearest.clear();
      best = std::max(best, closeness);
      if (closeness == best) nearest.push_back(gpu);
    }
    if (nearest.empty()) return std::nullopt;
    return nearest[nic % nearest.size()];
  }

  [[nodiscard]] Buffer BufferFor(int rank, const NicPlace& place, const PresetEnd& end) const {
    const PresetSettings& preset = spec_.settings.preset;
    if (end.on_host || !place.gpu) {
      return {end.on_host && end.memory_type ? static_cast<MemoryKind>("CBDKH"[*end.memory_type])
                                             : preset.cpu_memory,
              NumaNodeOfNic(machine_.nics[place.nic]).value_or(0), rank};
    }
    if (end.memory_type)
      return {static_cast<MemoryKind>("GFUM"[*end.memory_type]), *place.gpu, rank};
    // TransferBench's nicp2p takes uncached memory, which only some GPUs have.
    const std::string& kinds = FindGpu(machine_.devices, *place.gpu)->memory_kinds;
    const bool is_uncached = spec_.name == "nicp2p" && kinds.find('U') != std::string::npos;
    return {preset.gpu_memory.value_or(is_uncached ? MemoryKind::kUncached : MemoryKind::kDevice),
            *place.gpu, rank};
  }

  [[nodiscard]] Transfer Link(int sender, const NicPlace& from, int receiver,
                              const NicPlace& to) const {
    // Within one rank the source always executes.
    const bool reads = spec_.settings.preset.remote_read && sender != receiver;
    return {.sources = {BufferFor(sender, from, settings_.source)},
            .executor = Executor::kNic,
            .executor_index = reads ? to.nic : from.nic,
            .destinations = {BufferFor(receiver, to, settings_.destination)},
            .sub_executors = std::max(settings_.queue_pairs.value_or(1), 1),
            .executor_rank = reads ? receiver : sender,
            .other_index = reads ? from.nic : to.nic};
  }

  const TransferSpec& spec_;
  const NicSettings& settings_;
  Machine machine_;
  std::vector<int> gpus_;
  std::vector<int> nics_;  // Those that are up.
};

}  // namespace

bool IsNicPreset(const std::string& name) { return name == "nicp2p" || name == "nicrings"; }

std::vector<TransferTest> NicPresetTests(const TransferSpec& spec, const Machine& machine) {
  const NicPresets presets(spec, machine);
  return spec.name == "nicp2p" ? presets.PeerToPeer() : presets.Rings();
}

}  // namespace benchwatch::jobs::transfer
