#include "core/analysis/fabric/fabric_graph.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "core/analysis/incidents/grouping.h"
#include "core/base/lookup.h"
#include "core/model/partner_result.h"

namespace benchwatch {
namespace {

std::string JobOfBothDirections(SeriesKey key) {
  key.params.erase(kTestParam);
  return JobKeyOf(key);
}

const PairedRun* FindRunOfTest(const PairedHistory* history, const std::string& test) {
  if (history == nullptr) return nullptr;
  const auto found = std::ranges::find(history->recent, test, &PairedRun::test);
  return found == history->recent.end() ? nullptr : &*found;
}

// Each end must name the other, so that no machine can speak for a test of two others.
bool AreEndsOfOneTest(const FabricTest::End& a, const FabricTest::End& b) {
  return a.nic != b.nic && a.run->partner.host == b.nic->host() &&
         b.run->partner.host == a.nic->host();
}

// Whether `run`, which is not ok, shows no fault by itself.
bool IsInconclusive(const PairedRun& run) {
  return run.outcome == Outcome::kDisturbed || run.outcome == Outcome::kSkipped ||
         run.detail.starts_with(kNoDataCrossed);
}

// Each end of a test that both report has outlived it, so its partner's death was not the cause.
void ReadCommonFailure(FabricTest& test) {
  if (test.outcome == Outcome::kWrong) return;
  const auto both_say = [&test](const char* start) {
    return std::ranges::all_of(test.ends, [&](const FabricTest::End& end) {
      return std::ranges::any_of(end.nic->histories, [&](const PairedHistory* history) {
        const PairedRun* run = FindRunOfTest(history, end.run->test);
        return run != nullptr && run->detail.starts_with(start);
      });
    });
  };
  test.is_set_up_fault = both_say(kNoDataCrossed);
  if (!test.is_set_up_fault && !both_say(kPartnerIsSilent)) return;
  test.outcome = Outcome::kFailed;
  // The end that connects knows the address that it has tried.
  test.detail = test.ends[test.ends[0].run->partner.listens ? 0 : 1].run->detail;
}

// Fills in the figures and the outcome. Returns false if the test says nothing about the fabric.
bool ReadResults(FabricTest& test) {
  bool is_whole = true;
  for (FabricTest::End& end : test.ends) {
    if (test.round() <= end.nic->history().accepted_until) return false;
    for (const LinkFigure figure : kLinkFigures) {
      const PairedHistory* history = end.nic->histories[figure];
      const PairedRun* run = FindRunOfTest(history, end.run->test);
      if (run == nullptr) {
        if (figure != kDelay) return false;
      } else if (run->outcome == Outcome::kOk) {
        end.scores[figure] = LinkScoreOf(run->median, history->series.better);
        test.fell_back = test.fell_back || !run->fallback.empty();
      } else if (IsInconclusive(*run)) {
        is_whole = false;
      } else if (test.outcome != Outcome::kWrong) {
        test.outcome = run->outcome == Outcome::kWrong ? Outcome::kWrong : Outcome::kFailed;
        test.detail = run->detail;
      }
    }
  }
  if (!is_whole) ReadCommonFailure(test);
  return is_whole || test.outcome != Outcome::kOk;
}

// A test is as slow as its slowest node may be, so a slower NIC or uplink is no fault.
void MarkSlowFigures(FabricTest& test) {
  if (test.outcome != Outcome::kOk || test.fell_back) return;
  const auto floor_at = [](const FabricTest::End& end, LinkFigure figure) {
    const double own = end.nic->references[figure].floor;
    return end.uplink == nullptr ? own : std::min(own, end.uplink->references[figure].floor);
  };
  for (FabricTest::End& end : test.ends) {
    const FabricTest::End& other = test.OtherEnd(*end.nic);
    for (const auto& [figure, opposite] :
         {std::pair(kSending, kReceiving), std::pair(kReceiving, kSending),
          std::pair(kDelay, kDelay)}) {
      end.is_slow[figure] = end.scores[figure].value_or(HUGE_VAL) <
                            std::min(floor_at(end, figure), floor_at(other, opposite));
    }
  }
}

// A test between two groups also crosses the uplink of each.
FabricTest TestBetween(const FabricTest::End& first, const FabricTest::End& second) {
  FabricTest test;
  test.ends = {first, second};
  if (second.run->partner.group != second.run->partner.own_group) {
    for (FabricTest::End& end : test.ends) end.uplink = end.nic->uplink;
  }
  return test;
}

}  // namespace

bool FabricTest::IsSlowOrFailed() const {
  return outcome == Outcome::kFailed || std::ranges::count(ends[0].is_slow, true) > 0;
}

std::vector<const FabricNode*> FabricTest::Candidates() const {
  std::vector<const FabricNode*> nodes;
  for (const End& end : ends) {
    nodes.push_back(end.nic);
    // No test can tell a group's only machine from its uplink.
    if (end.uplink != nullptr && end.uplink->members.size() > 1) nodes.push_back(end.uplink);
  }
  return nodes;
}

bool FabricTest::Clears(const FabricNode& node, double margin) const {
  if (outcome != Outcome::kOk || fell_back || IsSlowOrFailed()) return false;
  const End& end = EndOf(node);
  return std::ranges::all_of(std::array{kSending, kReceiving}, [&](LinkFigure figure) {
    const LinkReference& reference = node.references[figure];
    return reference.basis == LinkReference::Basis::kNone ||
           end.scores[figure] >= std::lerp(reference.floor, reference.expected, margin);
  });
}

FabricGraph::FabricGraph(std::span<const PairedHistory> histories) {
  AddNics(histories);
  AddUplinks();
  AddTests();
  SetReferences(*this);
  for (FabricTest& test : tests) MarkSlowFigures(test);
}

void FabricGraph::AddNics(std::span<const PairedHistory> histories) {
  using Place = std::pair<std::string_view, std::string_view>;
  std::map<std::pair<Place, std::string>, std::array<const PairedHistory*, 3>> found;
  // Jobs that differ only in the size of their messages share a series of latency.
  std::map<Place, const PairedHistory*> delays;
  for (const PairedHistory& history : histories) {
    if (history.retired || history.recent.empty()) continue;
    const SeriesKey& key = history.series.key;
    const Place place{key.host, key.device};
    const std::string test = TextOr(key.params, kTestParam);
    if (test == kLatencyTest) {
      delays[place] = &history;
    } else {
      found[{place, JobOfBothDirections(key)}][test == kSendTest ? kSending : kReceiving] =
          &history;
    }
  }
  for (auto& [key, series] : found) {
    if (series[kSending] == nullptr || series[kReceiving] == nullptr) continue;
    series[kDelay] = delays[key.first];
    const Partner& latest = series[kSending]->recent.back().partner;
    nics.push_back(
        {.job = key.second, .group = latest.own_group, .rail = latest.rail, .histories = series});
  }
}

void FabricGraph::AddUplinks() {
  std::map<std::tuple<std::string, std::string, int>, std::vector<FabricNode*>> groups;
  for (FabricNode& nic : nics) groups[{nic.job, nic.group, nic.rail}].push_back(&nic);
  uplinks.reserve(groups.size());
  for (const auto& [key, members] : groups) {
    const auto& [job, group, rail] = key;
    uplinks.push_back(
        {.job = job, .group = group, .rail = rail, .members = {members.begin(), members.end()}});
    for (FabricNode* member : members) member->uplink = &uplinks.back();
  }
}

void FabricGraph::AddTests() {
  std::unordered_map<std::string_view, FabricTest::End> first_ends;
  for (FabricNode& nic : nics) {
    for (const PairedRun& run : nic.history().recent) {
      // A test from before a machine was moved says nothing about its present group.
      if (run.partner.own_group != nic.group) continue;
      const FabricTest::End end{.nic = &nic, .run = &run};
      const auto [first, is_new] = first_ends.try_emplace(run.test, end);
      if (is_new || !AreEndsOfOneTest(first->second, end)) continue;
      FabricTest test = TestBetween(first->second, end);
      if (ReadResults(test)) tests.push_back(test);
    }
  }
  std::ranges::stable_sort(tests, {}, &FabricTest::round);
  for (const FabricTest& test : tests) {
    for (const FabricTest::End& end : test.ends) {
      end.nic->tests.push_back(&test);
      if (end.uplink != nullptr) end.uplink->tests.push_back(&test);
    }
  }
}

}  // namespace benchwatch
