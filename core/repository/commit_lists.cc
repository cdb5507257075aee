#include "core/repository/commit_lists.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/base/text.h"
#include "core/model/commits/forge.h"

namespace benchwatch {
namespace {

// Newest first.
std::vector<ListedCommit> ReadLog(const Checkout& repository, std::vector<std::string> arguments) {
  constexpr std::size_t kLongestSubject = 256;
  // The dot keeps the tab before an empty subject from being trimmed.
  arguments.insert(arguments.begin(), {"log", "--no-show-signature", "--no-color",
                                       "--encoding=UTF-8", "--format=%H %P%x09%s."});
  arguments.emplace_back("--");
  std::vector<ListedCommit> commits;
  for (const std::string& line : Split(repository.Read(arguments), "\n")) {
    const std::size_t tab = line.find('\t');
    const std::vector<std::string> hashes = Split(line.substr(0, tab), " ");
    const std::string subject = Printable(line.substr(tab + 1, line.size() - tab - 2));
    commits.push_back({{hashes.at(0), Shortened(subject, kLongestSubject),
                        CommitLink(repository.WebAddress(), hashes.at(0))},
                       {hashes.begin() + 1, hashes.end()}});
  }
  return commits;
}

}  // namespace

std::vector<ListedCommit> ListFirstParents(const Checkout& repository, const std::string& revisions,
                                           int most) {
  std::vector<ListedCommit> commits =
      ReadLog(repository, {"--first-parent", fmt::format("--max-count={}", most), revisions});
  std::ranges::reverse(commits);
  return commits;
}

std::vector<ListedCommit> ListLine(const Checkout& repository, const LineEnds& ends) {
  const std::string bad = repository.Resolve(ends.bad);
  const std::string good =
      ends.from_merge_base ? repository.MergeBase(ends.good, bad) : repository.Resolve(ends.good);
  if (!repository.IsAncestor(good, bad)) {
    throw InputError(
        {fmt::format(R"(the good commit "{}" is not an ancestor of the bad commit "{}")",
                     Printable(ends.good), Printable(ends.bad)),
         repository.IsAncestor(bad, good)
             ? "the good commit must be the older one"
             : "take the commit that `git merge-base` gives as the good one"});
  }
  std::map<std::string, ListedCommit> between{{good, ListFirstParents(repository, good, 1).at(0)}};
  const std::string range = good + ".." + bad;
  for (ListedCommit& commit : ReadLog(repository, {"--ancestry-path", range})) {
    const std::string hash = commit.name.hash;
    between[hash] = std::move(commit);
  }
  const auto is_between = [&between](const std::string& hash) { return between.contains(hash); };
  std::vector<ListedCommit> line{between.at(bad)};
  while (line.back().name.hash != good) {
    line.push_back(between.at(*std::ranges::find_if(line.back().parents, is_between)));
  }
  std::ranges::reverse(line);
  return line;
}

}  // namespace benchwatch
