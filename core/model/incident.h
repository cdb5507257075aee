#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/time.h"
#include "core/model/action.h"
#include "core/model/bisection.h"
#include "core/model/change.h"
#include "core/model/fabric/fabric_fault.h"
#include "core/model/hardware/hardware_event.h"
#include "core/model/series.h"

namespace benchwatch {

// The numbers of every enumeration here are stored, and sent as they are.

enum class IncidentKind {
  kRegression = 1,
  kWrongAnswer = 2,
  kFailingJob = 3,
  kSlowerThanPeers = 4,
  kCounterChange = 5,
  // The rest are about a host or a device, and no series.
  kUnmeasuredGpu = 6,
  kMissingGpu = 7,
  kDriverDown = 8,
  kSilentAgent = 9,
  kOverdueJob = 10,
  kHardwareFault = 11,
  kStraggler = 12,
  kUnmeasuredDevice = 13,
  kFabricFault = 14,
};
enum class Severity { kInfo = 1, kWarning = 2, kCritical = 3 };
enum class IncidentEvent {
  kOpened = 1,
  kResolved = 2,
  kReopened = 3,
  kReminder = 4,
  kTest = 5,
  kUpdated = 6,  // A bisection has ended.
};

// What extra runs said of a regression.
enum class Confirmation {
  kNotNeeded = 1,
  kConfirmed = 2,
  kNoAgent = 3,       // No agent can be asked for extra runs.
  kAgentBusy = 4,     // No extra run arrived in time.
  kContradicted = 5,  // Extra runs did not show it, but scheduled runs still do.
};

enum class Closure {
  kRecovered = 1,
  kAccepted = 2,
  kRetired = 3,
  kWithdrawn = 4,  // After a late result, an exclusion or new rules, the runs no longer show it.
};

// What to do about an event, from the least effort to the most.
enum class Remedy {
  kNone = 1,     // It is only recorded.
  kCheck = 2,    // Nothing, if the card passes a check.
  kInspect = 3,  // Look at the cooling, the power supply or the cables.
  kReset = 4,
  kReboot = 5,
  kReseat = 6,
  kReturn = 7,
};

// Something recorded that differs between the good runs and the bad.
struct Difference {
  enum class Source { kCommit = 1, kCounter = 2, kEnvironment = 3, kTelemetry = 4 };

  Source source = Source::kCommit;
  std::string name;
  std::string before;
  std::string after;

  bool operator==(const Difference&) const = default;
};

// Each gives "unknown" for a value from a newer daemon.
std::string_view ToString(IncidentKind kind);
std::string_view ToString(Severity severity);
std::string_view ToString(IncidentEvent event);
std::string_view ToString(Confirmation confirmation);
std::string_view ToString(Closure closure);
std::string_view ToString(Remedy remedy);
std::string_view ToString(Difference::Source source);

Severity SeverityOf(IncidentKind kind);
// The severities that the setting `key` lists. Throws InputError.
std::vector<Severity> ReadSeverities(const Settings& settings, const std::string& key);
// The same for a setting with one value.
std::optional<Severity> ReadSeverity(const Settings& settings, const std::string& key);
// The same for kinds of incident.
std::vector<IncidentKind> ReadIncidentKinds(const Settings& settings, const std::string& key);
constexpr bool IsAboutSeries(IncidentKind kind) { return kind < IncidentKind::kUnmeasuredGpu; }
constexpr bool IsAboutEvents(IncidentKind kind) {
  return kind == IncidentKind::kHardwareFault || kind == IncidentKind::kStraggler;
}

// Counts the similar devices that have run the same job since a finding began.
struct PeerCount {
  int compared = 0;
  int moved = 0;
  int spared = 0;  // Have the finding's first difference too, yet did not move.

  bool operator==(const PeerCount&) const = default;
};

// How far a series is from where it should be.
struct Gap {
  double expected = 0;  // The baseline, a limit, or the peers' median.
  double level = 0;
  double worst = 0;  // The worst that `level` has been.

  bool operator==(const Gap&) const = default;
};

// What a hardware fault or a straggler is, and what to do about it.
struct Fault {
  std::string what;    // "it fell off the bus (Xid 79)"
  std::string source;  // With `code`, the event that says most about it.
  std::string code;
  Remedy remedy = Remedy::kCheck;
  Severity severity = Severity::kWarning;
  std::string pci_address;
  std::string serial;
  TimePoint last_seen;
  std::optional<TimePoint> reset;  // The first reset or reboot since it was last seen.
  std::string check;               // The kind of job that must pass before it closes, if any.

  bool operator==(const Fault&) const = default;
};

// The problem of one series, device or host in an incident.
struct Finding {
  Series series;  // For a host or a device, only those two parts of the key are set.
  RunPlace first_bad;
  Duration run_spacing{};  // The time between runs when it began.
  std::optional<Gap> gap;
  std::optional<Change> change;  // The latest step down.
  std::string detail;
  std::vector<Difference> differences;  // The most telling first.
  PeerCount peers;
  Confirmation confirmation = Confirmation::kNotNeeded;
  int extra_runs = 0;
  std::string model;  // Of the device.
  std::optional<int> gpu_index;
  std::vector<std::string> command;
  int relapses = 0;
  // When the trouble last ended: in runs of the series, or for a host in minutes since 1970.
  std::optional<std::int64_t> calm_since;
  std::optional<TimePoint> closed;
  Closure closure = Closure::kRecovered;
  // These two are the times of the first and the last run that it covers. `began` is earlier than
  // `since()` after a relapse. A finding that has ended stays open if only imported runs show that.
  TimePoint began;
  std::optional<TimePoint> ended;
  RunPlace evidence_until;     // No run after this one, of any series, is part of the evidence.
  bool recovering = false;     // The series' latest run was good.
  bool cause_undone = false;   // The latest run no longer has the first difference.
  bool held_back = false;      // No fresh result has shown it yet, so nobody is told.
  std::optional<Fault> fault;  // Set in a hardware fault and a straggler.
  std::string not_the_code;    // If the commit has changed but is not to blame, the reason.
  std::optional<FabricFault> fabric;  // Set in a fabric fault.

  [[nodiscard]] TimePoint since() const { return first_bad.time; }
  bool operator==(const Finding&) const = default;
};

// The stand-in series of a finding about a host or one of its devices.
inline Series SubjectOf(const std::string& host, const std::string& device) {
  return {.key = {.metric = "", .host = host, .device = device}};
}

// The RatioPercent of a finding's gap, now and at its worst. 0 without one.
double Loss(const Finding& finding);
double WorstLoss(const Finding& finding);

// A group of findings with one likely cause, which is what people are alerted to. It stays open
// until all of its findings are closed.
struct Incident {
  IncidentId id = 0;
  IncidentKind kind = IncidentKind::kRegression;
  Severity severity = Severity::kWarning;
  TimePoint opened;
  std::optional<TimePoint> announced;  // Absent while it is muted or held back.
  std::optional<TimePoint> resolved;
  std::vector<Finding> findings;  // Never empty.
  std::vector<Action> actions;
  std::string first_host;             // Where it was first seen. Only the daemon knows this.
  std::vector<HardwareEvent> events;  // The latest that bear on it, oldest first.
  std::vector<Bisection> bisections;  // Oldest first.

  bool operator==(const Incident&) const = default;
};

// Open findings come first, and among them the largest loss.
std::vector<const Finding*> WorstFirst(const Incident& incident);
// The findings that the incident is about now: the open ones, or all of them once it is resolved.
// They are in the order of WorstFirst. The next two functions count only these.
std::vector<const Finding*> CurrentFindings(const Incident& incident);
std::vector<std::string> HostsOf(const Incident& incident);
TimePoint Since(const Incident& incident);
// Whether the incident is unannounced because only imported results show it, not because of a mute.
bool IsHeldBack(const Incident& incident);
const Action* FindAcknowledgement(const Incident& incident);

// One message about an incident. `id` is the same each time its delivery is tried.
struct Notice {
  // The first notice of the same incident on the same channel, as it was sent.
  struct Thread {
    std::string id;
    std::string headline;
  };

  std::string id;
  IncidentEvent event = IncidentEvent::kOpened;
  Incident incident;  // Empty in a test.
  std::optional<Thread> thread;
  std::string link;  // To the dashboard. May be empty.
  // The host that the incident was first announced for, and the labels that it had then.
  std::string host;
  TextMap labels;
};

}  // namespace benchwatch
