#pragma once

#include <string>

#include "core/json/json.h"
#include "core/model/ranking.h"

namespace benchwatch {

// A table for the terminal, and what it leaves out.
std::string RenderRanking(const Ranking& ranking);

// An array of the cards.
Json ToJson(const Ranking& ranking);

}  // namespace benchwatch
