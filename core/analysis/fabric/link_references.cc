// What each node of the fabric should reach.

#include <algorithm>
#include <map>
#include <utility>

#include "core/analysis/fabric/fabric_graph.h"
#include "core/analysis/statistics.h"

namespace benchwatch {
namespace {

using Basis = LinkReference::Basis;

// All tolerances are differences of scores.

// A node is slow if it falls this many times its noise below its own level, and at least so far.
constexpr double kSpreadsBelowHistory = 4;
constexpr double kLeastBelowHistory = 0.02;
// A latency depends on the host's clocks and load too, so it must be much worse.
constexpr double kLeastBelowUsualDelay = 0.3;
// Against peers, it must be 20% slower, or up to 35% where the peers themselves differ.
constexpr double kLeastBelowPeers = 0.223;
constexpr double kMostBelowPeers = 0.43;

// What is known of one figure of one node.
struct OwnLevel {
  UsualLevel usual;
  std::optional<double> level;           // The usual score, or else the best of its recent tests.
  const PairedHistory* model = nullptr;  // It has the node's settings and likeness.
  bool may_differ = false;
};

// Each uplink has the median level of its machines' tests with other groups.
OwnLevel OwnLevelOfUplink(const FabricNode& uplink, LinkFigure figure) {
  OwnLevel own{.model = uplink.members.front()->histories[figure]};
  std::vector<double> scores;
  std::vector<double> noises;
  for (const FabricNode* member : uplink.members) {
    const PairedHistory& history = *member->histories[figure];
    own.may_differ = own.may_differ || history.crossing_may_differ;
    if (history.across.blocks == 0) continue;
    own.usual.blocks += history.across.blocks;
    scores.push_back(history.across.score);
    noises.push_back(history.across.noise);
  }
  if (scores.empty()) return own;
  own.usual.score = Median(scores);
  own.usual.noise = Mean(noises);
  return own;
}

OwnLevel OwnLevelOfNic(const FabricNode& nic, LinkFigure figure) {
  const PairedHistory& history = *nic.histories[figure];
  // A machine that is alone in its group has only tests with other groups.
  const bool is_alone = nic.uplink->members.size() == 1 && figure != kDelay;
  return {.usual = is_alone && history.within.blocks == 0 ? history.across : history.within,
          .model = &history,
          .may_differ = history.may_differ_from_peers};
}

OwnLevel OwnLevelOf(const FabricNode& node, LinkFigure figure) {
  OwnLevel own = node.is_nic() ? OwnLevelOfNic(node, figure) : OwnLevelOfUplink(node, figure);
  if (own.usual.blocks > 0) {
    own.level = own.usual.score;
    return own;
  }
  for (const FabricTest* test : node.tests) {
    if (!test->fell_back) own.level = std::max(own.level, test->EndOf(node).scores[figure]);
  }
  return own;
}

// What the nodes that should be equally fast have in common.
struct PeerLevels {
  double level = 0;
  double spread = 0;
  double noise = 0;
};

PeerLevels SummarizePeers(const std::vector<std::pair<FabricNode*, OwnLevel>>& peers) {
  std::vector<double> levels;
  std::vector<double> noises;
  for (const auto& [node, own] : peers) {
    if (own.level && !own.may_differ) levels.push_back(*own.level);
    if (own.usual.blocks > 0) noises.push_back(own.usual.noise);
  }
  PeerLevels summary{.level = -HUGE_VAL, .noise = noises.empty() ? 0 : Median(noises)};
  if (levels.empty()) return summary;
  // A bad NIC makes its partner look slow too, so of two middle values the better one counts.
  std::ranges::sort(levels);
  summary.level = levels[levels.size() / 2];
  summary.spread = ScaledMad(levels);
  return summary;
}

// Of the references that apply, the one with the highest floor.
LinkReference ChooseReference(const OwnLevel& own, const PeerLevels& peers, LinkFigure figure) {
  const DetectorSettings& settings = own.model->settings;
  const Better better = own.model->series.better;
  if (settings.method == Method::kLimits) {
    const double limit = better == Better::kHigher ? settings.at_least : settings.at_most;
    if (!std::isfinite(limit)) return {};
    return {Basis::kLimit, LinkScoreOf(limit, better), LinkScoreOf(limit, better)};
  }
  const double least = std::log1p(settings.min_change_percent / 100);
  const double spreads = kSpreadsBelowHistory * settings.caution;
  LinkReference chosen;
  if (figure != kDelay && !own.may_differ && std::isfinite(peers.level)) {
    const double tolerance = std::clamp(spreads * std::max(peers.spread, peers.noise),
                                        kLeastBelowPeers, kMostBelowPeers);
    chosen = {Basis::kPeers, peers.level, peers.level - std::max(tolerance, least)};
  }
  // One block gives the level, but says little about the noise.
  if (own.usual.blocks < (figure == kDelay ? 2 : 1)) return chosen;
  const double tolerance = std::max({least, spreads * std::max(own.usual.noise, peers.noise),
                                     figure == kDelay ? kLeastBelowUsualDelay : kLeastBelowHistory,
                                     own.usual.blocks == 1 ? kLeastBelowPeers : 0.0});
  const double floor = own.usual.score - tolerance;
  return floor >= chosen.floor ? LinkReference{Basis::kHistory, own.usual.score, floor} : chosen;
}

void SetReferencesOf(std::vector<FabricNode>& nodes, LinkFigure figure) {
  std::map<std::pair<std::string_view, std::string_view>,
           std::vector<std::pair<FabricNode*, OwnLevel>>>
      classes;
  for (FabricNode& node : nodes) {
    if (node.is_nic() && node.histories[figure] == nullptr) continue;
    OwnLevel own = OwnLevelOf(node, figure);
    classes[{node.job, own.model->likeness}].emplace_back(&node, std::move(own));
  }
  for (const auto& [key, peers] : classes) {
    const PeerLevels summary = SummarizePeers(peers);
    for (const auto& [node, own] : peers) {
      node->references[figure] = ChooseReference(own, summary, figure);
    }
  }
}

}  // namespace

// An uplink has no reference for latency, since groups are different numbers of hops apart.
void SetReferences(FabricGraph& graph) {
  for (const LinkFigure figure : kLinkFigures) {
    SetReferencesOf(graph.nics, figure);
    if (figure != kDelay) SetReferencesOf(graph.uplinks, figure);
  }
}

}  // namespace benchwatch
