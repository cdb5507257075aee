#include "core/analysis/fabric/fabric_assessment.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "core/base/text.h"
#include "core/base/units.h"

namespace benchwatch {
namespace {

// A clearly good test is this share of the way from the floor to what is expected.
constexpr double kClearMargin = 1.0 / 3;
// A node that has recovered is tested early until it has had this many good tests.
constexpr int kTestsOfRecovery = 3;
// Early tests end when this many more than are needed, or this many without a result, settle
// nothing.
constexpr int kSpareTests = 3;
constexpr std::size_t kMachinesToCross = 2;

Calm CalmOf(const CulpritSearch& search, const FabricNode& node) {
  Calm calm;
  for (const FabricTest* test : node.tests) {
    const FabricTest::End& end = test->EndOf(node);
    const bool is_wrong = test->outcome == Outcome::kWrong;
    const bool is_bad = (node.is_nic() && !end.run->fallback.empty()) ||
                        ((is_wrong || test->IsSlowOrFailed()) && !search.IsExplained(*test, node));
    if (!is_bad && !test->Clears(node)) continue;
    calm.has_bad_tests = calm.has_bad_tests || is_bad;
    calm.tests = test->Clears(node, kClearMargin) ? calm.tests + 1 : 0;
    calm.latest = end.run->time;
    for (const LinkFigure figure : kLinkFigures) {
      const Better better = figure == kDelay ? Better::kLower : Better::kHigher;
      calm.levels[figure] = end.scores[figure] ? ValueOfScore(*end.scores[figure], better) : 0;
    }
  }
  return calm;
}

// Whether the last tests of `node` were good, but too few to end the run of bad ones before them.
bool IsRecovering(const CulpritSearch& search, const FabricNode& node) {
  int good = 0;
  int bad_before = 0;
  for (const FabricTest* test : node.tests) {
    if (test->Clears(node)) {
      ++good;
    } else if (test->IsSlowOrFailed() && !search.IsExplained(*test, node)) {
      bad_before = std::exchange(good, 0) > 0 ? 1 : bad_before + 1;
    }
  }
  return good > 0 && good < kTestsOfRecovery && bad_before >= search.tests_needed();
}

// What is known of one node, apart from its fault.
struct NodeSuspicion {
  bool is_suspect = false;
  bool wants_test = false;
};

NodeSuspicion SuspicionOf(const CulpritSearch& search, const FabricNode& node) {
  if (search.CulpritOf(node) != nullptr || node.members.size() == 1) return {};
  const FabricTests streak = search.Streak(node);
  if (node.is_nic() && !search.WrongTests(node).empty()) return {true, true};
  if (streak.empty()) return {false, IsRecovering(search, node)};
  const int per_round = node.is_nic() ? 1 : static_cast<int>(kMachinesToCross);
  // Tests with slower partners neither clear a node nor count against it, so they count here too.
  const auto tried = std::ranges::count_if(node.tests, [&streak](const FabricTest* test) {
    return test->round() >= streak.front()->round();
  });
  const int most = std::min(search.tests_needed() + kSpareTests, int{PairedHistory::kRecentRuns});
  return {true, tried < std::ptrdiff_t{most} * per_round};
}

std::string SummaryOf(const FabricNode& nic) {
  if (nic.tests.empty()) return "";
  const FabricTest& test = *nic.tests.back();
  if (test.is_set_up_fault) return "could not start";
  if (test.outcome != Outcome::kOk) return std::string(ToString(test.outcome));
  constexpr std::array kWords{"sends", "receives", "latency"};
  std::vector<std::string> parts;
  for (const LinkFigure figure : kLinkFigures) {
    const std::optional<double>& score = test.EndOf(nic).scores[figure];
    if (!score) continue;
    const Series& series = nic.histories[figure]->series;
    parts.push_back(fmt::format("{} {}", kWords.at(figure),
                                FormatQuantity(ValueOfScore(*score, series.better), series.unit)));
  }
  return Join(parts, ", ");
}

// Two machines that have only met each other are each other's only peers.
bool HasOwnReference(const FabricNode& nic, bool has_peers) {
  const LinkReference::Basis basis = nic.references[kSending].basis;
  return nic.history().within.blocks > 0 || basis == LinkReference::Basis::kLimit ||
         (basis != LinkReference::Basis::kNone && has_peers);
}

class Assessor {
 public:
  Assessor(const FabricGraph& graph, const CulpritSearch& search) : graph_(graph), search_(search) {
    for (const FabricNode& uplink : graph.uplinks) {
      uplinks_[&uplink] = {SuspicionOf(search, uplink), CalmOf(search, uplink)};
    }
  }

  FabricAssessment Run() {
    const bool has_peers = std::ranges::any_of(graph_.nics, [this](const FabricNode& nic) {
      return nic.host() != graph_.nics.front().host() && nic.host() != graph_.nics.back().host();
    });
    for (const FabricNode& nic : graph_.nics) {
      const NodeSuspicion suspicion = SuspicionOf(search_, nic);
      NicAssessment& assessed = result_.nics.emplace_back(Assess(nic));
      assessed.is_suspect = suspicion.is_suspect;
      assessed.is_cleared =
          !nic.tests.empty() && nic.tests.back()->Clears(nic) && HasOwnReference(nic, has_peers);
      Record(nic, suspicion);
      result_.awaits_time =
          result_.awaits_time || (suspicion.is_suspect && !search_.WrongTests(nic).empty());
    }
    for (const FabricNode& uplink : graph_.uplinks) {
      if (uplinks_[&uplink].suspicion.wants_test) AskForCrossings(uplink);
    }
    return std::move(result_);
  }

 private:
  struct UplinkState {
    NodeSuspicion suspicion;
    Calm calm;
  };

  NicAssessment Assess(const FabricNode& nic) {
    NicAssessment assessed{.host = nic.host(),
                           .device = nic.device(),
                           .group = nic.group,
                           .summary = SummaryOf(nic),
                           .own = CalmOf(search_, nic),
                           .crossing = uplinks_[nic.uplink].calm};
    for (const PairedHistory* history : nic.histories) {
      if (history != nullptr) assessed.series.push_back(history->series.id);
    }
    if (!nic.tests.empty()) {
      const FabricTest& latest = *nic.tests.back();
      assessed.last_round = latest.round();
      assessed.partner = latest.OtherEnd(nic).nic->host();
      assessed.had_bad_test = latest.outcome != Outcome::kOk || latest.IsSlowOrFailed() ||
                              (latest.fell_back && latest.EndOf(nic).run->fallback.empty());
    }
    const Culprit* culprit = search_.CulpritOf(nic);
    if (culprit == nullptr) culprit = search_.CulpritOf(*nic.uplink);
    if (culprit == nullptr) return assessed;
    // All the NICs of one culprit get the same words.
    const auto [described, is_new] = descriptions_.try_emplace(culprit);
    if (is_new) described->second = DescribeCulprit(search_, *culprit, nic);
    assessed.fault = described->second;
    return assessed;
  }

  PairingRecord& RecordOf(const FabricNode& nic) {
    return result_.records[{nic.host(), nic.history().offer}];
  }

  // A machine is trusted no more than the worst of its NICs.
  void Record(const FabricNode& nic, NodeSuspicion suspicion) {
    const std::vector<PairedRun>& runs = nic.history().recent;
    PairingRecord& record = RecordOf(nic);
    Trust trust = nic.tests.empty() ? Trust::kUntested : Trust::kGood;
    if (suspicion.is_suspect) trust = Trust::kSuspect;
    if (search_.CulpritOf(nic) != nullptr) trust = Trust::kFaulty;
    record.trust = record.partners.empty() ? trust : std::max(record.trust, trust);
    record.uplink_in_doubt = record.uplink_in_doubt || uplinks_[nic.uplink].suspicion.is_suspect ||
                             search_.CulpritOf(*nic.uplink) != nullptr;
    if (record.partners.empty()) {
      record.speed = nic.history().speed;
      record.crossed_last = runs.back().partner.group != nic.group;
      for (auto run = runs.rbegin(); run != runs.rend(); ++run) {
        record.partners.push_back(run->partner.host);
      }
    }
    if (nic.tests.empty()) return;
    const FabricTest& latest = *nic.tests.back();
    record.last_round = std::max(record.last_round, latest.round());
    const auto without_result = std::ranges::count_if(
        runs, [&latest](const PairedRun& run) { return run.partner.round > latest.round(); });
    const bool has_new_fallback = !latest.EndOf(nic).run->fallback.empty() &&
                                  trust != Trust::kFaulty && !nic.history().may_fall_back;
    if ((suspicion.wants_test || has_new_fallback) && without_result < kSpareTests) {
      record.wants_retest = true;
    }
    if (latest.outcome == Outcome::kFailed && trust >= Trust::kSuspect) {
      record.listens = !latest.EndOf(nic).run->partner.listens;
    }
  }

  // Good machines are chosen, and among them those whose last test was within the group.
  void AskForCrossings(const FabricNode& uplink) {
    std::vector<PairingRecord*> records;
    records.reserve(uplink.members.size());
    for (const FabricNode* member : uplink.members) records.push_back(&RecordOf(*member));
    std::ranges::stable_sort(records, {}, [](const PairingRecord* record) {
      return std::pair(record->trust, record->crossed_last);
    });
    records.resize(std::min(records.size(), kMachinesToCross));
    for (PairingRecord* record : records) {
      if (record->trust <= Trust::kUntested) record->wants_retest = record->wants_crossing = true;
    }
  }

  const FabricGraph& graph_;
  const CulpritSearch& search_;
  std::unordered_map<const FabricNode*, UplinkState> uplinks_;
  std::unordered_map<const Culprit*, NicFault> descriptions_;
  FabricAssessment result_;
};

}  // namespace

FabricAssessment AssessFabric(const FabricGraph& graph, const CulpritSearch& search) {
  return Assessor(graph, search).Run();
}

}  // namespace benchwatch
