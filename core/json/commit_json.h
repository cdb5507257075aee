#pragma once

#include <optional>
#include <string_view>

#include "core/json/json.h"
#include "core/model/commits/commit_facts.h"
#include "core/model/commits/commit_range.h"

namespace benchwatch {

// Both give null for nothing. Facts that are unknown are left out.
Json ToJson(const std::optional<CommitFacts>& facts);
Json ToJson(const std::optional<CommitRange>& range);

// Gives nothing for null. Throws InputError, blaming `place`, for a fact of the wrong type.
std::optional<CommitFacts> CommitFactsFromJson(const Json& json, std::string_view place);

}  // namespace benchwatch
