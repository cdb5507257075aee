#pragma once

// The text about a ranking that every output shares. Users' text in it is not escaped.

#include <string>
#include <vector>

#include "core/model/ranking.h"

namespace benchwatch {

// "4.6%", or "-0.20%" for a card that is better.
std::string FormatPercentWorse(double percent);

// What the card is worst in: "gemm bf16 8192", or "transfer peer 64M, GPU-a>GPU-b".
std::string DescribeBenchmark(const RankedCard& card);

// What a reader must know to judge the figure: "regressed, stale: 41d old". It may be empty. It
// does not name the incident.
std::string NoteOn(const RankedCard& card, TimePoint now);

// A sentence for each reason why the ranking says less than it seems to.
std::vector<std::string> CaveatsOf(const Ranking& ranking);

}  // namespace benchwatch
