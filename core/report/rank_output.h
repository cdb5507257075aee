#pragma once

#include <cstdint>
#include <string>

#include "core/json/json.h"
#include "core/model/ranking.h"

namespace benchwatch {

// A table for the terminal, and what it leaves out. A card takes two lines if one would be wider
// than `columns`.
std::string RenderRanking(const Ranking& ranking, std::size_t columns = SIZE_MAX);

// An array of the cards.
Json ToJson(const Ranking& ranking);

}  // namespace benchwatch
