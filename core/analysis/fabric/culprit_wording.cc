// The title and the evidence of a fault in the fabric.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/analysis/fabric/fabric_assessment.h"
#include "core/analysis/statistics.h"
#include "core/base/text.h"
#include "core/base/units.h"

namespace benchwatch {
namespace {

// "a", "a and b", "a, b, c and 4 more".
std::string ListSome(const std::set<std::string>& names) {
  constexpr std::size_t kListed = 3;
  std::vector<std::string> listed(names.begin(), names.end());
  if (listed.size() > kListed + 1) {
    listed.resize(kListed);
    listed.push_back(fmt::format("{} more", names.size() - kListed));
  }
  if (listed.size() < 2) return Join(listed, "");
  const std::string last = listed.back();
  listed.pop_back();
  return fmt::format("{} and {}", Join(listed, ", "), last);
}

std::string PlaceOf(const Culprit& culprit) {
  std::set<std::string> names;
  for (const FabricNode* node : culprit.nodes) {
    const std::string group = node->group.empty() ? "the machines without a group" : node->group;
    names.insert(node->is_nic() ? node->host() : group);
  }
  // What many have in common keeps its name, and so its incident, while more of them join it.
  if (culprit.scope == FaultScope::kNic && culprit.symptom != LinkSymptom::kSetUp) return "";
  if (culprit.symptom == LinkSymptom::kFallback) return "several machines";
  return culprit.scope == FaultScope::kShared || names.size() > 2 ? "the fabric" : ListSome(names);
}

// What the title says is slow, fails or damages data.
std::string NameOfTraffic(const Culprit& culprit) {
  if (culprit.scope == FaultScope::kNic) return "traffic with other machines";
  if (culprit.scope == FaultScope::kPair) return "traffic between them";
  if (culprit.scope == FaultScope::kShared) return "traffic between machines";
  return culprit.nodes.size() == 1 ? "traffic with other groups" : "traffic between the groups";
}

std::string AdviceOn(const Culprit& culprit) {
  if (culprit.symptom == LinkSymptom::kSetUp) {
    return "let the machines reach each other's unprivileged TCP ports, and the addresses of their "
           "NICs; behind NAT or a proxy, set `address` under [fabric] in the agent's file";
  }
  switch (culprit.scope) {
    case FaultScope::kNic:
      return "look at this NIC, its PCIe link, its cable and its switch port";
    case FaultScope::kPair:
      return "either machine may be the cause, or the path between them; look at both";
    case FaultScope::kGroup:
      return "look at the switches' uplinks, and at other traffic on them";
    default:
      return "look at what these machines share: switches, routing, drivers and other traffic";
  }
}

std::string NameOfBasis(const FabricNode& node, LinkReference::Basis basis) {
  if (basis == LinkReference::Basis::kHistory) return "usual";
  if (basis == LinkReference::Basis::kLimit) return "the limit";
  return node.is_nic() ? "that of like NICs" : "that of other groups";
}

void DescribeSlowness(const Culprit& culprit, const FabricNode& node, const FabricTests& tests,
                      NicFault& described) {
  const LinkFigure figure = SlowestFigure(node, tests);
  std::vector<double> scores;
  bool is_both_ways = true;
  for (const FabricTest* test : tests) {
    const FabricTest::End& end = test->EndOf(node);
    if (end.is_slow[figure]) scores.push_back(*end.scores[figure]);
    if (end.is_slow[figure] && end.is_slow[kSending] != end.is_slow[kReceiving])
      is_both_ways = false;
  }
  std::string traffic = NameOfTraffic(culprit);
  if (2 * scores.size() <= tests.size()) {
    described.fault.what = traffic + " keeps failing";
    const auto failed = std::ranges::find(tests, Outcome::kFailed, &FabricTest::outcome);
    if (failed != tests.end() && !(*failed)->detail.empty())
      described.evidence.emplace_back((*failed)->detail);
    return;
  }
  const Series& series = tests.back()->EndOf(node).nic->histories[figure]->series;
  const LinkReference& reference = node.references[figure];
  const double level = ValueOfScore(Median(scores), series.better);
  const double expected = ValueOfScore(reference.expected, series.better);
  described.gap = {expected, level, level};
  if (figure == kDelay) {
    traffic = "the latency of " + traffic;
  } else if (!is_both_ways && culprit.nodes.size() == 1) {
    traffic = (figure == kSending ? "outgoing " : "incoming ") + traffic;
  }
  described.fault.what =
      fmt::format("{} is {} {} than {}, {} against {}", traffic,
                  FormatPercent(100 * (level - expected) / expected),
                  figure == kDelay ? "higher" : "slower", NameOfBasis(node, reference.basis),
                  FormatValue(level), FormatQuantity(expected, series.unit));
  if (!is_both_ways && culprit.scope == FaultScope::kPair) {
    described.evidence.push_back(
        fmt::format("it is slow only {} {}", figure == kSending ? "from" : "towards", node.host()));
  }
}

std::string DescribeTests(const Culprit& culprit, const FabricNode& node,
                          const FabricTests& tests) {
  const std::string count = Count(std::ssize(tests), "test");
  if (culprit.scope == FaultScope::kPair) {
    return fmt::format("seen in {}; no test with a third machine has told them apart", count);
  }
  if (culprit.nodes.size() > 1) {
    return fmt::format("seen on {} in {} or so each; no good partner tells them apart",
                       Count(std::ssize(culprit.nodes), node.is_nic() ? "NIC" : "uplink"), count);
  }
  std::set<std::string> partners;
  std::set<std::string> own;
  for (const FabricTest* test : tests) {
    const FabricNode& partner = *test->OtherEnd(node).nic;
    partners.insert(node.is_nic() || partner.group.empty() ? partner.host() : partner.group);
    own.insert(test->EndOf(node).nic->host());
  }
  return fmt::format("seen in {}{} with {}; no partner is to blame", count,
                     node.is_nic() ? "" : " of " + ListSome(own), ListSome(partners));
}

void DescribeFallback(const FabricNode& nic, NicFault& described) {
  std::string reason;
  for (const PairedRun& run : nic.history().recent) {
    if (run.outcome != Outcome::kOk) continue;
    if (reason.empty()) described.since = run.time;
    reason = run.fallback;
  }
  described.fault.what = "traffic has fallen back from RDMA to TCP";
  described.evidence = {reason,
                        "what to do: look at the RDMA driver, its libraries, and the limit "
                        "of locked memory"};
}

// The set-up belongs to the whole network, so it is no machine's own fault even if only one
// suffers.
void DescribeSetUp(const Culprit& culprit, const FabricTests& tests, NicFault& described) {
  if (culprit.scope == FaultScope::kNic) described.fault.scope = FaultScope::kShared;
  described.fault.what = NameOfTraffic(culprit) + " cannot start, which points at the set-up";
  const auto failed = std::ranges::find(tests, true, &FabricTest::is_set_up_fault);
  // The detail ends with advice of its own.
  if (failed != tests.end())
    described.evidence.emplace_back((*failed)->detail.substr(0, (*failed)->detail.find(';')));
}

}  // namespace

NicFault DescribeCulprit(const CulpritSearch& search, const Culprit& culprit,
                         const FabricNode& nic) {
  NicFault described{.fault = {.scope = culprit.scope, .place = PlaceOf(culprit)}};
  if (culprit.symptom == LinkSymptom::kFallback) {
    DescribeFallback(nic, described);
    return described;
  }
  const FabricNode& node = culprit.scope == FaultScope::kGroup ? *nic.uplink : nic;
  const bool is_wrong = culprit.symptom == LinkSymptom::kWrongData;
  FabricTests tests = is_wrong ? search.WrongTests(node) : search.Streak(node);
  // Other culprits may since have accounted for all of its tests.
  if (tests.empty()) tests = {node.tests.back()};
  described.since = tests.front()->EndOf(node).run->time;
  if (is_wrong) {
    described.severity = Severity::kCritical;
    described.fault.what = NameOfTraffic(culprit) + " arrives with wrong bits";
    if (!tests.back()->detail.empty()) described.evidence.emplace_back(tests.back()->detail);
  } else if (culprit.symptom == LinkSymptom::kSetUp) {
    DescribeSetUp(culprit, tests, described);
  } else {
    // Tests that never started say nothing about the speed.
    if (!std::ranges::all_of(tests, &FabricTest::is_set_up_fault))
      std::erase_if(tests, [](const FabricTest* test) { return test->is_set_up_fault; });
    DescribeSlowness(culprit, node, tests, described);
  }
  described.evidence.push_back(DescribeTests(culprit, node, tests));
  described.evidence.push_back("what to do: " + AdviceOn(culprit));
  return described;
}

}  // namespace benchwatch
