// The built-in meanings of events. The remedies for Xids follow the immediate actions in NVIDIA's
// Xid catalogue.

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "core/analysis/hardware/fault_table.h"
#include "core/base/text.h"

namespace benchwatch {
namespace {

// The first entry that matches an event applies.
struct CodeEntry {
  std::string_view codes;  // Separated by blanks. Empty for any.
  FaultRule rule;
  std::string_view qualifier;  // Empty for any.
};

using CodeEntries = std::vector<CodeEntry>;
using FaultRole = FaultRule::Role;

constexpr std::string_view kCheckCooling = "check its fans, its heat sink and the air that it gets";
constexpr std::string_view kCheckPower = "check the machine's power supplies and the card's cables";
constexpr std::string_view kCheckCable = "check the cable and the port of the switch";

FaultRule OffTheBus() {
  return {"the GPU fell off the bus", Remedy::kReboot, Part::kBus, FaultRole::kShared,
          Severity::kCritical};
}

FaultRule Lasting(FaultRule rule) {
  rule.lasts = true;
  return rule;
}

FaultRule Inspection(std::string meaning, Part part, std::string_view advice,
                     FaultRole role = FaultRole::kOwn) {
  return {std::move(meaning), Remedy::kInspect, part, role, Severity::kWarning, false, advice};
}

FaultRule ResetSign(std::string meaning) {
  return {.meaning = std::move(meaning), .role = FaultRole::kResetSign};
}

CodeEntries XidEntries() {
  using enum Part;
  using enum Remedy;
  using enum FaultRule::Role;
  constexpr std::string_view kNvlink5 = "144 145 146 147 148 149 150";
  return {
      {"8 43", {"the driver stopped a program's work, which is usually that program's fault"}},
      {"11 25 32 69 80", {"the GPU got a bad command, which is usually a program's fault"}},
      {"13", {"a kernel raised an exception, which is usually its program's fault"}},
      {"31", {"a kernel used a bad address, which is usually its program's fault"}},
      {"39 40 41 70 71 72 75 76 77 85 126 127 128 129 130 131 132 133 134 135",
       {"a program's copy failed"}},
      {"60 68 82 83 84 86 88 89 96 97 98 99 100 101 102 103 104 105 139",
       {"a program's work on video or images failed"}},
      {"45", {"the driver cleaned up after a program that was killed, or after another error"}},
      {"37 38 44 66 67 93 106 107 121 137 141 152 153 160 161",
       {"the driver noted something that needs no action"}},
      {"46 109 158", {"the GPU stopped responding", kReset}},
      {"48", {"the GPU's memory had an error that could not be corrected", kReset, kMemory}},
      {"54", Inspection("the card's power cable is not connected", kPowerAndCooling, kCheckPower)},
      {"62", {"a controller inside the GPU halted", kReset}},
      {"63", {"the GPU set a bad part of its memory aside", kNone, kMemory}},
      {"64", {"the GPU could not set a bad part of its memory aside", kReset, kMemory}},
      {"74 136 155", {"an NVLink failed", kReset, kLinks, kShared}},
      {"79", OffTheBus()},
      {"92", {"the GPU's memory has many errors that it still corrects", kCheck, kMemory}},
      {"94", {"a memory error could not be corrected, and ended one program", kCheck, kMemory}},
      {"95",
       {"a memory error could not be corrected, and affects every program on the GPU", kReset,
        kMemory}},
      {"110", {"the GPU had a security fault", kReset}},
      {"119", {"the GPU's system processor did not answer the driver", kReset, kCores, kShared}},
      {"120", {"the GPU's system processor crashed", kReset, kCores, kShared}},
      {"140", {"the driver could not recover from a memory error", kReset, kMemory}},
      {"143", {"the GPU failed to start", kReset}},
      {kNvlink5, {"an NVLink failed", kReset, kLinks, kShared}, "fatal"},
      {kNvlink5, {"an NVLink had an error that is not known to be fatal", kNone, kLinks}},
      {"154", ResetSign("the driver no longer asks for a reset"), "none"},
      {"154", {"the driver asks for a reset", kReset, kCores, kFollowOn}, "reset"},
      {"154", {"the driver asks for a reboot", kReboot, kCores, kFollowOn}, "reboot"},
      {"154", {"the driver changed its advice on recovering the GPU"}},
      {"156", {"the GPU is to take a faulty unit out of use", kReset}},
      {"157", {"the GPU could not take a faulty unit out of use", kCheck}},
      {"171 172", {"the driver gave details of a memory error", kNone, kMemory}}};
}

CodeEntries SxidEntries() {
  return {{"", {"an NVSwitch failed", Remedy::kReboot, Part::kLinks, FaultRole::kShared}, "fatal"},
          {"", {"an NVSwitch had an error that is not fatal", Remedy::kNone, Part::kLinks}}};
}

CodeEntries AmdgpuEntries() {
  using enum Part;
  using enum Remedy;
  using enum FaultRule::Role;
  return {
      {"uncorrectable", {"the GPU had an error that could not be corrected", kReset, kMemory}},
      {"poison", {"a program read data that a memory error had spoiled", kCheck, kMemory}},
      {"correctable", {"the GPU corrected an error", kNone, kMemory}},
      {"deferred", {"the GPU found a memory error in data that was not in use", kNone, kMemory}},
      {"bad-page-limit", {"the GPU has too many bad pages of memory", kReturn, kMemory}},
      {"ring-timeout", {"the driver stopped a program's work that had hung"}, "recovered"},
      {"ring-timeout", {"the GPU stopped working through its queue", kCheck, kCores, kShared}},
      {"reset-begun", {"the driver began to reset the GPU"}},
      {"reset-succeeded", ResetSign("the driver reset the GPU")},
      {"reset-failed",
       {"the driver could not reset the GPU", kReboot, kCores, kShared, Severity::kCritical}},
      {"page-fault", {"a kernel used a bad address, which is usually its program's fault"}},
      {"off-bus", OffTheBus()},
      {"overheated", Inspection("the GPU overheated", kPowerAndCooling, kCheckCooling, kShared)}};
}

CodeEntries AerEntries() {
  using enum Part;
  using enum Remedy;
  return {{"corrected", {"the PCIe link corrected an error", kNone, kBus}},
          {"nonfatal", {"a PCIe request failed, but the link still works", kNone, kBus}},
          {"fatal", {"the PCIe link failed", kReboot, kBus, FaultRole::kShared}}};
}

CodeEntries SystemEntries() {
  return {{kBootCode, ResetSign("the machine started")},
          {kDriverLoadedCode, ResetSign("the GPU driver was loaded")},
          {kLinesLostCode, {"lines of the kernel log were overwritten before they were read"}}};
}

CodeEntries CounterEntries() {
  using enum Part;
  using enum Remedy;
  using enum FaultRule::Role;
  return {
      {kRestartCode, ResetSign("the counters show that the GPU was reset")},
      {kUncorrectedCode,
       {.meaning = "the GPU has had uncorrected memory errors since its driver was loaded",
        .remedy = kCheck,
        .part = kMemory,
        .advice = "nothing if it passes its check; the errors are from before its first reading"},
       kEarlier},
      {kUncorrectedCode,
       {"the GPU's memory had errors that could not be corrected", kReset, kMemory}},
      {"remap-pending",
       Lasting({"a bad part of the GPU's memory is in use until the next reset", kReset, kMemory})},
      {"remap-failed",
       Lasting({"the GPU could not set a bad part of its memory aside", kReturn, kMemory})},
      {"reset-wanted", Lasting({"the driver asks for a reset", kReset, kCores, kFollowOn})},
      {"reboot-wanted", Lasting({"the driver asks for a reboot", kReboot, kCores, kFollowOn})},
      {"off-bus", Lasting(OffTheBus())},
      {"pcie-narrow", Lasting({"the PCIe link has lost lanes", kReseat, kBus})},
      {"links-down", Lasting({"links to other GPUs are down", kReset, kLinks, kShared})},
      {"link-fault", Lasting({"an xGMI link reports an error", kReset, kLinks, kShared})},
      {"port-down", Lasting(Inspection("the port is down", kLinks, kCheckCable, kShared))},
      {"port-slow", Lasting(Inspection("the port runs at a lower rate", kLinks, kCheckCable))},
      {"ecc-corrected", {"the GPU's memory corrected many errors", kNone, kMemory}},
      {"pcie-replays", {"the PCIe link repeated many packets", kNone, kBus}},
      {"link-errors", {"a link corrected many errors", kNone, kLinks}},
      {"link-retrained", {"a link went down and came back", kNone, kLinks}},
      {"heat",
       Lasting(Inspection("heat slows the GPU under load", kSpeed, kCheckCooling, kShared))},
      {"power-brake",
       Lasting(Inspection("a power brake slows the GPU under load", kSpeed, kCheckPower, kShared))},
      {kBelowSiblingsCode,
       Lasting(Inspection("the GPU runs well below the others under the same load", kSpeed,
                          "compare its power limit, its clock settings and its cooling with "
                          "theirs"))}};
}

const CodeEntries& EntriesOf(std::string_view source) {
  static const std::map<std::string_view, CodeEntries> entries{
      {kXidSource, XidEntries()},       {kSxidSource, SxidEntries()},
      {kAmdgpuSource, AmdgpuEntries()}, {kAerSource, AerEntries()},
      {kSystemSource, SystemEntries()}, {kCounterSource, CounterEntries()}};
  static const CodeEntries none;
  const auto found = entries.find(source);
  return found == entries.end() ? none : found->second;
}

}  // namespace

std::optional<FaultRule> FindBuiltInRule(const HardwareEvent& event) {
  if (event.source == kCheckSource) {
    std::string verb = event.qualifier == kOrdered ? "was ordered" : event.qualifier;
    if (event.qualifier == kCheckPassedInPart) verb = "passed on a part of the card";
    return FaultRule{"the " + event.code + " check " + verb};
  }
  for (const auto& [codes, rule, qualifier] : EntriesOf(event.source)) {
    if (!qualifier.empty() && qualifier != event.qualifier) continue;
    if (codes.empty() || std::ranges::count(Split(codes, " "), event.code) > 0) return rule;
  }
  return std::nullopt;
}

double MoreTellingXid(double earlier, double later) {
  // A config may call a code a fault that has no rule here.
  const auto rank = [](double xid) {
    const std::optional<FaultRule> rule = FindBuiltInRule(
        {.source = std::string(kXidSource), .code = std::to_string(static_cast<int>(xid))});
    const FaultRule known = rule.value_or(FaultRule());
    return std::tuple(known.remedy, !rule && xid > 0, xid > 0);
  };
  const bool is_tie_of_faults =
      rank(earlier) == rank(later) && std::get<Remedy>(rank(later)) != Remedy::kNone;
  return rank(earlier) > rank(later) || is_tie_of_faults ? earlier : later;
}

std::vector<std::string> BuiltInCodes(std::string_view source) {
  std::vector<std::string> all;
  for (const CodeEntry& entry : EntriesOf(source)) {
    for (std::string& code : Split(entry.codes, " ")) {
      if (std::ranges::count(all, code) == 0) all.push_back(std::move(code));
    }
  }
  return all;
}

}  // namespace benchwatch
