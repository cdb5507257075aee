#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/model/host.h"

namespace benchwatch {

// How much a GPU is being used, by anybody.
struct GpuUse {
  std::string device;
  bool known = false;          // If not, the rest says nothing.
  std::vector<int> processes;  // In a container, these may be another namespace's ids.
  std::int64_t memory_bytes = 0;
  int utilisation_percent = 0;  // Over about the last second.
  bool exclusive = false;       // Only one process at a time may use it.
  // The memory in use that none of `processes` has. It is read only in a container, from which the
  // driver hides other containers' processes.
  std::optional<std::int64_t> unlisted_bytes;
};

// What has been done in Slurm about a machine's open incidents, by their ids.
struct DrainHistory {
  std::vector<std::int64_t> drained;  // We have drained the node for these.
  std::vector<std::int64_t> resumed;  // We had, and somebody has resumed it.

  bool operator==(const DrainHistory&) const = default;
};

// What an agent has yet to do in its turn, which is a Slurm job that keeps the node free for it.
struct TurnProgress {
  bool finished = false;
  std::string obstacle;  // Why none of the remaining jobs can start. Empty if one can.
};

// What an agent tells those who ask it on its own machine.
struct NodeState {
  std::string host;
  std::string job_user;  // Empty if jobs run as the agent does.
  std::string server;
  std::string link_problem;            // Empty while it is connected.
  std::optional<Duration> clock_lead;  // Over the daemon's clock, when it last connected.
  bool has_verdict = false;            // The daemon has said what is open here.
  std::vector<HostProblem> problems;
  std::vector<std::string> watch_problems;  // As in its heartbeats.
  DrainHistory drains;
  std::optional<Duration> longest_wait;  // Of its deferred jobs, since they became due.
  std::optional<Duration> since_turn;    // Since its latest turn began.
  TurnProgress turn;
};

// Asked of an agent on its own machine.
struct NodeRequest {
  // kTurn begins or renews a turn, and kRelease with the same name ends it.
  enum class Kind { kState, kHold, kRelease, kTurn, kRecordDrains };

  Kind kind = Kind::kState;
  std::string name;  // Of the hold.
  Duration duration{};
  std::vector<std::string> control_groups;  // The names that those of the turn's job may have.
  DrainHistory drains;
};

// Where an installed agent listens for those.
inline constexpr const char* kAgentSocket = "/run/benchwatch-agent/agent.sock";

}  // namespace benchwatch
