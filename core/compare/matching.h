#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/measurement.h"

namespace benchwatch {

// The results on one side of a comparison, under the user's name for them.
struct Side {
  std::string name;
  std::vector<Measurement> results;
  std::string revision;     // Its branch and commit, if all of its results agree on them.
  bool is_ordered = false;  // Each series' runs are in their order already, whatever their times.
};

struct ComparisonInput {
  Side reference;
  std::vector<Side> candidates;
  std::vector<Side> history;  // Further runs, used only to estimate the noise.
  // Whole sentences that a reader must know about how the sides were gathered.
  std::vector<std::string> notes;
  bool is_partial = false;  // Some of the input could not be read.
};

// Oldest first. The pointers are into a ComparisonInput.
using Runs = std::vector<const Measurement*>;

// A card of the reference that is far from the others in its machine.
struct OddCard {
  SeriesKey place;   // Only its host and device are set.
  double ratio = 1;  // Its level, divided by that of the other cards.
};

// What each side has of one benchmark.
struct Match {
  // Without a branch. It has a host or a device only where they were needed to tell matches apart.
  SeriesKey key;
  Runs reference;
  std::vector<Runs> candidates;
  Runs history;

  // Set if the match is for the cards of one candidate. The others then have matches of their own.
  std::optional<std::size_t> only_candidate;
  std::vector<OddCard> odd_cards;  // The cards that were left out of `reference`.
  bool is_odd_card = false;        // `reference` holds only the runs of one such card.
  std::string missing_cards;       // Counts the absent cards, if they cannot be named.

  [[nodiscard]] bool concerns(std::size_t candidate) const {
    return only_candidate.value_or(candidate) == candidate;
  }
  // Whether the reference and every candidate that it concerns have runs.
  [[nodiscard]] bool is_everywhere() const;
};

// Pairs results by benchmark, params and metric. Where a benchmark ran in several places, they are
// paired by host and device, or else by device, or else by GPU model. With `same_machine` only the
// first of these will do, always. Several cards of a candidate are then separated, as cards.h says.
std::vector<Match> MatchBenchmarks(const ComparisonInput& input, bool same_machine);

// The samples of `run` in `unit`. None unless it is ok and converts.
std::vector<double> UsableSamples(const Measurement& run, const std::string& unit);

// The samples, and the median, of each of `runs` that has usable samples.
std::vector<std::vector<double>> SamplesOf(const Runs& runs, const std::string& unit);
std::vector<double> MediansOf(const Runs& runs, const std::string& unit);

}  // namespace benchwatch
