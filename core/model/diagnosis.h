#pragma once

// What the recorded evidence says of an incident's cause.

#include <string>
#include <string_view>

#include "core/model/incident.h"

namespace benchwatch {

// The name of a difference between two hashes of a program that was built from one commit.
inline constexpr const char* kBuild = "build_of_commit";

// What a difference points to, from the strongest evidence to the weakest.
enum class CauseHint {
  kFault,     // A narrower PCIe link, memory errors.
  kSetup,     // Another power limit, firmware or slot.
  kSoftware,  // Another driver, library or kernel.
  kClocks,    // Throttling, lower clocks, heat.
  kCode,      // Another commit, or other counters.
  kNone,
};

CauseHint CauseHintOf(const Difference& difference);

// False for an environment value with an unknown name, which could mean anything.
bool HasKnownMeaning(const Difference& difference);

// The clue of the finding's first difference. If similar devices have that difference too and are
// fine, the difference explains nothing, and the clue is kFault.
CauseHint CauseHintOf(const Finding& finding);

// Equal for findings whose first difference is the same new setting, version or commit. Empty if
// there is no such difference.
std::string CauseKey(const Finding& finding);

enum class Cause { kUnknown, kCode, kSoftware, kMachine };

std::string_view ToString(Cause cause);

struct Diagnosis {
  Cause cause = Cause::kUnknown;
  std::string text;  // "likely this machine: the PCIe link is x8, was x16"
};

// Whether the incident has ended on other hosts by their recovery, and is still open.
bool HaveOthersRecovered(const Incident& incident);

// For an incident about series. Only its CurrentFindings count.
Diagnosis Diagnose(const Incident& incident);

// "the PCIe link is x8, was x16", or with `of_peers` "the PCIe link is x8, x16 on the others".
std::string Describe(const Difference& difference, bool of_peers);

}  // namespace benchwatch
