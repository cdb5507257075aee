#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/settings.h"
#include "core/model/incident.h"

namespace benchwatch {

// The codes and qualifiers of the events that the daemon derives itself.
inline constexpr std::string_view kRestartCode = "restart";
inline constexpr std::string_view kUncorrectedCode = "ecc-uncorrected";
inline constexpr std::string_view kBelowSiblingsCode = "below-siblings";
inline constexpr std::string_view kOver = "over";        // A lasting condition has ended.
inline constexpr std::string_view kGoesOn = "goes-on";   // It has been reported before.
inline constexpr std::string_view kEarlier = "earlier";  // It was there before the first reading.
inline constexpr std::string_view kOrdered = "ordered";
inline constexpr std::string_view kCheckPassed = "passed";
inline constexpr std::string_view kCheckPassedInPart =
    "passed-in-part";  // It left room for a user.
inline constexpr std::string_view kCheckFailed = "failed";

// What an event is about. Faults of one part of a card are one finding, and have the same check.
enum class Part { kCores, kMemory, kBus, kLinks, kPowerAndCooling, kSpeed };

// What events of one code mean.
struct FaultRule {
  enum class Role {
    kOwn,
    kShared,     // Its cause may make other cards of the machine report faults too.
    kFollowOn,   // It only accompanies another fault.
    kResetSign,  // It shows that the card has been reset.
  };

  std::string meaning;
  Remedy remedy = Remedy::kNone;
  Part part = Part::kCores;
  Role role = Role::kOwn;
  Severity severity = Severity::kWarning;
  bool lasts = false;       // It holds until an event of its code has the qualifier kOver.
  std::string_view advice;  // If empty, the usual advice for the remedy is given.

  [[nodiscard]] bool is_fault() const { return remedy != Remedy::kNone; }
  [[nodiscard]] IncidentKind kind() const {
    return part == Part::kSpeed ? IncidentKind::kStraggler : IncidentKind::kHardwareFault;
  }
};

// Nothing for a code that benchwatch does not know.
std::optional<FaultRule> FindBuiltInRule(const HardwareEvent& event);
// The codes that have a rule of their own.
std::vector<std::string> BuiltInCodes(std::string_view source);

// Of two Xids in this order, the one that says more: a fault rather than what it has set off.
double MoreTellingXid(double earlier, double later);

// The built-in meanings of events, with the changes that a config makes to them.
class FaultTable {
 public:
  FaultTable() = default;
  // Reads the [[fault]] tables, of which later ones win. Throws InputError.
  explicit FaultTable(const std::vector<Settings>& tables);

  [[nodiscard]] FaultRule For(const HardwareEvent& event) const;

  // A line for each change.
  [[nodiscard]] std::string Describe() const;

 private:
  struct Override {
    std::string source;
    std::vector<std::string> codes;
    std::optional<std::string> qualifier;
    std::optional<Remedy> remedy;
    std::optional<Severity> severity;
    std::optional<std::string> meaning;
  };

  std::vector<Override> overrides_;
};

}  // namespace benchwatch
