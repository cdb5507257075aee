#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/time.h"

namespace benchwatch {

inline constexpr std::string_view kCpuDevice = "cpu";

struct Device {
  std::string id;       // "cpu", or a GPU's unique id, which follows the card from slot to slot.
  std::string backend;  // "cpu", "cuda" or "hip". Empty if none can run it.
  int index = 0;        // Among the usable GPUs; it may change at a reboot.
  std::string model;
  std::string pci_address;
  std::int64_t memory_bytes = 0;
  std::string problem;  // Why it cannot be measured, and what to do. Empty if it can.
  int compute_units = 0;
  std::vector<int> numa_nodes;  // All of the CPU's; a GPU's nearest, if that is known.
  std::vector<int> peers;       // The GPUs whose memory it can reach directly.
  std::string memory_kinds;     // The letters of those that a GPU's backend has.

  [[nodiscard]] bool usable() const { return problem.empty(); }
  [[nodiscard]] bool is_gpu() const { return id != kCpuDevice; }
  bool operator==(const Device&) const = default;
};

struct JobState {
  std::string name;
  std::string device;
  std::optional<TimePoint> last_run;
  TimePoint next_run;

  bool operator==(const JobState&) const = default;
};

// Who an agent says it is.
struct AgentIdentity {
  std::string host;
  std::string agent_id;  // Drawn once for each state folder.
  std::string version;

  bool operator==(const AgentIdentity&) const = default;
};

// What an agent says in each heartbeat.
struct AgentReport {
  TimePoint time;  // By the agent's clock.
  std::vector<Device> devices;
  std::vector<JobState> jobs;
  std::int64_t waiting_results = 0;
  std::int64_t dropped_results = 0;

  bool operator==(const AgentReport&) const = default;
};

struct Host {
  AgentIdentity identity;
  bool online = false;
  TimePoint last_heard;
  AgentReport report;

  bool operator==(const Host&) const = default;
};

}  // namespace benchwatch
