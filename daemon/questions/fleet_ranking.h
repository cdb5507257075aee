#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/model/ranking.h"
#include "daemon/questions/question_context.h"
#include "daemon/store/overview/rank_queries.h"
#include "daemon/store/overview/report_queries.h"

namespace benchwatch::daemon {

// The card that a series counts for: its device, or the first end of its link that is no CPU.
std::string CardOf(std::string_view device);

// By how much `level` is worse than `reference`, in percent of that, as an incident states it.
std::optional<double> PercentWorse(double level, double reference, Better better);

// Ranks the selected cards by the levels and the peers that the incidents use. It reads each
// series' stored state once, and reads runs only if that leaves a card without a level. Use it
// within the transaction of `context`.
class FleetRanking {
 public:
  // How one series compares with its peers.
  struct Comparison {
    const SeriesLevel* series = nullptr;
    double level = 0;
    double peer_median = 0;
    int peers = 0;
    double percent_worse = 0;
    bool provisional = false;  // Its level or that of a peer is a ProvisionalLevel.

    [[nodiscard]] bool is_within_noise() const;
  };
  struct Card {
    DevicePlace place;
    std::vector<const SeriesLevel*> series;  // Those that are selected.
    std::optional<Comparison> worst;
  };

  // Ignores the query's `most`. Throws InputError.
  FleetRanking(const QuestionContext& context, const RankQuery& query);
  FleetRanking(const FleetRanking&) = delete;
  FleetRanking& operator=(const FleetRanking&) = delete;
  ~FleetRanking() = default;

  [[nodiscard]] const RankCounts& counts() const { return counts_; }
  // The ranked cards, the worst first, and then the other selected ones.
  [[nodiscard]] const std::vector<Card>& cards() const { return cards_; }

  // The ranking with up to `most` cards, from position `first` on.
  Ranking Part(std::size_t first, std::size_t most);
  // By model, the percent_worse of each ranked card, in ascending order.
  std::map<std::string, std::vector<double>> ByModel();

 private:
  struct Group {
    std::vector<const SeriesLevel*> sample;  // Until it is cut, all members.
    std::vector<PeerLevel> levels;           // Of the sample.
    std::optional<PeerLevel> middle;         // For a member that is not in the sample.
    std::optional<PeerGroupName> name;
    bool provisional = false;
  };

  void Read(const SeriesFilter& filter);
  [[nodiscard]] bool NeedsProvisionalLevels() const;
  void AddProvisionalLevels();
  void ChooseSamples();
  void Assess(Card& card, std::optional<TimePoint> since);
  std::optional<Comparison> Compare(const SeriesLevel& series);
  double LevelOf(const SeriesLevel& series);
  const PeerGroupName& NameOf(std::int64_t group);
  [[nodiscard]] bool IsStale(const SeriesLevel& series) const;

  const QuestionContext& context_;
  std::vector<SeriesLevel> series_;  // Of the whole fleet. The members below point into it.
  std::unordered_map<std::int64_t, Group> groups_;
  std::vector<Card> cards_;
  std::map<SeriesId, double> regressed_levels_;
  std::set<SeriesId> provisional_;
  RankCounts counts_;
};

// The answer to `benchwatch rank`.
Ranking RankCards(const QuestionContext& context, const RankQuery& query);

}  // namespace benchwatch::daemon
