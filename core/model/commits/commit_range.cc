#include "core/model/commits/commit_range.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "core/model/commits/forge.h"

namespace benchwatch {
namespace {

std::optional<std::int64_t> CountBetween(const RunName& older, const RunName& newer) {
  if (!older.commit_facts || !newer.commit_facts || older.commit_facts->position == 0) {
    return std::nullopt;
  }
  const std::int64_t between = newer.commit_facts->position - older.commit_facts->position - 1;
  if (between < 0) return std::nullopt;
  // After a force-push the older commit may be no ancestor of the newer one.
  const std::vector<std::string>& ancestors = newer.commit_facts->ancestors;
  const bool is_other_history =
      between < std::ssize(ancestors) &&
      !IsSameCommit(older.commit, ancestors[static_cast<std::size_t>(between)]);
  return is_other_history ? std::nullopt : std::optional(between);
}

}  // namespace

std::optional<CommitRange> CommitRangeOf(const Change& change) {
  const RunName& good = change.last_run_before;
  const RunName& bad = change.first_run_after;
  if (change.gradual || good.commit.empty() || bad.commit.empty() || good.commit == bad.commit) {
    return std::nullopt;
  }
  CommitRange range{good, bad, CountBetween(good, bad)};
  if (const auto& facts = bad.commit_facts) {
    range.link = range.unmeasured == 0 ? CommitLink(facts->repository, bad.commit)
                                       : CompareLink(facts->repository, good.commit, bad.commit);
  }
  return range;
}

std::optional<CommitRange> CommitRangeOf(const Finding& finding) {
  if (!finding.change || !finding.not_the_code.empty()) return std::nullopt;
  return CommitRangeOf(*finding.change);
}

std::string ShortCommit(const std::string& commit) {
  constexpr std::size_t kShownDigits = 12;
  return IsHash(commit) ? commit.substr(0, kShownDigits) : commit;
}

std::string DescribeCommit(const std::string& commit, const std::optional<CommitFacts>& facts) {
  constexpr std::size_t kShownSubject = 100;
  std::string text = ShortCommit(commit);
  if (!facts) return text;
  if (!facts->tags.empty()) text += fmt::format(" ({})", Join(facts->tags, ", "));
  if (!facts->subject.empty()) {
    text += fmt::format(" \"{}\"", Shortened(Printable(facts->subject), kShownSubject));
  }
  return facts->dirty ? text + " with uncommitted changes" : text;
}

std::string Describe(const CommitRange& range) {
  const std::string bad = DescribeCommit(range.first_bad.commit, range.first_bad.commit_facts);
  if (range.unmeasured == 0) return "it began with commit " + bad;
  const std::string ends =
      fmt::format("after {}, up to {}", ShortCommit(range.last_good.commit), bad);
  if (!range.unmeasured) return "it began " + ends;
  return fmt::format("it began in one of the {} commits {}; {} of them {} no result",
                     *range.unmeasured + 1, ends, *range.unmeasured,
                     range.unmeasured == 1 ? "has" : "have");
}

}  // namespace benchwatch
