#pragma once

// The recent tests of a fleet, as a graph. Its nodes are the parts that can be at fault: each NIC,
// and the links that leave each group of machines. A test joins the nodes that its data has passed.

#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/analysis/fabric/paired_history.h"

namespace benchwatch {

// The figures of a test, as one of its ends sees them. They index arrays.
enum LinkFigure : std::size_t { kSending, kReceiving, kDelay };
inline constexpr std::array kLinkFigures{kSending, kReceiving, kDelay};

// What a node should reach in one figure, as scores. Without any reference, nothing is too slow.
struct LinkReference {
  enum class Basis { kNone, kPeers, kHistory, kLimit };

  Basis basis = Basis::kNone;
  double expected = -HUGE_VAL;
  double floor = -HUGE_VAL;  // Anything lower is slow.
};

struct FabricNode;

struct FabricTest {
  struct End {
    FabricNode* nic = nullptr;
    FabricNode* uplink = nullptr;  // Null unless the test crosses between two groups.
    const PairedRun* run = nullptr;
    std::array<std::optional<double>, 3> scores;  // By LinkFigure.
    std::array<bool, 3> is_slow{};
  };

  std::array<End, 2> ends;
  Outcome outcome = Outcome::kOk;  // Ok, wrong or failed.
  std::string_view detail;
  // An end has used TCP in place of RDMA, so the figures say nothing about the other nodes.
  bool fell_back = false;
  // It failed before any data had crossed, and neither NIC was known to be down.
  bool is_set_up_fault = false;

  [[nodiscard]] TimePoint round() const { return ends[0].run->partner.round; }
  [[nodiscard]] bool crosses() const { return ends[0].uplink != nullptr; }
  [[nodiscard]] bool IsSlowOrFailed() const;
  // `node` must be one of the test's.
  [[nodiscard]] const End& EndOf(const FabricNode& node) const {
    return ends[IsAtFirst(node) ? 0 : 1];
  }
  [[nodiscard]] const End& OtherEnd(const FabricNode& node) const {
    return ends[IsAtFirst(node) ? 1 : 0];
  }
  // The nodes that a bad result may be due to.
  [[nodiscard]] std::vector<const FabricNode*> Candidates() const;
  // Whether the test shows that `node` reaches its own level, which a test with a slower partner
  // does not. `margin` raises the floor by that share of the way to what is expected.
  [[nodiscard]] bool Clears(const FabricNode& node, double margin = 0) const;

 private:
  [[nodiscard]] bool IsAtFirst(const FabricNode& node) const {
    return ends[0].nic == &node || ends[0].uplink == &node;
  }
};

struct FabricNode {
  std::string job;  // Nodes of different jobs never meet.
  std::string group;
  int rail = 0;
  std::array<LinkReference, 3> references;  // By LinkFigure.
  std::vector<const FabricTest*> tests;     // Oldest first.

  // These two are for a NIC. Its history of latency may be null.
  std::array<const PairedHistory*, 3> histories{};
  FabricNode* uplink = nullptr;

  std::vector<const FabricNode*> members;  // The NICs behind an uplink.

  [[nodiscard]] bool is_nic() const { return histories[kSending] != nullptr; }
  [[nodiscard]] const PairedHistory& history() const { return *histories[kSending]; }
  [[nodiscard]] const std::string& host() const { return history().series.key.host; }
  [[nodiscard]] const std::string& device() const { return history().series.key.device; }
};

// The nodes and tests point at each other, and into the histories, which must outlive the graph.
class FabricGraph {
 public:
  explicit FabricGraph(std::span<const PairedHistory> histories);
  FabricGraph(const FabricGraph&) = delete;
  FabricGraph& operator=(const FabricGraph&) = delete;

  std::vector<FabricNode> nics;  // In the order of host and device.
  std::vector<FabricNode> uplinks;
  std::vector<FabricTest> tests;  // Oldest first. Each was recorded by both of its ends.

 private:
  void AddNics(std::span<const PairedHistory> histories);
  void AddUplinks();
  void AddTests();
};

// Gives each node its references, from its history, its peers and the rules.
void SetReferences(FabricGraph& graph);

}  // namespace benchwatch
