#include "jobs/transfer/kind.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <limits>
#include <set>
#include <utility>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/os/files.h"
#include "jobs/common/ranks.h"
#include "jobs/transfer/nic_ends.h"
#include "jobs/transfer/nic_presets.h"
#include "jobs/transfer/presets.h"
#include "jobs/transfer/validation.h"

namespace benchwatch::jobs::transfer {
namespace {

bool HasManagedBuffer(const Transfer& transfer) {
  return std::ranges::count(transfer.sources, MemoryKind::kManaged, &Buffer::kind) +
             std::ranges::count(transfer.destinations, MemoryKind::kManaged, &Buffer::kind) >
         0;
}

// `name` is the file, or empty for text that was given in place.
std::vector<TransferSpec::Line> ReadLines(const std::string& text, const std::string& name,
                                          const TransferSpec& spec) {
  std::vector<TransferSpec::Line> lines;
  std::vector<std::string> remarks;
  std::size_t number = 0;
  for (const std::string_view whole : Lines(text)) {
    ++number;
    const std::string_view line = Trim(whole);
    if (line.starts_with("##")) remarks.emplace_back(Trim(line.substr(2)));
    if (line.empty() || line.starts_with('#')) continue;
    const std::string place = name.empty() ? spec.place : fmt::format("{}:{}", name, number);
    // Any one device will do for finding mistakes in the line itself.
    const LineContext any{.nodes = {0},
                          .gpus = {0},
                          .meaning_of_u = spec.settings.meaning_of_u,
                          .ranks = 2,
                          .repeats_for_ranks = false};
    const std::vector<Transfer> transfers = ParseTransferLine(line, any, place);
    CheckTransfers(transfers, place);
    lines.push_back({std::string(line), place, std::exchange(remarks, {}),
                     HighestRank(std::ranges::max(transfers, {}, HighestRank)) + 1,
                     std::ranges::any_of(transfers, IsNic, &Transfer::executor),
                     std::ranges::any_of(transfers, HasManagedBuffer)});
  }
  if (lines.empty()) {
    throw InputError(name.empty() ? spec.place : name,
                     {"holds no transfers", "add a line such as: 1 1 (C0->D0->G0)"});
  }
  return lines;
}

bool LooksLikeLines(std::string_view text) {
  return Trim(text).find_first_of("-#0123456789") == 0 &&
         text.find_first_of(" \t") != std::string_view::npos;
}

// Such text is never taken for the name of a file, whatever its comments hold.
bool IsSeveralLines(std::string_view text) {
  return LooksLikeLines(text) && text.find('\n') != std::string_view::npos;
}

bool NamesFile(const std::string& text) {
  std::error_code ignored;
  return text == "-" || (!IsSeveralLines(text) && std::filesystem::exists(text, ignored));
}

std::vector<std::uint64_t> Sizes(const TransferSettings& settings) {
  if (settings.bytes != 0) return {settings.bytes};
  std::vector<std::uint64_t> sizes;
  for (std::uint64_t power = 1U << 10U; power <= 1U << 29U; power *= 2) {
    for (int i = 0; i < settings.sizes_per_doubling; ++i) {
      sizes.push_back((power + power * i / settings.sizes_per_doubling) / 4 * 4);
    }
  }
  return sizes;
}

std::vector<TransferTest> TestsOfLines(const TransferSpec& spec, const Machine& machine) {
  LineContext context = ContextOf(machine.devices);
  context.meaning_of_u = spec.settings.meaning_of_u;
  context.nics = static_cast<int>(machine.nics.size());
  context.slots = CountSlots(machine);
  std::vector<TransferTest> tests;
  tests.reserve(spec.lines.size());
  for (const TransferSpec::Line& line : spec.lines) {
    context.ranks = machine.ranks > 0 ? machine.ranks : line.ranks;
    tests.push_back({.transfers = ParseTransferLine(line.text, context, line.place),
                     .place = line.place,
                     .remarks = line.remarks,
                     .ranks = context.ranks});
  }
  return tests;
}

std::vector<TransferTest> UnsizedTests(const TransferSpec& spec, const Device& device,
                                       const Machine& machine) {
  if (spec.name.empty()) return TestsOfLines(spec, machine);
  if (IsNicPreset(spec.name)) return NicPresetTests(spec, machine);
  return NamedTests(spec, {device, machine.devices});
}

KernelSettings KernelFor(const TransferSpec& spec, const TransferTest& test) {
  KernelSettings kernel = spec.settings.kernel;
  if (spec.settings.unroll_given) return kernel;
  if (spec.name == "a2a") kernel.unroll = 2;
  if (std::ranges::count(test.transfers, kAutomaticCount, &Transfer::sub_executors) > 0)
    kernel.unroll = kAutomaticUnroll;
  return kernel;
}

// The GPUs that `transfer` uses on `rank` although no result names them. Special kinds of host
// memory come from a GPU's runtime, so the worker opens GPU 0 if a CPU thread or a NIC moves such
// memory. The results of a test on the network name no GPUs at all.
std::vector<int> UnnamedGpus(const Transfer& transfer, bool is_on_network, int rank) {
  const bool runs_on_gpu = transfer.executor != Executor::kCpu && !IsNic(transfer.executor);
  std::vector<int> gpus;
  if (is_on_network && runs_on_gpu && transfer.executor_rank == rank)
    gpus.push_back(transfer.executor_index);
  for (const Buffer& buffer : BuffersOf(transfer)) {
    if (buffer.rank != rank) continue;
    const bool needs_runtime = !IsIndexedByGpu(buffer.kind) &&
                               buffer.kind != MemoryKind::kPageable &&
                               buffer.kind != MemoryKind::kPinned;
    if (needs_runtime && !runs_on_gpu) gpus.push_back(0);
    if (is_on_network && IsIndexedByGpu(buffer.kind)) gpus.push_back(buffer.index);
  }
  return gpus;
}

void CheckTransferForFleet(const Settings& settings) {
  RefuseRankKeys(settings);
  const std::string what = settings.Text("transfer").value_or("");
  const bool looks_like_path =
      !IsSeveralLines(what) &&
      what.find_first_of(LooksLikeLines(what) ? "/" : "/.") != std::string::npos;
  if (std::ranges::count(TransferNames(), what) == 0 && (looks_like_path || NamesFile(what))) {
    throw settings.Mistake(
        "transfer", {fmt::format("\"{}\" is a path, so it cannot come from the daemon", what),
                     "write the file's lines here, between triple quotes"});
  }
  std::string snapshot;
  if (settings.Has("transfer") && TransferSpec(settings, snapshot).uses_network()) {
    throw settings.Mistake("transfer", NotForFleet("this transfer uses the network"));
  }
}

}  // namespace

JobKind Kind() {
  return {.name = "transfer",
          .summary = "Measure verified copies, fills and reads",
          .examples = {"host-to-device --size 256M", "'2 1 (C0->D0->G0) (G0->D0->C0)'",
                       "links.cfg --dry-run", "p2p", "nicrings"},
          .keys = TransferKeys(),
          .output_keys = {{"show_iterations",
                           "0|1",
                           "Print every iteration (0)",
                           {"SHOW_ITERATIONS", "SHOW_DETAILS"}},
                          {"show_borders", "0|1", "Draw lines in tables (0)", {"SHOW_BORDERS"}},
                          {"output_to_csv", "0|1", "Print CSV (0)", {"OUTPUT_TO_CSV"}},
                          {"hide_env", "0|1", "Do not list the settings (0)", {"HIDE_ENV"}}},
          .read = ReadSpec<TransferSpec>,
          .check_for_fleet = CheckTransferForFleet};
}

TransferSpec::TransferSpec(const Settings& given, std::string& snapshot)
    : place(given.PlaceOf("transfer")) {
  const std::string what = given.RequiredText("transfer", "host-to-device");
  settings = ReadTransferSettings(given);
  if (std::ranges::count(TransferNames(), what) > 0) {
    name = what;
  } else if (!snapshot.empty() || NamesFile(what)) {
    if (snapshot.empty()) snapshot = Printable(ReadTextFile(what), /*kept=*/"\r\n\t");
    lines = ReadLines(snapshot, what, *this);
  } else if (LooksLikeLines(what)) {
    lines = ReadLines(what, "", *this);
  } else if (std::ranges::count(
                 Split("a2asweep schmoo one2all sweep rsweep healthcheck a2a_n", " "), what) > 0) {
    throw InputError(place, OnlyInTransferBench("the preset " + what));
  } else {
    throw InputError(place, {fmt::format("\"{}\" is not a transfer line, a file or a preset", what),
                             Suggest(what, TransferNames())});
  }
  // For a file, only flags describe another machine. TransferBench's variables are for its presets.
  if (name.empty() && given.PlaceOf("gpu_count") == "NUM_GPU_DEVICES")
    settings.preset.gpu_count.reset();
  if ((name.empty() || IsNicPreset(name)) && given.PlaceOf("node_count") == "NUM_CPU_DEVICES")
    settings.preset.node_count.reset();
  if (name == "a2a" && settings.nic.queue_pairs > 0)
    throw given.Mistake("num_queue_pairs", OnlyInTransferBench("a ring of NICs beside a2a"));
  if (!uses_network()) return;
  ranks.count = given.Integer("ranks", 1, std::numeric_limits<int>::max()).value_or(1);
  try {
    ranks = ReadRanks(given);
  } catch (const InputError& error) {
    ranks_error = error;
  }
}

bool TransferSpec::uses_network() const {
  return IsNicPreset(name) || std::ranges::any_of(lines, [](const Line& line) {
           return line.has_nic || line.ranks > 1;
         });
}

bool TransferTest::is_on_network() const {
  return ranks > 1 || std::ranges::any_of(transfers, IsNic, &Transfer::executor);
}

Claims TransferSpec::claims() const {
  const bool managed = settings.preset.gpu_memory == MemoryKind::kManaged ||
                       settings.nic.source.memory_type || settings.nic.destination.memory_type ||
                       std::ranges::any_of(lines, &Line::has_managed_memory);
  if (uses_network())
    return {
        .devices = DeviceUse::kNamesItsOwn, .worker = WorkerUse::kOwn, .managed_memory = managed};
  // After other copies in the same process, a copy by a kernel runs at one of two speeds 0.7%
  // apart.
  return {.devices = name.empty() ? DeviceUse::kNamesItsOwn : DeviceUseOfName(name),
          .worker = name == "on-device-kernel" ? WorkerUse::kFresh : WorkerUse::kShared,
          .managed_memory = managed};
}

Machine MachineOf(const TransferSpec& spec, const Site& site) {
  if (!spec.uses_network()) return {site.devices};
  return {site.devices, NicsForTransfers(spec.settings.nic), spec.ranks.count, spec.ranks.rank};
}

std::vector<TransferTest> ExpandTests(const TransferSpec& spec, const Device& device,
                                      const Machine& machine) {
  std::vector<TransferTest> tests;
  for (TransferTest& unsized : UnsizedTests(spec, device, machine)) {
    if (unsized.place.empty()) unsized.place = spec.place;
    unsized.kernel = KernelFor(spec, unsized);
    for (const std::uint64_t size : Sizes(spec.settings)) {
      TransferTest& test = tests.emplace_back(unsized);
      for (Transfer& transfer : test.transfers) {
        if (transfer.bytes == 0) transfer.bytes = size;
        if (transfer.executor == Executor::kEngine) transfer.sub_executors = 1;
      }
      for (Cell& cell : test.cells) cell.matrix += ", " + FormatSize(size);
      unsized.remarks.clear();
      if (std::ranges::count(unsized.transfers, 0U, &Transfer::bytes) == 0) break;
    }
  }
  return tests;
}

std::vector<TransferTest> PlanTests(const TransferSpec& spec, const Site& site) {
  if (spec.ranks_error) throw InputError(*spec.ranks_error);
  const Machine machine = MachineOf(spec, site);
  std::vector<TransferTest> tests = ExpandTests(spec, site.device, machine);
  for (const TransferTest& test : tests) CheckTest(test, spec.settings, machine);
  if (tests.empty()) {
    throw InputError(spec.place, {spec.name + " finds no link to measure here",
                                  "run it where GPUs have peer access"});
  }
  return tests;
}

std::vector<std::string> TransferSpec::OtherGpus(const Site& site) const {
  std::set<std::string> ids;
  for (const TransferTest& test : PlanTests(*this, site)) {
    const bool is_on_network = test.is_on_network();
    for (const Transfer& transfer : test.transfers) {
      for (const int index : UnnamedGpus(transfer, is_on_network, ranks.rank))
        ids.insert(FindGpu(site.devices, index)->id);
    }
  }
  return {ids.begin(), ids.end()};
}

bool TransferSpec::Uses(const std::string& key, const Site& site) const {
  if (site.dry_run && key.ends_with("_count")) return true;
  if (key == "gpu_memory" && IsNicPreset(name) && settings.nic.source.on_host &&
      settings.nic.destination.on_host) {
    return false;
  }
  std::vector<Executor> executors;
  for (const TransferTest& test : PlanTests(*this, site)) {
    for (const Transfer& transfer : test.transfers) executors.push_back(transfer.executor);
  }
  return SettingApplies(key, name, executors);
}

}  // namespace benchwatch::jobs::transfer
