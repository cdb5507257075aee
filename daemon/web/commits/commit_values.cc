#include "daemon/web/commits/commit_values.h"

#include <ranges>

#include "core/base/text.h"
#include "core/model/commits/forge.h"
#include "core/model/wording/bisection_wording.h"
#include "daemon/web/http.h"

namespace benchwatch::daemon {
namespace {

// An agent made the link, and a page may hold none but a web address.
std::string WebLinkOnly(const std::string& link) {
  return link.starts_with("https://") || link.starts_with("http://") ? link : "";
}

Json BisectionValues(const Bisection& bisection) {
  Json bad = CommitValues(bisection.bad.hash, CommitFacts{.subject = bisection.bad.subject});
  if (!bisection.bad.hash.empty()) bad.Set("forge", WebLinkOnly(bisection.bad.link));
  return Json::Object({{"is_one", bisection.outcome == BisectOutcome::kFound},
                       {"commits", Count(bisection.commits, "commit")},
                       {"range_link", WebLinkOnly(bisection.range_link)},
                       {"after", CommitValues(bisection.good.hash, std::nullopt)},
                       {"up_to", bad},
                       {"comparison", ComparisonLink(bisection.good.hash, bisection.bad.hash)}});
}

}  // namespace

Json CommitValues(const std::string& commit, const std::optional<CommitFacts>& facts) {
  if (commit.empty()) return {};
  const CommitFacts known = facts.value_or(CommitFacts());
  return Json::Object({{"hash", ShortCommit(commit)},
                       {"forge", CommitLink(known.repository, commit)},
                       {"tags", Join(known.tags, ", ")},
                       {"subject", known.subject},
                       {"dirty", known.dirty}});
}

Json RangeValues(const std::optional<CommitRange>& range) {
  if (!range) return {};
  const RunName& first = range->last_good;
  const RunName& last = range->first_bad;
  return Json::Object(
      {{"is_one", range->unmeasured == 0},
       {"commits", range->unmeasured ? Count(*range->unmeasured + 1, "commit") : "the commits"},
       {"range_link", range->link},
       {"after", CommitValues(first.commit, first.commit_facts)},
       {"up_to", CommitValues(last.commit, last.commit_facts)},
       {"comparison", ComparisonLink(first.commit, last.commit)}});
}

Json RangeValues(const Incident& incident, const Finding& finding) {
  for (const Bisection& bisection : std::views::reverse(incident.bisections)) {
    const BisectOutcome outcome = bisection.outcome;
    if (outcome == BisectOutcome::kFound || outcome == BisectOutcome::kRange)
      return BisectionValues(bisection);
    if (outcome == BisectOutcome::kMachineChanged || outcome == BisectOutcome::kNoStep) return {};
  }
  return RangeValues(CommitRangeOf(finding));
}

std::set<std::string> ForgeLinksOf(const Incident& incident, const Finding& finding) {
  std::set<std::string> links;
  if (const auto range = CommitRangeOf(finding)) links.insert(WebLinkOnly(range->link));
  for (const Bisection& bisection : incident.bisections)
    links.insert(WebLinkOnly(LinkOf(bisection)));
  links.erase("");
  return links;
}

std::string ComparisonLink(const std::string& reference, const std::string& candidate) {
  return Link("compare", {{"a", reference}, {"b", candidate}});
}

}  // namespace benchwatch::daemon
