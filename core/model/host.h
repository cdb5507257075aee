#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/time.h"
#include "core/model/bisection.h"
#include "core/model/fabric/pairing.h"
#include "core/model/fleet/fleet_suite.h"

namespace benchwatch {

inline constexpr std::string_view kCpuDevice = "cpu";
// The id of an unusable device that stands for all GPUs, when the search for them has failed.
inline constexpr std::string_view kUnknownGpus = "gpu";

struct Device {
  std::string id;       // "cpu", or a GPU's unique id, which follows the card from slot to slot.
  std::string backend;  // "cpu", "cuda" or "hip". Empty if no backend supports the device.
  int index = 0;        // Among the usable GPUs; it may change at a reboot.
  std::string model;
  std::string pci_address;
  std::int64_t memory_bytes = 0;
  std::string problem;  // Why it cannot be measured, and what to do. Empty if it can.
  int compute_units = 0;
  std::vector<int> numa_nodes;  // All nodes for the CPU; a GPU's nearest node, if known.
  std::vector<int> peers;       // The GPUs whose memory it can reach directly.
  std::string memory_kinds;     // A letter for each kind of memory that a GPU's backend has.
  std::string serial;           // Of the board. Empty if it is not known.
  // The library through which it works with the machine's other GPUs, such as "NCCL 2.28.3". Empty
  // if that is not installed, or if there are no such GPUs.
  std::string communication_library;

  [[nodiscard]] bool usable() const { return problem.empty(); }
  [[nodiscard]] bool is_gpu() const { return id != kCpuDevice; }
  bool operator==(const Device&) const = default;
};

// "cpu: AMD EPYC", "GPU-5c1f02aa: NVIDIA H200, 140 GiB".
std::string DescribeDevice(const Device& device);

struct JobState {
  std::string name;
  std::string device;
  std::optional<TimePoint> last_run;
  TimePoint next_run;
  std::string deferred;  // Why it waits although it is due. Empty if it does not.

  bool operator==(const JobState&) const = default;
};

// Who an agent says it is.
struct AgentIdentity {
  std::string host;
  std::string agent_id;  // Drawn once for each state folder.
  std::string version;
  // Tells copies of one state folder apart. It changes when the machine starts.
  std::string instance;

  [[nodiscard]] std::string Fingerprint() const { return agent_id + " " + instance; }
  bool operator==(const AgentIdentity&) const = default;
};

// Asks an agent to run the standard suite and the deep checks once, when their devices are idle.
struct CheckOrder {
  std::string id;  // Its results have this as their run.
  std::string level = "quick";
  std::string device;          // Empty for all.
  std::string job;             // The name of one of the checks. Empty for all.
  Duration burn_in{};          // The deep checks are repeated for this long.
  Duration remaining{};        // Until it expires.
  bool obeys_sharing = false;  // It waits for the agent's budget and time windows.

  bool operator==(const CheckOrder&) const = default;
};

// How far an agent has come with a CheckOrder.
struct CheckProgress {
  std::string id;
  std::vector<JobState> waiting;  // The checks that have yet to run.
  std::string problem;            // Why the agent cannot carry out the order.

  bool operator==(const CheckProgress&) const = default;
};

// What an agent says in each heartbeat.
struct AgentReport {
  TimePoint time;  // By the agent's clock.
  std::vector<Device> devices;
  std::vector<JobState> jobs;
  std::int64_t waiting_results = 0;
  std::int64_t dropped_results = 0;
  std::vector<std::string> ignored_gpus;  // The ids of GPUs that its config leaves out.
  std::map<std::string, std::string> labels;
  std::string outbox_problem;  // Says if the outbox cannot be written, or was replaced.
  // The logs and counters that it cannot read, each with the cause and the remedy.
  std::vector<std::string> watch_problems;
  bool reports_boots = false;  // It sends an event for each start of the machine.
  bool takes_checks = false;   // The agent is recent enough to know a CheckOrder.
  std::vector<CheckProgress> checks;
  std::vector<FollowedBranch> followed;
  std::vector<Bisection> bisections;  // One for each BisectOrder.
  PairReport pairing;
  std::optional<SuiteState> suite;  // Absent if the agent is from before the fleet's suite.
  bool rotates_token = false;       // It keeps its own token, and so can replace it.

  bool operator==(const AgentReport&) const = default;
};

// Asks an agent to repeat a job for as long as the order stands.
struct ExtraRunOrder {
  std::string job;
  std::string device;  // As its results name it.
  Duration spacing{};

  bool operator==(const ExtraRunOrder&) const = default;
};

// An open incident that counts against a host's health.
struct HostProblem {
  std::int64_t incident = 0;
  std::string title;
  bool machine_at_fault = false;
  bool muted = false;  // All of its findings on the host are.

  bool operator==(const HostProblem&) const = default;
};

// Everything that the daemon wants of an agent now; each Orders replaces the one before. It holds
// durations, not times, because the two clocks may differ.
struct Orders {
  struct Pause {
    Duration remaining{};
    std::string reason;

    bool operator==(const Pause&) const = default;
  };
  struct PlannedPause {
    Duration begins_in{};
    Duration length{};
    std::string reason;

    bool operator==(const PlannedPause&) const = default;
  };
  // Asks for a run of each job that matches `jobs` and has not run within the last `age`.
  struct Trigger {
    Duration age{};
    std::string jobs;

    bool operator==(const Trigger&) const = default;
  };

  std::vector<ExtraRunOrder> extra_runs;
  std::optional<Pause> pause;
  std::optional<Trigger> trigger;
  std::vector<HostProblem> problems;
  std::vector<CheckOrder> checks;
  std::vector<BisectOrder> bisections;
  std::optional<PairOrder> pairing;
  FleetSuite suite;
  std::vector<PlannedPause> planned_pauses;
  std::int64_t token_to_replace = 0;  // The id of the agent's token, if that is to be rotated.

  bool operator==(const Orders&) const = default;
};

struct Host {
  AgentIdentity identity;
  bool online = false;
  TimePoint last_heard;
  AgentReport report;
  bool has_duplicate = false;  // A second agent has claimed its name, and is kept out.

  bool operator==(const Host&) const = default;
};

// The problems of the agent itself, each with its remedy.
std::vector<std::string> WarningsAbout(const Host& host);

// Two clocks that differ by no more than this agree.
inline constexpr Duration kClockTolerance = std::chrono::minutes(5);

}  // namespace benchwatch
