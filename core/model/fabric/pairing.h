#pragma once

// What the daemon and its agents tell each other in order to pair two machines.

#include <optional>
#include <string>
#include <vector>

#include "core/model/fabric/partner.h"

namespace benchwatch {

// A job of an agent's config that needs a partner.
struct PairOffer {
  std::string job;    // Names the job, with its device, in a PairOrder.
  std::string terms;  // Two jobs can be paired if these are equal.
  std::vector<std::string> nics;
  Duration interval{};
  Duration timeout{};      // Of one test.
  bool triggered = false;  // A person has asked for a run.

  bool operator==(const PairOffer&) const = default;
};

// One end of the test of one pair of NICs.
struct PairTest {
  std::string id;  // Its results have this as their run.
  std::string nic;
  Partner partner;
  std::string secret;
  // Where the partner listens. Both are empty for the end that listens.
  std::string address;
  int port = 0;
  bool is_retest = false;

  bool operator==(const PairTest&) const = default;
};

// Asks an agent to reserve its machine for a round, and then to run one test after another.
struct PairOrder {
  std::string id;
  std::string job;
  Duration remaining{};  // Until it expires.
  bool obeys_sharing = true;
  std::optional<PairTest> test;

  bool operator==(const PairOrder&) const = default;
};

// An agent's offers, and how far it has come with its PairOrder.
struct PairReport {
  std::vector<PairOffer> offers;
  std::string address;            // At which other machines reach it.
  bool address_is_guess = false;  // Its config gives none.
  bool is_held = false;           // It has a hold or a pause.

  std::string order;
  bool reserved = false;
  std::string refusal;  // Why it cannot take part in the order, or cannot go on.
  std::string test;
  int port = 0;  // On which the test listens.
  bool done = false;

  bool operator==(const PairReport&) const = default;
};

}  // namespace benchwatch
