#include "core/model/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/base/text.h"
#include "core/model/commits/commit_range.h"
#include "core/model/commits/fingerprint.h"
#include "core/model/hardware/limiter.h"
#include "core/model/partner_result.h"
#include "core/model/wording/bisection_wording.h"

namespace benchwatch {
namespace {

using Source = Difference::Source;

struct Term {
  std::string_view name;
  CauseHint hint;
  std::string_view subject;
  std::string_view prefix;
  std::string_view suffix;
};

constexpr std::array<Term, 25> kTerms{{
    {"pcie_width", CauseHint::kFault, "the PCIe link", "x"},
    {"pcie_generation", CauseHint::kFault, "the PCIe link", "generation "},
    {"ecc_uncorrected", CauseHint::kFault, "the count of uncorrected memory errors"},
    {"ecc_corrected", CauseHint::kFault, "the count of corrected memory errors"},
    {"last_xid", CauseHint::kFault, "the last Xid event"},
    {"rdma_fallback", CauseHint::kFault, "the reason for a fall back from RDMA to TCP"},
    {"transport", CauseHint::kSetup, "the transport"},
    {"nic_speed", CauseHint::kSetup, "the NIC's speed"},
    {"gpu_memory", CauseHint::kSetup, "GPU memory"},
    {"power_limit_w", CauseHint::kSetup, "the power limit", "", " W"},
    {"vbios", CauseHint::kSetup, "the VBIOS"},
    {"partition", CauseHint::kSetup, "the partition mode"},
    {"gpu", CauseHint::kSetup, "the GPU"},
    {"cpu", CauseHint::kSetup, "the CPU"},
    {"pci_address", CauseHint::kSetup, "the PCI address"},
    {"numa_node", CauseHint::kSetup, "the NUMA node"},
    {"driver", CauseHint::kSoftware, "the driver"},
    {"runtime", CauseHint::kSoftware, "the runtime"},
    {"blas", CauseHint::kSoftware, "the BLAS library"},
    {"ucx", CauseHint::kSoftware, "UCX"},
    {"kernel", CauseHint::kSoftware, "the kernel"},
    {"throttle_reasons", CauseHint::kClocks, "throttling"},
    {"clock_mhz", CauseHint::kClocks, "the clock", "", " MHz"},
    {"memory_clock_mhz", CauseHint::kClocks, "the memory clock", "", " MHz"},
    {"temperature_c", CauseHint::kClocks, "the temperature", "", " °C"},
}};

bool IsLimiter(const Difference& difference) {
  return difference.source == Source::kTelemetry && difference.name == kLimitedBy;
}

std::string DescribeLimiter(const Difference& difference, bool of_peers) {
  std::string text = difference.after + " held it back";
  if (!difference.before.empty())
    return fmt::format("{} ({}: {})", text, of_peers ? "the others" : "before", difference.before);
  return difference.after == ToString(Limiter::kPowerLimit) ? text + ", as is normal" : text;
}

Term TermFor(const Difference& difference) {
  if (IsLimiter(difference)) {
    const bool is_abnormal = difference.after == ToString(Limiter::kHeat) ||
                             difference.after == ToString(Limiter::kPowerSupply);
    return {"", is_abnormal ? CauseHint::kClocks : CauseHint::kNone};
  }
  if (difference.source == Source::kCommit) return {"", CauseHint::kCode, "the commit"};
  if (difference.source == Source::kCounter) return {"", CauseHint::kCode, difference.name};
  if (IsFingerprint(difference.name)) return {"", CauseHint::kCode, "the program's hash"};
  if (difference.name == kBuild) return {"", CauseHint::kSoftware, "the same commit's build"};
  const auto* found = std::ranges::find(kTerms, difference.name, &Term::name);
  return found != kTerms.end() ? *found : Term{"", CauseHint::kSoftware, difference.name};
}

bool IsSparedElsewhere(const Finding& finding) {
  return finding.peers.spared >= 2 && finding.peers.moved == 0;
}

// A finding with the incident's most common clue, where kNone counts least.
const Finding& Typical(const Incident& incident) {
  std::map<CauseHint, int> votes;
  const std::vector<const Finding*> findings = CurrentFindings(incident);
  for (const Finding* finding : findings) {
    if (const CauseHint hint = CauseHintOf(*finding); hint != CauseHint::kNone) ++votes[hint];
  }
  return *std::ranges::max(
      findings, {}, [&votes](const Finding* finding) { return votes[CauseHintOf(*finding)]; });
}

std::string ListDifferences(const Finding& finding, bool of_peers) {
  constexpr std::size_t kListed = 3;
  std::vector<std::string> parts;
  for (const Difference& difference : finding.differences) {
    if (parts.size() < kListed || IsLimiter(difference))
      parts.push_back(Describe(difference, of_peers));
  }
  if (!finding.not_the_code.empty()) parts.push_back(finding.not_the_code);
  return parts.empty() ? "no recorded difference" : Join(parts, "; ");
}

Cause CauseOf(const Finding& finding, IncidentKind kind, bool one_host) {
  switch (CauseHintOf(finding)) {
    case CauseHint::kSoftware:
      return Cause::kSoftware;
    case CauseHint::kCode:
      return finding.not_the_code.empty() ? Cause::kCode : Cause::kUnknown;
    case CauseHint::kNone: {
      const bool alone = finding.peers.compared > 0 && finding.peers.moved == 0;
      return one_host && (alone || kind == IncidentKind::kSlowerThanPeers) ? Cause::kMachine
                                                                           : Cause::kUnknown;
    }
    default:
      return Cause::kMachine;
  }
}

}  // namespace

CauseHint CauseHintOf(const Difference& difference) { return TermFor(difference).hint; }

bool HasKnownMeaning(const Difference& difference) {
  return difference.source != Source::kEnvironment ||
         std::ranges::count(kTerms, difference.name, &Term::name) > 0;
}

CauseHint CauseHintOf(const Finding& finding) {
  if (finding.differences.empty()) return CauseHint::kNone;
  return IsSparedElsewhere(finding) ? CauseHint::kFault : CauseHintOf(finding.differences.front());
}

std::string CauseKey(const Finding& finding) {
  const CauseHint hint = CauseHintOf(finding);
  if (hint != CauseHint::kSetup && hint != CauseHint::kSoftware && hint != CauseHint::kCode)
    return "";
  return fmt::format("{}={}", finding.differences.front().name, finding.differences.front().after);
}

std::string_view ToString(Cause cause) {
  constexpr std::array<std::string_view, 3> kNames{"code", "software", "machine"};
  return NameOf(cause, kNames);
}

bool HaveOthersRecovered(const Incident& incident) {
  const std::vector<std::string> hosts = HostsOf(incident);
  return std::ranges::any_of(incident.findings, [&hosts](const Finding& finding) {
    return finding.closed && finding.closure == Closure::kRecovered &&
           !std::ranges::binary_search(hosts, finding.series.key.host);
  });
}

Diagnosis Diagnose(const Incident& incident) {
  if (auto diagnosis = DiagnoseByBisection(incident)) return *diagnosis;
  const Finding& finding = Typical(incident);
  const bool one_host = HostsOf(incident).size() == 1;
  std::string evidence = ListDifferences(finding, incident.kind == IncidentKind::kSlowerThanPeers);
  if (IsSparedElsewhere(finding)) {
    evidence += fmt::format(", but {} like it have the same and are fine", finding.peers.spared);
  }
  Cause cause = CauseOf(finding, incident.kind, one_host);
  if (finding.cause_undone && !finding.recovering && !finding.closed) {
    cause = Cause::kUnknown;
    evidence += "; that has since been undone, without effect";
  }
  // The last host of many is not at fault if it is only the last to recover.
  if (cause == Cause::kUnknown && one_host && !finding.recovering &&
      HaveOthersRecovered(incident)) {
    cause = Cause::kMachine;
    evidence += ", and the other hosts have recovered";
  }
  if (cause == Cause::kUnknown) return {cause, evidence};
  const char* machine = one_host ? "this machine" : "these machines";
  const char* other = cause == Cause::kCode ? "the code" : "the software stack";
  return {cause,
          fmt::format("likely {}: {}", cause == Cause::kMachine ? machine : other, evidence)};
}

std::string Describe(const Difference& difference, bool of_peers) {
  if (IsLimiter(difference)) return DescribeLimiter(difference, of_peers);
  if (difference.name == kRdmaFallback && !difference.after.empty())
    return "the NIC has fallen back from RDMA to TCP, because " + difference.after;
  const Term term = TermFor(difference);
  const auto spell = [&](const std::string& value) {
    if (value.empty()) return std::string("not recorded");
    const bool is_hash = difference.source == Source::kCommit || IsFingerprint(difference.name) ||
                         difference.name == kBuild;
    return fmt::format("{}{}{}", term.prefix, is_hash ? ShortCommit(value) : value, term.suffix);
  };
  const std::string before = spell(difference.before);
  return fmt::format("{} is {}, {}", term.subject, spell(difference.after),
                     of_peers ? before + " on the others" : "was " + before);
}

}  // namespace benchwatch
