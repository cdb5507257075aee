#include "core/analysis/fabric/culprits.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>
#include <utility>

namespace benchwatch {
namespace {

using NodeSet = std::set<const FabricNode*>;

constexpr int kFewestBadTests = 3;
constexpr int kMostBadTests = 10;
// The chance in each round that bad luck alone gives some NIC of the fleet a long enough streak.
constexpr double kChanceOfFalseStreak = 3e-4;
// Wrong data may come only now and then, so it counts until this many tests have followed it.
constexpr std::ptrdiff_t kTestsAfterWrongData = 6;
// Both ends get this many tests with others before wrong data is put down to their pair.
constexpr std::ptrdiff_t kTestsToTraceWrongData = 2;

std::ptrdiff_t CountTestsAfter(const FabricNode& node, const FabricTest& test) {
  return std::ranges::count_if(
      node.tests, [&test](const FabricTest* other) { return other->round() > test.round(); });
}

// Whether both NICs of a bad test were fine again within their next two tests.
bool WasPassing(const FabricTest& test) {
  return std::ranges::all_of(test.ends, [&test](const FabricTest::End& end) {
    const FabricTests& tests = end.nic->tests;
    const auto next = std::ranges::find(tests, &test) + 1;
    return std::any_of(next, next + std::min<std::ptrdiff_t>(2, tests.end() - next),
                       [](const FabricTest* later) { return !later->IsSlowOrFailed(); });
  });
}

int CountTestsNeeded(const FabricGraph& graph) {
  // The last two tests before a repair look passing too.
  constexpr double kBeforeRepair = 2;
  const auto passing = std::ranges::count_if(graph.tests, [](const FabricTest& test) {
    return test.IsSlowOrFailed() && !test.crosses() && WasPassing(test);
  });
  const double chance = std::max(0.0, static_cast<double>(passing) - kBeforeRepair) /
                        static_cast<double>(std::max<std::size_t>(1, graph.tests.size()));
  int needed = kFewestBadTests;
  while (needed<kMostBadTests&& static_cast<double>(graph.nics.size()) * std::pow(chance, needed)>
             kChanceOfFalseStreak) {
    ++needed;
  }
  return needed;
}

std::ptrdiff_t CountBadIn(LinkFigure figure, const FabricNode& node, const FabricTests& tests) {
  return std::ranges::count_if(tests, [&](const FabricTest* test) {
    return (test->outcome == Outcome::kFailed && !test->is_set_up_fault) ||
           test->EndOf(node).is_slow[figure];
  });
}

// A fault shows in the same figure each time, and chance does not.
std::ptrdiff_t CountAlike(const FabricNode& node, const FabricTests& tests) {
  return std::max(CountBadIn(SlowestFigure(node, tests), node, tests),
                  std::ranges::count(tests, true, &FabricTest::is_set_up_fault));
}

// Whether `witness` was cleared in the round of `test` or later, and while `streak` went on. A
// later round would not do, since everything is cleared once the whole fabric has recovered.
bool WasClearedAfter(const FabricNode& witness, const FabricTest& test, const FabricTests& streak) {
  return std::ranges::any_of(witness.tests, [&](const FabricTest* other) {
    return other->round() >= test.round() && other->round() <= streak.back()->round() &&
           other->Clears(witness);
  });
}

// The same, or its test before `test` cleared it during `streak` and it has had none since.
bool IsKnownGood(const FabricNode& witness, const FabricTest& test, const FabricTests& streak) {
  if (WasClearedAfter(witness, test, streak)) return true;
  const FabricTests& tests = witness.tests;
  if (tests.size() < 2 || tests.back() != &test) return false;
  const FabricTest& before = *tests[tests.size() - 2];
  return before.round() >= streak.front()->round() && before.Clears(witness);
}

// Whether the good tests of others leave only `node`, or what lies behind it, to explain `streak`.
bool IsSingledOut(const FabricNode& node, const FabricTests& streak) {
  NodeSet good_partners;
  bool has_no_other_cause = false;
  for (const FabricTest* test : streak) {
    const FabricNode* partner = test->OtherEnd(node).nic;
    if (IsKnownGood(*partner, *test, streak)) good_partners.insert(partner);
    const auto is_ruled_out = [&](const FabricNode* other) {
      return other == &node || other->uplink == &node || WasClearedAfter(*other, *test, streak);
    };
    has_no_other_cause =
        has_no_other_cause || std::ranges::all_of(test->Candidates(), is_ruled_out);
  }
  return has_no_other_cause && good_partners.size() >= 2;
}

NodeSet OwnNics(const FabricNode& node, const FabricTests& tests) {
  NodeSet nics;
  for (const FabricTest* test : tests) nics.insert(test->EndOf(node).nic);
  return nics;
}

// Whether one of the last `count` tests of `nic` was bad, and within its group.
bool WasBadWithinGroup(const FabricNode& nic, int count) {
  const auto first = nic.tests.end() - std::min<std::ptrdiff_t>(count, std::ssize(nic.tests));
  return std::any_of(first, nic.tests.end(), [](const FabricTest* test) {
    return !test->crosses() && test->IsSlowOrFailed();
  });
}

// Whether the machines that have had the bad tests of `uplink` are too many to be bad all at once.
// Of only two, one may be bad and the other unlucky. So each must have had `each` bad tests, in the
// same directions as the other, and they must not have been bad with each other.
bool AreTooManyToBeBad(const FabricNode& uplink, const FabricTests& streak, int each) {
  if (uplink.members.size() > 2) return OwnNics(uplink, streak).size() > 2;
  std::set<std::pair<bool, bool>> directions;
  for (const FabricNode* nic : uplink.members) {
    FabricTests own = streak;
    std::erase_if(own, [&](const FabricTest* test) { return test->EndOf(uplink).nic != nic; });
    if (CountAlike(uplink, own) < each || WasBadWithinGroup(*nic, each + 1)) return false;
    directions.emplace(CountBadIn(kSending, uplink, own) >= each,
                       CountBadIn(kReceiving, uplink, own) >= each);
  }
  return directions.size() == 1;
}

// The node at the other end that is of the same sort as `node`.
const FabricNode* Counterpart(const FabricNode& node, const FabricTest& test) {
  return node.is_nic() ? test.OtherEnd(node).nic : test.OtherEnd(node).uplink;
}

std::size_t CountHosts(const std::vector<const FabricNode*>& nics) {
  std::set<std::string_view> hosts;
  for (const FabricNode* nic : nics) hosts.insert(nic->host());
  return hosts.size();
}

}  // namespace

LinkFigure SlowestFigure(const FabricNode& node, const FabricTests& tests) {
  return std::ranges::max(kLinkFigures, {},
                          [&](LinkFigure figure) { return CountBadIn(figure, node, tests); });
}

CulpritSearch::CulpritSearch(const FabricGraph& graph, TimePoint overdue)
    : graph_(graph), tests_needed_(CountTestsNeeded(graph)) {
  FindWrongData(overdue);
  FindFallbacks();
  // All NICs are judged before any is added, so that their order makes no difference.
  std::vector<Culprit> bad_nics;
  for (const FabricNode& nic : graph.nics) {
    if (CulpritOf(nic) == nullptr && IsBadNic(nic)) {
      bad_nics.push_back({FaultScope::kNic, SymptomOf(nic), {&nic}});
    }
  }
  for (Culprit& culprit : bad_nics) Add(std::move(culprit));
  std::vector<Culprit> bad_uplinks;
  for (const FabricNode& uplink : graph.uplinks) {
    if (CulpritOf(uplink) == nullptr && IsBadUplink(uplink)) {
      bad_uplinks.push_back({FaultScope::kGroup, SymptomOf(uplink), {&uplink}});
    }
  }
  for (Culprit& culprit : bad_uplinks) Add(std::move(culprit));
  FindSharedCauses(graph.nics);
  FindSharedCauses(graph.uplinks);
}

void CulpritSearch::Add(Culprit culprit) {
  for (const FabricNode* node : culprit.nodes) positions_.emplace(node, culprits_.size());
  culprits_.push_back(std::move(culprit));
}

// The set-up is the cause unless the other bad tests are enough to name the node.
LinkSymptom CulpritSearch::SymptomOf(const FabricNode& node) const {
  const FabricTests streak = Streak(node);
  const bool is_set_up =
      CountBadIn(SlowestFigure(node, streak), node, streak) < tests_needed_ &&
      std::ranges::count(streak, true, &FabricTest::is_set_up_fault) >= tests_needed_;
  return is_set_up ? LinkSymptom::kSetUp : LinkSymptom::kSlowOrFailing;
}

const Culprit* CulpritSearch::CulpritOf(const FabricNode& node) const {
  const auto found = positions_.find(&node);
  return found == positions_.end() ? nullptr : &culprits_[found->second];
}

bool CulpritSearch::IsExplained(const FabricTest& test, const FabricNode& node) const {
  const Culprit* own = CulpritOf(node);
  return std::ranges::any_of(test.Candidates(), [&](const FabricNode* other) {
    const Culprit* culprit = CulpritOf(*other);
    if (culprit == nullptr || culprit == own || culprit->scope == FaultScope::kPair) return false;
    return test.outcome != Outcome::kWrong || culprit->symptom == LinkSymptom::kWrongData;
  });
}

FabricTests CulpritSearch::Streak(const FabricNode& node) const {
  FabricTests streak;
  std::optional<TimePoint> cleared;
  for (const FabricTest* test : node.tests) {
    if (test->Clears(node)) {
      cleared = test->round();
      streak.clear();
    } else if (test->IsSlowOrFailed() && test->round() != cleared && !IsExplained(*test, node)) {
      streak.push_back(test);
    }
  }
  return streak;
}

FabricTests CulpritSearch::WrongTests(const FabricNode& node) const {
  FabricTests wrong;
  for (const FabricTest* test : node.tests) {
    if (test->outcome == Outcome::kWrong && !IsExplained(*test, node)) wrong.push_back(test);
  }
  if (!wrong.empty() && CountTestsAfter(node, *wrong.back()) >= kTestsAfterWrongData) wrong.clear();
  return wrong;
}

// A NIC says itself that it could not use RDMA, so no partner is needed to show it.
void CulpritSearch::FindFallbacks() {
  std::vector<const FabricNode*> nics;
  for (const FabricNode& nic : graph_.nics) {
    int in_a_row = 0;
    for (const PairedRun& run : nic.history().recent) {
      if (run.outcome == Outcome::kOk) in_a_row = run.fallback.empty() ? 0 : in_a_row + 1;
    }
    if (in_a_row >= 2 && !nic.history().may_fall_back && CulpritOf(nic) == nullptr) {
      nics.push_back(&nic);
    }
  }
  // So many machines at once have their software in common.
  if (CountHosts(nics) >= 3) return Add({FaultScope::kShared, LinkSymptom::kFallback, nics});
  for (const FabricNode* nic : nics) Add({FaultScope::kNic, LinkSymptom::kFallback, {nic}});
}

// It has had wrong data with two partners that have had none with anybody else.
bool CulpritSearch::IsSourceOfWrongData(const FabricNode& node) const {
  const FabricTests wrong = WrongTests(node);
  NodeSet partners;
  for (const FabricTest* test : wrong) {
    const FabricNode* partner = Counterpart(node, *test);
    const auto is_with_node = [&](const FabricTest* its) {
      return Counterpart(*partner, *its) == &node;
    };
    if (std::ranges::all_of(WrongTests(*partner), is_with_node)) partners.insert(partner);
  }
  return partners.size() >= 2 && (node.is_nic() || OwnNics(node, wrong).size() >= 3);
}

void CulpritSearch::FindWrongData(TimePoint overdue) {
  const auto is_wrong = [](const FabricTest& test) { return test.outcome == Outcome::kWrong; };
  if (std::ranges::none_of(graph_.tests, is_wrong)) return;
  for (const auto* nodes : {&graph_.uplinks, &graph_.nics}) {
    for (const FabricNode& node : *nodes) {
      if (!IsSourceOfWrongData(node)) continue;
      Add({node.is_nic() ? FaultScope::kNic : FaultScope::kGroup,
           LinkSymptom::kWrongData,
           {&node}});
    }
  }
  for (const FabricNode& nic : graph_.nics) {
    const FabricTests wrong = WrongTests(nic);
    if (wrong.empty() || CulpritOf(nic) != nullptr) continue;
    const FabricTest& first = *wrong.front();
    const FabricNode* partner = first.OtherEnd(nic).nic;
    const bool was_traced = std::min(CountTestsAfter(nic, first),
                                     CountTestsAfter(*partner, first)) >= kTestsToTraceWrongData;
    if ((was_traced || first.round() < overdue) && !WrongTests(*partner).empty()) {
      Add({FaultScope::kPair, LinkSymptom::kWrongData, {&nic, partner}});
    }
  }
}

bool CulpritSearch::IsBadNic(const FabricNode& nic) const {
  FabricTests streak = Streak(nic);
  // A test through an uplink that is bad for several machines says nothing against this one.
  std::erase_if(streak, [this](const FabricTest* test) {
    return test->crosses() && std::ranges::any_of(test->ends, [this](const FabricTest::End& end) {
             return OwnNics(*end.uplink, Streak(*end.uplink)).size() > 1;
           });
  });
  return CountAlike(nic, streak) >= tests_needed_ && IsSingledOut(nic, streak);
}

bool CulpritSearch::IsBadUplink(const FabricNode& uplink) const {
  const FabricTests streak = Streak(uplink);
  if (uplink.members.size() < 2 || CountAlike(uplink, streak) < tests_needed_ ||
      streak.front()->round() == streak.back()->round()) {
    return false;
  }
  // The machines at this end must be good, or too many to be bad all at once.
  const auto of_good_nics = std::ranges::count_if(streak, [&](const FabricTest* test) {
    return IsKnownGood(*test->EndOf(uplink).nic, *test, streak);
  });
  return (of_good_nics >= 2 || AreTooManyToBeBad(uplink, streak, tests_needed_ - 1)) &&
         IsSingledOut(uplink, streak);
}

// A node whose partners are bad too gets one round more, in which a good one may single it out.
bool CulpritSearch::HasLongStreak(const FabricNode& node) const {
  if (CulpritOf(node) != nullptr || node.members.size() == 1) return false;
  FabricTests streak = Streak(node);
  // Tests within a group show whether its machines are to blame.
  const auto is_across = [](const FabricTest* test) { return test->crosses(); };
  if (node.is_nic() && node.uplink->members.size() > 1 && std::ranges::all_of(streak, is_across)) {
    return false;
  }
  std::set<TimePoint> rounds;
  NodeSet partners;
  for (const FabricTest* test : streak) {
    rounds.insert(test->round());
    partners.insert(Counterpart(node, *test));
  }
  const int needed = tests_needed_ + (partners.size() > 1 ? 1 : 0);
  if (CountAlike(node, streak) < needed || std::ssize(rounds) < needed) return false;
  return node.is_nic() || std::ranges::any_of(node.members, [&streak](const FabricNode* member) {
           return WasClearedAfter(*member, *streak.front(), streak);
         });
}

// Nodes that are bad with each other, and that no good partner can tell apart, are one culprit.
void CulpritSearch::FindSharedCauses(const std::vector<FabricNode>& nodes) {
  NodeSet left;
  for (const FabricNode& node : nodes) {
    if (HasLongStreak(node)) left.insert(&node);
  }
  std::vector<Culprit> found;
  while (!left.empty()) {
    std::vector<const FabricNode*> joined{left.extract(left.begin()).value()};
    for (std::size_t next = 0; next < joined.size(); ++next) {
      const FabricNode& node = *joined[next];
      for (const FabricTest* test : Streak(node)) {
        const FabricNode* partner = Counterpart(node, *test);
        if (left.erase(partner) > 0) joined.push_back(partner);
      }
    }
    if (joined.size() < 2) continue;
    std::ranges::sort(joined);
    const FaultScope of_nics = joined.size() == 2 ? FaultScope::kPair : FaultScope::kShared;
    found.push_back(
        {joined[0]->is_nic() ? of_nics : FaultScope::kGroup, SymptomOf(*joined[0]), joined});
  }
  for (Culprit& culprit : found) Add(std::move(culprit));
}

}  // namespace benchwatch
