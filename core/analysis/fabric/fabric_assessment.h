#pragma once

// What the recent tests say of each NIC, and whom they suggest to test next.

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/analysis/fabric/culprits.h"
#include "core/analysis/fabric/round_plan.h"
#include "core/model/incident.h"

namespace benchwatch {

// The evidence that the tests are fine again, for a NIC or for its group's uplink.
struct Calm {
  int tests = 0;                   // How many in a row were clearly good, up to the latest.
  bool has_bad_tests = false;      // Among those that are remembered.
  TimePoint latest;                // The time of the latest test that counts.
  std::array<double, 3> levels{};  // What that test measured, by LinkFigure.
};

// What is wrong with a NIC, or with something that it shares with others.
struct NicFault {
  FabricFault fault;
  Severity severity = Severity::kWarning;
  TimePoint since;
  std::optional<Gap> gap;
  std::vector<std::string> evidence;
};

struct NicAssessment {
  std::string host;
  std::string device;
  std::string group;
  std::vector<SeriesId> series;  // That of sending comes first.
  std::optional<NicFault> fault;
  bool is_suspect = false;    // Its latest test was bad, and the cause is not known yet.
  bool had_bad_test = false;  // Its latest test was bad, if only through its partner's fault.
  // Its latest test was compared with something other than itself, and was good.
  bool is_cleared = false;
  TimePoint last_round;  // Of its latest test that has a result.
  std::string partner;   // In that test.
  std::string summary;   // "sends 24.1 GB/s, receives 24.3 GB/s, latency 1.9 us"
  Calm own;
  Calm crossing;
};

struct FabricAssessment {
  std::vector<NicAssessment> nics;  // In the order of host and device.
  // By host and OfferName.
  std::map<std::pair<std::string, std::string>, PairingRecord> records;
  bool awaits_time = false;  // The mere passing of time may change it.
};

// Wrong data that further tests have not traced is reported after this long.
inline constexpr Duration kLongestTrace = std::chrono::minutes(10);

FabricAssessment AssessFabric(const FabricGraph& graph, const CulpritSearch& search);

// Puts `culprit` into words, as it concerns `nic`.
NicFault DescribeCulprit(const CulpritSearch& search, const Culprit& culprit,
                         const FabricNode& nic);

}  // namespace benchwatch
