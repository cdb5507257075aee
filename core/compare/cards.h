#pragma once

// Keeps the cards of a comparison apart where they cannot be paired one to one: on two different
// machines, or in a pool.

#include <compare>
#include <string>
#include <vector>

#include "core/compare/matching.h"

namespace benchwatch {

// A machine needs this many cards before one of them can be called odd.
inline constexpr std::size_t kCardsForAMajority = 3;

// Where a run really took place. In a pool, that is not the host and device of its key. A name that
// is not known is empty.
struct Card {
  std::string host;
  std::string device;

  auto operator<=>(const Card&) const = default;
};

Card CardOf(const Measurement& run);

// Whether the host in the key of `run` is the name of a pool.
bool IsPooled(const Measurement& run);

// Makes IsPooled true of every run in a pool, also of those that do not say on which machine they
// ran. The pools are `named_pool`, unless it is empty, and those that other runs show to be pools.
void MarkPools(ComparisonInput& input, const std::string& named_pool);

// Whether two runs of one series measured cards of one machine on the same occasion.
bool RanTogether(const Measurement& a, const Measurement& b);

// Divides `match` so that each card of a candidate is judged on its own. A machine with fewer cards
// than the reference's also gets a match with no candidate runs. With `is_baseline`, the reference
// is the history of one series, and each card is compared with all of it except its odd cards.
std::vector<Match> SeparateCards(Match match, bool is_baseline);

// How much the reference's cards differ from each other, as a fraction of their level. Repeating a
// run on one card does not reduce this noise. It is 0 unless one card is compared with several.
double SpreadOfCards(const Runs& reference, const Runs& candidate);

}  // namespace benchwatch
