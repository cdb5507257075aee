#include "jobs/transfer/settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "core/base/digest.h"
#include "core/base/text.h"
#include "core/os/cpus.h"
#include "jobs/common/ranks.h"

namespace benchwatch::jobs::transfer {
namespace {

constexpr int kMostSubExecutors = 1 << 20;

std::vector<JobKey> GeneralKeys() {
  return {
      {.name = "transfer",
       .value = "LINE|FILE|PRESET",
       .help =
           "A TransferBench line or file; p2p, a2a, scaling, nicp2p or nicrings; or host-to-host, "
           "host-to-device, device-to-host, on-device, on-device-kernel or peer-links",
       .is_argument = true},
      {"size", "SIZE", "Bytes in each transfer (64M); 0 sweeps from 1K to 512M"},
      {"sampling_factor", "N", "Sizes for each doubling of a sweep (1)", {"SAMPLING_FACTOR"}},
      {"u_memory", "KIND", "What the letter U means: uncached or pageable"},
      {"always_validate",
       "0|1",
       "Check every iteration (1), or only the last",
       {"ALWAYS_VALIDATE"}},
      {"validate_source", "0|1", "Check the sources after filling them (0)", {"VALIDATE_SOURCE"}},
      {"validate_direct",
       "0|1",
       "AMD: the host checks GPU memory in place (0)",
       {"VALIDATE_DIRECT"}},
      {"byte_offset", "SIZE", "Where data starts in each allocation (0)", {"BYTE_OFFSET"}},
      {"fill_pattern", "HEX", "Bytes to repeat in the sources (random floats)", {"FILL_PATTERN"}},
      {"fill_compress",
       "LIST",
       "Percentages of five classes of compressible data",
       {"FILL_COMPRESS"}},
      {"event_timing", "0|1", "Use the GPU's timers (1), or the host's clock", {"USE_HIP_EVENTS"}},
      {"block_bytes", "SIZE", "The unit in which work is split (256)", {"BLOCK_BYTES"}}};
}

std::vector<JobKey> KernelKeys() {
  return {
      {"min_sub_executors", "N", "Where the search for a count starts (1)", {"MIN_VAR_SUBEXEC"}},
      {"max_sub_executors", "N", "Where it ends (0: the compute units)", {"MAX_VAR_SUBEXEC"}},
      {"single_stream",
       "0|1",
       "One kernel for all of a GPU's transfers (1)",
       {"USE_SINGLE_STREAM"}},
      {"block_size", "N", "Threads in a block (256)", {"GFX_BLOCK_SIZE"}},
      {"block_order", "0-2", "Blocks in sequence (0), interleaved or random", {"GFX_BLOCK_ORDER"}},
      {"sub_executor_type", "0|1", "A sub-executor is a block (0) or a warp", {"GFX_SE_TYPE"}},
      {"single_team", "0|1", "Stride together (1), or take a slice each", {"GFX_SINGLE_TEAM"}},
      {"unroll", "1-8", "Words for each thread in each step (4)", {"GFX_UNROLL"}},
      {"word_size", "1|2|4", "Floats in one load or store (4)", {"GFX_WORD_SIZE"}},
      {"wave_order", "0-5", "Stride nesting: UWC (0), UCW, WUC, WCU, CUW, CWU", {"GFX_WAVE_ORDER"}},
      {"non_temporal",
       "0-3",
       "Non-temporal access: none (0), loads, stores, both",
       {"GFX_TEMPORAL"}},
      {"cu_mask", "LIST", "AMD: the compute units to use, such as 0-3,8", {"CU_MASK"}}};
}

struct PresetKey {
  JobKey key;
  std::string presets;  // The names of those that use it.
};

std::vector<PresetKey> PresetKeys() {
  return {
      {{"gpu_count", "N", "Presets: use only the first N GPUs", {"NUM_GPU_DEVICES"}},
       "p2p a2a scaling nicp2p nicrings"},
      {{"node_count", "N", "Presets: and the first N NUMA nodes", {"NUM_CPU_DEVICES"}},
       "p2p scaling"},
      {{"use_dma",
        "0|1",
        "p2p, a2a: copy engines instead of kernels (0)",
        {"USE_GPU_DMA", "USE_DMA_EXEC"}},
       "p2p a2a"},
      {{"remote_read",
        "0|1",
        "Presets: the destination executes (0)",
        {"USE_REMOTE_READ", "USE_RDMA_READ"}},
       "p2p a2a nicp2p nicrings"},
      {{"gpu_sub_executors",
        "N",
        "p2p (all compute units), a2a (8)",
        {"NUM_GPU_SE", "NUM_SUB_EXEC"}},
       "p2p a2a"},
      {{"cpu_sub_executors", "N", "p2p: threads (4)", {"NUM_CPU_SE"}}, "p2p"},
      {{"gpu_memory",
        "0-3",
        "Presets: G, F, U or M",
        {"GPU_MEM_TYPE", "MEM_TYPE", "USE_FINE_GRAIN"}},
       "p2p a2a scaling nicp2p nicrings"},
      {{"cpu_memory", "0-4", "Presets: C (0), B, D, K or H", {"CPU_MEM_TYPE"}},
       "p2p scaling nicp2p nicrings"},
      {{"p2p_mode", "0-2", "p2p: both matrices (0), one way, or both ways", {"P2P_MODE"}}, "p2p"},
      {{"a2a_mode", "MODE", "a2a: 0 copy, 1 read, 2 write, or SOURCES:DESTINATIONS", {"A2A_MODE"}},
       "a2a"},
      {{"a2a_direct", "0|1", "a2a: only pairs with peer access (1)", {"A2A_DIRECT"}}, "a2a"},
      {{"a2a_local", "0|1", "a2a: also each GPU to itself (0)", {"A2A_LOCAL"}}, "a2a"},
      {{"local_gpu", "N", "scaling: the GPU that copies (0)", {"LOCAL_IDX"}}, "scaling"},
      {{"sweep_min", "N", "scaling: the fewest sub-executors (1)", {"SWEEP_MIN"}}, "scaling"},
      {{"sweep_max", "N", "scaling: the most (32)", {"SWEEP_MAX"}}, "scaling"}};
}

struct RefusedKey {
  std::string variable;
  std::string what;
  bool off_at_zero = false;
};

std::vector<RefusedKey> RefusedKeys() {
  return {{"USE_HSA_DMA", "HSA copies", true},
          {"XCC_PREF_TABLE", "XCC tables"},
          {"USE_INTERACTIVE", "interactively", true}};
}

std::uint64_t ReadWords(const Settings& settings, const std::string& key, std::uint64_t usual,
                        std::uint64_t least = 0) {
  const std::uint64_t bytes = settings.Size(key).value_or(usual);
  if (bytes % 4 == 0 && bytes >= least) return bytes;
  throw settings.Mistake(key, {fmt::format("{} {} is not whole 4-byte words", key, bytes),
                               "give a positive multiple of 4"});
}

FillPattern ReadFill(const Settings& settings) {
  FillPattern fill;
  if (const auto hex = settings.Text("fill_pattern")) {
    const auto bytes = FromHex(Lower(*hex));
    if (!bytes || bytes->size() > kLongestPattern) {
      throw settings.Mistake("fill_pattern",
                             {fmt::format("fill_pattern \"{}\" is not 1 to {} bytes in hexadecimal",
                                          *hex, kLongestPattern),
                              "give two digits for each byte, such as 0A0B0C0D"});
    }
    fill.length = static_cast<int>(bytes->size());
    std::ranges::reverse_copy(*bytes, fill.bytes);
  }
  if (!settings.Has("fill_compress")) return fill;

  std::vector<std::int64_t> percents;
  for (const std::string& word : Split(Join(settings.List("fill_compress"), ","), ", ")) {
    percents.push_back(std::min<std::int64_t>(ParseInteger(word).value_or(-1), 101));
  }
  if (percents.empty() || percents.size() > 5 || std::ranges::min(percents) < 0 ||
      std::accumulate(percents.begin(), percents.end(), std::int64_t{0}) != 100) {
    throw settings.Mistake("fill_compress",
                           {"fill_compress is not up to five percentages that add up to 100",
                            "write it like 40,0,30,0,30"});
  }
  fill = {};  // fill_compress overrides fill_pattern, as in TransferBench.
  std::transform(percents.begin() + 1, percents.end(), fill.zeroed_percent,
                 [](std::int64_t percent) { return static_cast<int>(percent); });
  return fill;
}

KernelSettings ReadKernel(const Settings& settings) {
  const KernelSettings usual;
  const KernelSettings kernel{
      .block_size = settings.Integer("block_size", 64, 1024).value_or(usual.block_size),
      .block_order = static_cast<BlockOrder>(settings.Integer("block_order", 0, 2).value_or(0)),
      .warp_sub_executors = settings.Integer("sub_executor_type", 0, 1) == 1,
      .single_team = settings.Switch("single_team").value_or(usual.single_team),
      .unroll = settings.Integer("unroll", 1, 8).value_or(usual.unroll),
      .word_size = std::stoi(settings.Choice("word_size", {"1", "2", "4"}).value_or("4")),
      .wave_order = settings.Integer("wave_order", 0, 5).value_or(0),
      .non_temporal = settings.Integer("non_temporal", 0, 3).value_or(0)};
  if (kernel.block_size % 64 != 0) {
    throw settings.Mistake("block_size",
                           {fmt::format("block_size {} is not a multiple of 64", kernel.block_size),
                            "give 64, 128, 192 and so on"});
  }
  return kernel;
}

void ReadA2aMode(const Settings& settings, PresetSettings& preset) {
  std::string mode = settings.Text("a2a_mode").value_or("0");
  if (mode == "0" || mode == "1" || mode == "2")
    mode = mode == "0" ? "1:1" : (mode == "1" ? "1:0" : "0:1");
  const auto is_count = [](char digit) { return digit >= '0' && digit <= '0' + kMostBuffers; };
  if (mode.size() != 3 || !is_count(mode[0]) || mode[1] != ':' || !is_count(mode[2]) ||
      mode == "0:0") {
    throw settings.Mistake("a2a_mode",
                           {fmt::format("unknown a2a_mode \"{}\"", mode),
                            "give 0, 1, 2, or counts of sources and destinations such as 2:1"});
  }
  preset.sources = mode[0] - '0';
  preset.destinations = mode[2] - '0';
}

PresetSettings ReadPreset(const Settings& settings) {
  PresetSettings preset{
      .gpu_count = settings.Integer("gpu_count", 0, 1024),
      .node_count = settings.Integer("node_count", 0, 1024),
      .use_dma = settings.Switch("use_dma").value_or(false),
      .remote_read = settings.Switch("remote_read").value_or(false),
      .gpu_sub_executors = settings.Integer("gpu_sub_executors", 1, kMostSubExecutors),
      .cpu_memory =
          static_cast<MemoryKind>("CBDKH"[settings.Integer("cpu_memory", 0, 4).value_or(0)]),
      .one_way = settings.Integer("p2p_mode", 0, 2) != 2,
      .both_ways = settings.Integer("p2p_mode", 0, 2) != 1,
      .peers_only = settings.Switch("a2a_direct").value_or(true),
      .include_local = settings.Switch("a2a_local").value_or(false),
      .local_gpu = settings.Integer("local_gpu", 0, 1023).value_or(0),
      .sweep_min = settings.Integer("sweep_min", 1, 4096).value_or(1)};
  preset.cpu_sub_executors =
      settings.Integer("cpu_sub_executors", 1, 1024).value_or(preset.cpu_sub_executors);
  preset.sweep_max = settings.Integer("sweep_max", preset.sweep_min, 4096)
                         .value_or(std::max(preset.sweep_min, preset.sweep_max));
  if (const auto kind = settings.Integer("gpu_memory", 0, 3))
    preset.gpu_memory = static_cast<MemoryKind>("GFUM"[*kind]);
  ReadA2aMode(settings, preset);
  return preset;
}

void AddFillParams(const FillPattern& fill, TextMap& params) {
  if (fill.length > 0) {
    std::string bytes(fill.bytes, fill.bytes + fill.length);
    std::ranges::reverse(bytes);
    params["fill_pattern"] = ToHex(bytes);
  }
  const auto& [two, four, eight, line] = fill.zeroed_percent;
  if (const int zeroed = two + four + eight + line; zeroed > 0) {
    params["fill_compress"] = fmt::format("{},{},{},{},{}", 100 - zeroed, two, four, eight, line);
  }
}

}  // namespace

std::vector<JobKey> TransferKeys() {
  std::vector<JobKey> keys = GeneralKeys();
  for (const JobKey& key : KernelKeys()) keys.push_back(key);
  for (const PresetKey& preset_key : PresetKeys()) keys.push_back(preset_key.key);
  for (const JobKey& key : NicKeys()) keys.push_back(key);
  keys = WithSamplingKeys(WithRankKeys(keys));
  for (const auto& [name, variable] : {std::pair{"iterations", "NUM_ITERATIONS"},
                                       {"warmups", "NUM_WARMUPS"},
                                       {"sub_iterations", "NUM_SUBITERATIONS"}}) {
    std::ranges::find(keys, name, &JobKey::name)->variables = {variable};
  }
  // These keys exist only so that they can be refused by name. The help leaves them out.
  for (const RefusedKey& refused : RefusedKeys())
    keys.push_back({Lower(refused.variable), "VALUE", "", {refused.variable}});
  return keys;
}

TransferSettings ReadTransferSettings(const Settings& settings) {
  for (const auto& [variable, what, off_at_zero] : RefusedKeys()) {
    const std::string key = Lower(variable);
    if (settings.Has(key) && (!off_at_zero || *settings.Switch(key)))
      throw settings.Mistake(key, OnlyInTransferBench(what));
  }
  if (settings.Text("always_validate").value_or("").starts_with('-')) {
    throw settings.Mistake("always_validate", {"benchwatch never times what it has not checked",
                                               "give 0 to check only the last iteration"});
  }
  const TransferSettings usual;
  TransferSettings read{
      .bytes = ReadWords(settings, "size", usual.bytes),
      .sizes_per_doubling = settings.Integer("sampling_factor", 1, 64).value_or(1),
      .least_searched = settings.Integer("min_sub_executors", 1, 65536).value_or(1),
      .most_searched = settings.Integer("max_sub_executors", 0, 65536).value_or(0),
      .validate_source = settings.Switch("validate_source").value_or(false),
      .validate_direct = settings.Switch("validate_direct").value_or(false),
      .block_bytes = ReadWords(settings, "block_bytes", usual.block_bytes, 4),
      .byte_offset = ReadWords(settings, "byte_offset", 0),
      .fill = ReadFill(settings),
      .event_timing = settings.Switch("event_timing").value_or(true),
      .single_stream = settings.Switch("single_stream").value_or(true),
      .kernel = ReadKernel(settings),
      .unroll_given = settings.Has("unroll"),
      .cu_mask = ReadNumberList(settings, "cu_mask"),
      .sampling = ReadSampling(settings),
      .preset = ReadPreset(settings),
      .nic = ReadNicSettings(settings)};
  read.sampling.always_validate = settings.Switch("always_validate").value_or(true);
  if (const auto meaning = settings.Choice("u_memory", {"uncached", "pageable"})) {
    read.meaning_of_u = *meaning == "uncached" ? MemoryKind::kUncached : MemoryKind::kPageable;
  }
  if (read.most_searched != 0 && read.most_searched < read.least_searched) {
    throw settings.Mistake("max_sub_executors",
                           {"the search would end before it starts", "raise max_sub_executors"});
  }
  if (!read.single_stream && read.kernel.block_order != BlockOrder::kSequential) {
    throw settings.Mistake("block_order", {"block_order has no meaning without a single stream",
                                           "leave it out, or set single_stream to 1"});
  }
  return read;
}

void AddTransferParams(const TransferSettings& settings, const KernelSettings& kernel,
                       const Transfer& transfer, TextMap& params) {
  const auto add = [&params](const char* name, auto value, auto usual) {
    if (value != usual) params[name] = std::to_string(static_cast<std::int64_t>(value));
  };
  const TransferSettings usual;
  AddSamplingParams(settings.sampling, params);
  add("byte_offset", settings.byte_offset, usual.byte_offset);
  if (!transfer.sources.empty()) AddFillParams(settings.fill, params);
  if (IsNic(transfer.executor)) return AddNicParams(settings.nic, params);
  if (transfer.executor != Executor::kCpu) add("event_timing", settings.event_timing, true);
  if (transfer.executor == Executor::kCpu ||
      (transfer.executor == Executor::kKernel && !kernel.single_team)) {
    add("block_bytes", settings.block_bytes, usual.block_bytes);
  }
  if (transfer.executor != Executor::kKernel) return;
  add("single_stream", settings.single_stream, true);
  add("block_size", kernel.block_size, usual.kernel.block_size);
  add("block_order", kernel.block_order, usual.kernel.block_order);
  add("sub_executor_type", kernel.warp_sub_executors, false);
  add("single_team", kernel.single_team, true);
  add("unroll", kernel.unroll,
      transfer.sub_executors == kAutomaticCount ? kAutomaticUnroll : usual.kernel.unroll);
  add("word_size", kernel.word_size, usual.kernel.word_size);
  add("wave_order", kernel.wave_order, 0);
  add("non_temporal", kernel.non_temporal, 0);
  if (!settings.cu_mask.empty()) params["cu_mask"] = FormatCpuList(settings.cu_mask);
  if (transfer.sub_executors == kSearchedCount) {
    add("min_sub_executors", settings.least_searched, 1);
    add("max_sub_executors", settings.most_searched, 0);
  }
}

bool SettingApplies(const std::string& key, const std::string& preset,
                    const std::vector<Executor>& executors) {
  const auto uses = [&executors](Executor executor) {
    return std::ranges::count(executors, executor) > 0;
  };
  if (key == "block_bytes") return uses(Executor::kKernel) || uses(Executor::kCpu);
  if (std::ranges::count(NicKeys(), key, &JobKey::name) > 0)
    return std::ranges::any_of(executors, IsNic) && NicSettingApplies(key, preset);
  if (std::ranges::count(KernelKeys(), key, &JobKey::name) > 0) return uses(Executor::kKernel);
  for (const auto& [candidate, presets] : PresetKeys()) {
    if (candidate.name == key) return std::ranges::count(Split(presets, " "), preset) > 0;
  }
  return true;
}

}  // namespace benchwatch::jobs::transfer
