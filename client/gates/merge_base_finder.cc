#include "client/gates/merge_base_finder.h"

#include <algorithm>

#include "client/gates/forge/ci_job.h"
#include "core/base/text.h"
#include "core/git/git_program.h"
#include "core/model/commits/forge.h"

namespace benchwatch::client {
namespace {

constexpr const char* kMostAncestorsListed = "--max-count=100000";

}  // namespace

MergeBaseFinder::MergeBaseFinder(const Settings& flags)
    : is_off_(flags.Text("base") == "none"),
      checkout_(is_off_ ? std::nullopt : Checkout::Find(".")),
      head_(checkout_ ? checkout_->TryResolve("HEAD").value_or("") : "") {
  const auto given = flags.Text("base");
  if (!given || is_off_) return;
  // A hash needs no checkout, since the main branch's results can place it.
  if (IsHash(*given) && !(checkout_ && checkout_->TryResolve(*given))) {
    given_ = *given;
  } else if (checkout_) {
    given_ = checkout_->Resolve(*given);
  } else {
    throw flags.Mistake("base",
                        {"this is not a hash, and there is no git checkout here to look it up",
                         "run this in the checkout, or give the commit's hash"});
  }
}

std::optional<Ancestry> MergeBaseFinder::Find(const Side& fresh,
                                              const std::string& main_branch) const {
  if (is_off_) return std::nullopt;
  const CiCommits ci = ReadCiCommits();
  const std::string measured = MeasuredCommit(fresh);
  Ancestry::Facts facts{.base = given_, .is_partial = true};
  if (measured.empty()) {
    if (facts.base.empty()) facts.base = ci.base;
    return facts.base.empty() ? std::nullopt : std::optional(Ancestry(std::move(facts)));
  }
  const std::vector<std::string> heads = HeadsOf(main_branch);
  if (given_.empty()) {
    facts.base = BaseOfTestMerge(measured);
    facts.is_newest = !facts.base.empty();
    if (facts.base.empty()) facts.base = CommonAncestor(measured, heads);
    if (facts.base.empty() && measured == ci.commit) facts.base = ci.base;
  } else if (std::string common = CommonAncestor(measured, {given_}); !common.empty()) {
    facts.base = std::move(common);
  }
  if (checkout_->TryResolve(facts.base)) AddHistoryAround(heads, facts);
  return Ancestry(std::move(facts));
}

std::string MergeBaseFinder::MeasuredCommit(const Side& fresh) const {
  const auto named = std::ranges::find_if(fresh.results, IsHash, &Measurement::commit);
  if (head_.empty() || named == fresh.results.end()) return head_;
  // Results often name the pull request's own head, although the CI built its test merge.
  if (!BaseOfTestMerge(head_).empty()) return head_;
  return checkout_->TryResolve(named->commit).value_or("");
}

std::string MergeBaseFinder::BaseOfTestMerge(const std::string& commit) const {
  const CiCommits ci = ReadCiCommits();
  if (!ci.is_test_merge || commit != ci.commit) return "";
  // The base in GitHub's event can be older than the one that it merged into. A shallow clone hides
  // the parents from every command but this one.
  const std::string object = checkout_->Read({"cat-file", "commit", commit});
  std::vector<std::string> parents;
  for (const std::string_view line : Lines(object)) {
    if (line.empty()) break;
    if (line.starts_with("parent ")) parents.emplace_back(line.substr(line.find(' ') + 1));
  }
  // A project that squashes or fast-forwards has test merges with one parent.
  return parents.empty() ? "" : parents.front();
}

std::vector<std::string> MergeBaseFinder::HeadsOf(const std::string& main_branch) const {
  const auto list = [this](const std::string& branch) {
    return Split(checkout_->Read({"for-each-ref", "--format=%(objectname)", "refs/heads/" + branch,
                                  "refs/remotes/*/" + branch}),
                 "\n");
  };
  const std::vector<std::string> heads = list(main_branch);
  // The daemon and the repository may have different names for the main branch.
  return heads.empty() ? list("master") : heads;
}

std::string MergeBaseFinder::CommonAncestor(const std::string& commit,
                                            const std::vector<std::string>& others) const {
  if (others.empty()) return "";
  // Given several, git finds the newest that `commit` shares with any, so a stale one does no harm.
  std::vector<std::string> arguments{"merge-base", commit};
  arguments.insert(arguments.end(), others.begin(), others.end());
  const GitOutput git = RunGit(checkout_->folder(), arguments);
  return git.status == 0 ? std::string(Trim(git.output)) : "";
}

void MergeBaseFinder::AddHistoryAround(const std::vector<std::string>& heads,
                                       Ancestry::Facts& facts) const {
  facts.base = checkout_->Resolve(facts.base);
  facts.is_partial = checkout_->is_shallow();
  facts.subject = checkout_->Facts(facts.base).subject;
  facts.earlier = Split(checkout_->Read({"rev-list", "--date-order", "--skip=1",
                                         kMostAncestorsListed, facts.base, "--"}),
                        "\n");
  if (heads.empty()) return;
  std::vector<std::string> arguments{"rev-list", "--date-order", "--reverse", "--ancestry-path",
                                     "^" + facts.base};
  arguments.insert(arguments.end(), heads.begin(), heads.end());
  arguments.emplace_back("--");
  facts.later = Split(checkout_->Read(arguments), "\n");
}

}  // namespace benchwatch::client
