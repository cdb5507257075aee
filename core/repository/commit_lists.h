#pragma once

// Lists of commits, oldest first, read from a repository. These block, and throw as Checkout does.

#include <string>
#include <vector>

#include "core/bisect/commit_search.h"
#include "core/git/checkout.h"

namespace benchwatch {

// The newest `most` first parents of `revisions`, which is a hash, a ref, or "HASH..HASH".
std::vector<ListedCommit> ListFirstParents(const Checkout& repository, const std::string& revisions,
                                           int most);

// The commits from the good end to the bad one, both included, each a parent of the next. It keeps
// to first parents where it can. Throws InputError if the good end is no ancestor of the bad one.
std::vector<ListedCommit> ListLine(const Checkout& repository, const LineEnds& ends);

}  // namespace benchwatch
