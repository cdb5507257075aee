#pragma once

// Finds the nodes of the fabric that explain its bad tests. docs/internals/detection.md gives the
// reasons for the rules.

#include <unordered_map>
#include <vector>

#include "core/analysis/fabric/fabric_graph.h"
#include "core/model/fabric/fabric_fault.h"

namespace benchwatch {

using FabricTests = std::vector<const FabricTest*>;

enum class LinkSymptom { kSlowOrFailing, kWrongData, kFallback, kSetUp };

// One cause of bad tests.
struct Culprit {
  FaultScope scope = FaultScope::kNic;
  LinkSymptom symptom = LinkSymptom::kSlowOrFailing;
  std::vector<const FabricNode*> nodes;  // Uplinks in FaultScope::kGroup, and otherwise NICs.
};

class CulpritSearch {
 public:
  // Wrong data that no further tests have traced is put down to its pair once it is from a round
  // before `overdue`. `graph` must outlive the search.
  CulpritSearch(const FabricGraph& graph, TimePoint overdue);

  [[nodiscard]] const std::vector<Culprit>& culprits() const { return culprits_; }
  // Null unless `node` is part of a culprit.
  [[nodiscard]] const Culprit* CulpritOf(const FabricNode& node) const;

  // The slow or failed tests of `node` since the last round that cleared it, oldest first. Those
  // that another node is known to have spoilt are left out.
  [[nodiscard]] FabricTests Streak(const FabricNode& node) const;
  // Its recent tests with wrong data, again without those of another culprit.
  [[nodiscard]] FabricTests WrongTests(const FabricNode& node) const;
  // Whether a node other than `node` is known to have spoilt `test`.
  [[nodiscard]] bool IsExplained(const FabricTest& test, const FabricNode& node) const;

  // How many bad tests in a row name a node. It is more where tests are often bad by chance.
  [[nodiscard]] int tests_needed() const { return tests_needed_; }

 private:
  void Add(Culprit culprit);
  [[nodiscard]] LinkSymptom SymptomOf(const FabricNode& node) const;
  void FindFallbacks();
  void FindWrongData(TimePoint overdue);
  [[nodiscard]] bool IsSourceOfWrongData(const FabricNode& node) const;
  [[nodiscard]] bool IsBadNic(const FabricNode& nic) const;
  [[nodiscard]] bool IsBadUplink(const FabricNode& uplink) const;
  [[nodiscard]] bool HasLongStreak(const FabricNode& node) const;
  void FindSharedCauses(const std::vector<FabricNode>& nodes);

  const FabricGraph& graph_;
  int tests_needed_;
  std::vector<Culprit> culprits_;
  std::unordered_map<const FabricNode*, std::size_t> positions_;  // In `culprits_`.
};

// The figure in which most of `tests` were slow for `node`.
LinkFigure SlowestFigure(const FabricNode& node, const FabricTests& tests);

}  // namespace benchwatch
