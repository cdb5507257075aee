#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jobs/common/sampling.h"
#include "jobs/transfer/line.h"
#include "jobs/transfer/nic_settings.h"

namespace benchwatch::jobs::transfer {

// With a block for each tile of data, more work for each thread only slows a copy down.
inline constexpr int kAutomaticUnroll = 1;

// The settings of the presets p2p, a2a and scaling.
struct PresetSettings {
  std::optional<int> gpu_count;
  std::optional<int> node_count;
  bool use_dma = false;
  bool remote_read = false;  // The destination executes.
  int cpu_sub_executors = 4;
  std::optional<int> gpu_sub_executors;
  MemoryKind cpu_memory = MemoryKind::kPinned;
  std::optional<MemoryKind> gpu_memory;
  bool one_way = true;
  bool both_ways = true;
  bool peers_only = true;
  bool include_local = false;
  int sources = 1;
  int destinations = 1;
  int local_gpu = 0;
  int sweep_min = 1;
  int sweep_max = 32;
};

struct TransferSettings {
  std::uint64_t bytes = 64U << 20U;  // 0 sweeps the sizes.
  int sizes_per_doubling = 1;
  int least_searched = 1;
  int most_searched = 0;  // 0: the GPU's compute units, shared among its transfers.
  bool validate_source = false;
  bool validate_direct = false;
  std::size_t block_bytes = 256;
  std::size_t byte_offset = 0;
  FillPattern fill;
  bool event_timing = true;
  bool single_stream = true;
  KernelSettings kernel;
  bool unroll_given = false;
  std::vector<int> cu_mask;
  std::optional<MemoryKind> meaning_of_u;
  Sampling sampling;
  PresetSettings preset;
  NicSettings nic;
};

std::vector<JobKey> TransferKeys();

// Throws InputError, also for what only TransferBench itself can do.
TransferSettings ReadTransferSettings(const Settings& settings);

// Adds the settings that change the work of `transfer`, where they differ from their defaults.
void AddTransferParams(const TransferSettings& settings, const KernelSettings& kernel,
                       const Transfer& transfer, TextMap& params);

// Whether the setting `key` bears on a job that has this preset, if any, and these executors.
bool SettingApplies(const std::string& key, const std::string& preset,
                    const std::vector<Executor>& executors);

}  // namespace benchwatch::jobs::transfer
