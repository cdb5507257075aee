#pragma once

// Chooses the pairs of one round.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/time.h"

namespace benchwatch {

// How good a partner a machine is for one in doubt. The best comes first.
enum class Trust { kGood, kUntested, kSuspect, kFaulty };

// What the tests so far say of one machine.
struct PairingRecord {
  Trust trust = Trust::kUntested;
  TimePoint last_round;
  std::vector<std::string> partners;  // The latest first.
  std::string speed;                  // Of its NICs. Empty if it is not known.
  bool crossed_last = false;          // Its latest partner was of another group.
  bool uplink_in_doubt = false;
  bool wants_retest = false;  // It should be tested before its interval is over.
  bool wants_crossing = false;
  // A failure may depend on which end listens, so a machine that has failed keeps its role.
  std::optional<bool> listens;
};

struct RoundCandidate {
  std::string host;
  std::string group;
  bool is_due = true;  // One that is not due is paired only with one that is.
  PairingRecord record;
};

// Positions among the candidates.
struct PlannedPair {
  std::size_t listener = 0;
  std::size_t connector = 0;
};

// Disjoint pairs. Machines in doubt get partners that are known to be good, and the others rotate:
// most within their group, and a few of each group across. `seed` breaks ties.
std::vector<PlannedPair> PlanRound(std::span<const RoundCandidate> candidates, std::uint64_t seed);

}  // namespace benchwatch
