#pragma once

// Commits as the values of commit.html and commit_range.html.

#include <optional>
#include <set>
#include <string>

#include "core/json/json.h"
#include "core/model/commits/commit_range.h"

namespace benchwatch::daemon {

// Null for an empty `commit`.
Json CommitValues(const std::string& commit, const std::optional<CommitFacts>& facts);

// Null if there is no range.
Json RangeValues(const std::optional<CommitRange>& range);

// The range of `finding`, or the narrower one that a bisection of `incident` has found. Null if the
// bisection has shown that no commit is to blame.
Json RangeValues(const Incident& incident, const Finding& finding);

// The addresses on the forge that are among the incident's lines of evidence.
std::set<std::string> ForgeLinksOf(const Incident& incident, const Finding& finding);

// The page that compares two commits, tags or branches.
std::string ComparisonLink(const std::string& reference, const std::string& candidate);

}  // namespace benchwatch::daemon
