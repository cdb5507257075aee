#pragma once

// The standings of series, arranged by host and device, and judged for display.

#include <optional>
#include <string>
#include <vector>

#include "daemon/store/overview/fleet_queries.h"
#include "daemon/web/pages.h"

namespace benchwatch::daemon {

struct FleetDevice {
  std::string id;
  std::string name;  // "GPU 3"
  std::string model;
  std::string problem;                 // Why it cannot be measured.
  std::string deferred;                // Why a job of its waits.
  std::vector<SeriesStanding> series;  // A link counts for the device at its start.
};

struct FleetHost {
  std::string name;
  std::optional<TimePoint> last_heard;  // Absent without an agent.
  bool silent = false;
  bool troubled = false;  // It has an open incident of its own, such as a missing GPU.
  std::string deferred;   // Why one of its jobs waits.
  TextMap labels;
  std::vector<FleetDevice> devices;
};

struct Fleet {
  std::vector<Series> benchmarks;
  std::vector<FleetHost> hosts;  // By name.
};

// All hosts, or only `host`.
Fleet ReadFleet(const Visit& visit, const std::optional<std::string>& host);

// Each calls for more attention than the one before.
enum class Look {
  kNothing,
  kFine,
  kNoPeers,
  kBetter,
  kLearning,
  kWorse,  // Beyond its noise, though no regression has been found.
  kMuchWorse,
  kBusy,
  kSilent,
  kAlarm,
};

struct Verdict {
  Look look = Look::kNothing;
  std::optional<double> loss;  // In percent; negative if it is better.

  auto operator<=>(const Verdict&) const = default;
};

// By how much `median` is worse than `reference`, in percent.
std::optional<double> LossPercent(const std::optional<double>& median,
                                  const std::optional<double>& reference, Better better);

// Without regard to its host being silent or busy.
Verdict Judge(const SeriesStanding& series, Better better, bool against_peers);

// The style class of a look, and a sign and words that say the same without colour.
const char* ToneOf(Look look);
const char* SignOf(Look look);
const char* NameOf(Look look);

// For a cell: "▼ 4.6%", "learning".
std::string Describe(const Verdict& verdict, const SeriesStanding& series);

}  // namespace benchwatch::daemon
