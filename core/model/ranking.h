#pragma once

// The answer of `benchwatch rank`: how far each card is from its like peers.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/time.h"
#include "core/model/action.h"
#include "core/model/measurement.h"

namespace benchwatch {

// The selection chooses which cards are listed. It never changes who their peers are.
struct RankQuery {
  SeriesFilter filter;
  std::optional<TimePoint> since;  // Series with no run since then are left out.
  int most = 0;
};

// A card, or another device, with the series in which it is worst.
struct RankedCard {
  Series series;
  std::string device;  // If the series is of a link, the card at its start.
  std::string model;
  std::string conditions;  // What else its peers share, such as the power limit.
  double level = 0;
  double peer_median = 0;
  int peers = 0;
  double percent_worse = 0;  // Negative if it is better.
  double noise_percent = 0;
  bool within_noise = false;
  TimePoint last_run;
  bool stale = false;
  Outcome outcome = Outcome::kOk;  // Of the latest run.
  bool regressed = false;
  bool accepted = false;    // A person has accepted that it may be slower than its peers.
  IncidentId incident = 0;  // An open one about this series.
  // Its level or its peers' come from under 10 runs, or their model is not known.
  bool provisional = false;
};

// What became of the selected cards. Each is in exactly one of the first four counts.
struct RankCounts {
  std::int64_t ranked = 0;
  std::int64_t too_few_peers = 0;
  std::int64_t without_level = 0;  // It has no ok run, or only fixed limits.
  std::int64_t not_since = 0;
  std::int64_t stale = 0;   // Ranked by an old result.
  std::int64_t broken = 0;  // The latest run of one of its series failed or was wrong.
  std::int64_t provisional = 0;
};

struct Ranking {
  TimePoint time;
  Duration stale_after{};
  RankCounts counts;
  std::vector<RankedCard> cards;  // The worst first.
};

}  // namespace benchwatch
