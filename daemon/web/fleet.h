#pragma once

// The standings of series, arranged by host and device, and assessed for display.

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
  std::string deferred;                // Why one of its jobs waits.
  std::vector<SeriesStanding> series;  // A link counts for the device at its start.
};

struct FleetHost {
  std::string name;
  std::optional<TimePoint> last_heard;  // Absent without an agent.
  bool silent = false;
  bool has_own_incident = false;  // It has an open incident of its own, such as a missing GPU.
  std::string deferred;           // Why one of its jobs waits.
  TextMap labels;
  std::vector<FleetDevice> devices;
};

struct Fleet {
  std::vector<Series> benchmarks;
  std::vector<FleetHost> hosts;  // By name.
};

// All hosts, or only `host`.
Fleet ReadFleet(const PageContext& context, const std::optional<std::string>& host);

// The state of a series, a device or a host. Each needs more attention than the one before.
enum class Condition {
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

struct Assessment {
  Condition condition = Condition::kNothing;
  std::optional<double> loss;  // In percent; negative if it is better.

  auto operator<=>(const Assessment&) const = default;
};

// By how much `median` is worse than `reference`, in percent.
std::optional<double> LossPercent(const std::optional<double>& median,
                                  const std::optional<double>& reference, Better better);

// This ignores whether the host of the series is silent or busy.
Assessment Assess(const SeriesStanding& series, Better better, bool against_peers);

// The style class of a condition, and a sign and words that say the same without colour.
struct Appearance {
  const char* tone;
  const char* sign;
  const char* name;
};
const Appearance& AppearanceOf(Condition condition);

// The text of a table cell: "▼ 4.6%", "learning".
std::string Describe(const Assessment& assessment, const SeriesStanding& series);

}  // namespace benchwatch::daemon
