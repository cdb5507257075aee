#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/model/commits/commit_facts.h"

namespace benchwatch {

// Reads a git checkout or a bare clone through the `git` program. It writes nothing there, not even
// the index. A revision is anything that git can resolve, such as a tag or "HEAD~1", and is never
// taken for an option. Calls block, and throw InputError for an unknown revision, or Error if git
// fails. Not thread-safe.
class Checkout {
 public:
  // `folder` may be anywhere in the repository. Throws InputError if it is in none, and Error if
  // git is not installed.
  explicit Checkout(std::string folder);

  // The same, but nothing in place of either error.
  static std::optional<Checkout> Find(const std::string& folder);

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] bool is_shallow() const { return is_shallow_; }

  // Throws InputError in a shallow clone. `purpose` is what needs the history, such as "bisecting".
  void RequireWholeHistory(const std::string& purpose) const;

  // The full hash of a revision's commit. TryResolve returns nothing for an unknown one.
  [[nodiscard]] std::string Resolve(const std::string& revision) const;
  [[nodiscard]] std::optional<std::string> TryResolve(const std::string& revision) const;

  // The commits after `after` up to and including `last`, by first parents, oldest first. With an
  // empty `after` they begin at the root.
  [[nodiscard]] std::vector<std::string> FirstParents(const std::string& after,
                                                      const std::string& last) const;
  // In a shallow clone, the oldest commits have none.
  [[nodiscard]] std::vector<std::string> Parents(const std::string& revision) const;

  // Throws InputError if the two have no common ancestor in this clone.
  [[nodiscard]] std::string MergeBase(const std::string& a, const std::string& b) const;
  // A commit counts as its own ancestor.
  [[nodiscard]] bool IsAncestor(const std::string& ancestor, const std::string& descendant) const;

  // All facts of a commit, apart from `dirty` and `tip`.
  [[nodiscard]] CommitFacts Facts(const std::string& revision) const;

  // Whether a tracked file differs from HEAD. Untracked files, such as a build's, do not count.
  [[nodiscard]] bool IsDirty() const;

  // The web address of the remote "origin", or else of the first one. Empty if there is none.
  [[nodiscard]] const std::string& WebAddress() const;

  // Runs any git command, and returns its output without the blanks at its ends. The caller must
  // keep users' text from being taken for an option, which a hash from Resolve never is.
  [[nodiscard]] std::string Read(const std::vector<std::string>& arguments) const;

 private:
  [[nodiscard]] std::int64_t PositionOf(const std::vector<std::string>& lineage) const;

  std::string folder_;
  bool is_shallow_ = false;
  bool has_files_ = false;
  mutable std::optional<std::string> web_address_;
  mutable std::map<std::string, std::int64_t> positions_;  // Those counted so far, by hash.
};

}  // namespace benchwatch
