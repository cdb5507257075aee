#include "core/analysis/order/lineage.h"

#include <algorithm>
#include <functional>
#include <string_view>

#include "core/model/commits/forge.h"

namespace benchwatch {
namespace {

constexpr std::int64_t kPositionsKept = 1024;

// Equal for a hash and its abbreviations, and never 0.
std::uint32_t DigestOf(std::string_view commit) {
  constexpr std::size_t kShortestHash = 7;
  if (IsHash(commit)) commit = commit.substr(0, kShortestHash);
  return std::max(static_cast<std::uint32_t>(std::hash<std::string_view>()(commit)), 1U);
}

// The digests of a commit and of its ancestors, the commit's first.
std::vector<std::uint32_t> DigestsOf(const std::string& commit, const CommitFacts& facts) {
  std::vector<std::uint32_t> digests{DigestOf(commit)};
  for (const std::string& ancestor : facts.ancestors) {
    if (std::ssize(digests) == std::min(facts.position, kPositionsKept)) break;
    digests.push_back(DigestOf(ancestor));
  }
  return digests;
}

}  // namespace

std::uint32_t Lineage::At(std::int64_t position) const {
  const std::int64_t index = position - first_;
  return index >= 0 && index < std::ssize(digests_) ? digests_[static_cast<std::size_t>(index)] : 0;
}

std::optional<bool> Lineage::Agrees(const std::string& commit, const CommitFacts& facts) const {
  std::int64_t position = facts.position;
  for (const std::uint32_t digest : DigestsOf(commit, facts)) {
    if (const std::uint32_t known = At(position--); known != 0) return known == digest;
  }
  return std::nullopt;
}

void Lineage::MoveHeadTo(const std::string& commit, const CommitFacts& facts) {
  const std::vector<std::uint32_t> own = DigestsOf(commit, facts);
  const std::int64_t oldest = facts.position - std::ssize(own) + 1;
  // If its oldest ancestor is not a known commit, any older one may have been rewritten.
  const bool keeps_older = facts.ancestors.empty() || At(oldest) == own.back();
  const std::int64_t first =
      keeps_older ? std::max(std::min(first_, oldest), facts.position - kPositionsKept + 1)
                  : oldest;

  std::vector<std::uint32_t> digests;
  digests.reserve(static_cast<std::size_t>(facts.position - first + 1));
  for (std::int64_t position = first; position < oldest; ++position)
    digests.push_back(At(position));
  digests.insert(digests.end(), own.rbegin(), own.rend());
  first_ = first;
  digests_ = std::move(digests);
}

}  // namespace benchwatch
