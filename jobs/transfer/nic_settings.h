#pragma once

// TransferBench's settings for NIC executors and for the presets that use them.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/job/job_kind.h"

namespace benchwatch::jobs::transfer {

inline constexpr std::uint64_t kUsualChunkBytes = 1U << 30U;
inline constexpr int kMostQueuePairs = 128;

// The memory at one end of a preset's transfers.
struct PresetEnd {
  bool on_host = false;
  std::optional<int> memory_type;  // As gpu_memory or cpu_memory counts them.
};

struct NicSettings {
  std::vector<std::string> named_nics;
  std::optional<int> nic_count;
  // What is absent is left to UCX.
  std::optional<int> port;
  std::optional<int> gid_index;
  std::optional<int> roce_version;
  std::optional<int> address_family;
  std::optional<bool> relaxed_order;
  std::uint64_t chunk_bytes = kUsualChunkBytes;

  std::optional<int> queue_pairs;
  PresetEnd source;
  PresetEnd destination;
  bool parallel_ranks = true;
  std::optional<int> parallel_nics;
};

std::vector<JobKey> NicKeys();

// Throws InputError.
NicSettings ReadNicSettings(const Settings& settings);

// Adds the settings that change the work, where they were given.
void AddNicParams(const NicSettings& settings, TextMap& params);

// Whether one of NicKeys() bears on a job that uses NICs and has this preset, if any.
bool NicSettingApplies(const std::string& key, const std::string& preset);

// The NICs that lines count from 0: those named, or one port of each RDMA adapter, or without any
// adapter one network interface.
std::vector<std::string> NicsForTransfers(const NicSettings& settings);

// The variables that make UCX honour `settings` on `nic`. Throws InputError if it cannot.
TextMap UcxVariablesFor(const NicSettings& settings, const std::string& nic);

}  // namespace benchwatch::jobs::transfer
