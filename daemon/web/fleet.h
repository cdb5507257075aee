#pragma once

// The standings of series, arranged by host and device, and assessed for display.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "daemon/store/overview/fleet_queries.h"
#include "daemon/web/pages.h"

namespace benchwatch::daemon {

// The state of a series, a device or a host. Each needs more attention than the one before.
enum class Condition {
  kNothing,
  kStale,  // Its latest run says nothing about the present.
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

struct FleetDevice {
  std::string id;
  std::string name;  // "GPU 3"
  std::string model;
  std::string problem;                 // Why it cannot be measured.
  std::string deferred;                // Why one of its jobs waits.
  std::vector<SeriesStanding> series;  // A link counts for the device at its start.
  // These two are for a FleetReader::Visit to set.
  bool has_results = false;
  Assessment worst;
};

struct FleetHost {
  std::string name;
  std::optional<TimePoint> last_heard;  // Absent without an agent.
  bool silent = false;
  std::vector<HostTrouble> troubles;  // Its open incidents of its own, such as a missing GPU.
  std::string deferred;               // Why one of its jobs waits.
  TextMap labels;
  std::vector<FleetDevice> devices;
};

// Reads what is in service, for the time of one request.
class FleetReader {
 public:
  using Visit = std::function<void(FleetDevice&, const SeriesStanding&)>;

  explicit FleetReader(const PageContext& context)
      : context_(context),
        stale_before_(StaleBefore(context)),
        standings_(context.store.Open<StandingReader>()) {}

  // All hosts by name. Their devices have no series, which are too many to keep, so `visit` sees
  // each.
  std::vector<FleetHost> ReadAll(bool with_peers, const Visit& visit) {
    return Read(std::nullopt, with_peers, visit);
  }
  // One host with its series, unless it is not in service.
  std::optional<FleetHost> ReadHost(const std::string& name);

  // Those of the series that have been read so far.
  [[nodiscard]] const std::vector<Series>& benchmarks() const { return standings_.benchmarks(); }

  [[nodiscard]] Series SeriesOf(const SeriesStanding& standing) const;

  // This ignores whether the host of the series is silent or busy.
  [[nodiscard]] Assessment Assess(const SeriesStanding& series, bool against_peers) const;
  // The same by the figures alone, whatever incidents there are.
  [[nodiscard]] Assessment Compare(const SeriesStanding& series, bool against_peers) const;

  // The text of a table cell: "▼ 4.6%", "learning", "! 10% below peers".
  [[nodiscard]] std::string Describe(const Assessment& assessment,
                                     const SeriesStanding& series) const;

 private:
  std::vector<FleetHost> Read(const std::optional<std::string>& host, bool with_peers,
                              const Visit& visit);
  [[nodiscard]] bool IsStale(const SeriesStanding& series) const {
    return series.time < stale_before_;
  }
  [[nodiscard]] std::string ReasonForAlarm(const SeriesStanding& series) const;

  const PageContext& context_;
  TimePoint stale_before_;
  StandingReader standings_;
};

// By how much `median` is worse than `reference`, in percent.
std::optional<double> LossPercent(const std::optional<double>& median,
                                  const std::optional<double>& reference, Better better);

// The style class of a condition, and a sign and words that say the same without colour.
struct Appearance {
  const char* tone;
  const char* sign;
  const char* name;
};
const Appearance& AppearanceOf(Condition condition);

}  // namespace benchwatch::daemon
