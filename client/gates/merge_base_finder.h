#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/compare/merge_base.h"
#include "core/config/settings.h"
#include "core/git/checkout.h"

namespace benchwatch::client {

// Finds the commit that `check` judges against, from --base, the CI's variables and the checkout in
// the current folder. It fetches nothing, and changes nothing in the checkout.
class MergeBaseFinder {
 public:
  // Throws InputError if --base names no commit.
  explicit MergeBaseFinder(const Settings& flags);

  // Returns nothing if there is nothing to go by, or if --base is "none".
  [[nodiscard]] std::optional<Ancestry> Find(const Side& fresh,
                                             const std::string& main_branch) const;

 private:
  // Empty if the results are of a commit that the checkout does not have.
  [[nodiscard]] std::string MeasuredCommit(const Side& fresh) const;
  // The commit of the target branch that the CI merged `commit` into. Empty if it is no such merge.
  [[nodiscard]] std::string BaseOfTestMerge(const std::string& commit) const;
  [[nodiscard]] std::vector<std::string> HeadsOf(const std::string& main_branch) const;
  // Empty if the checkout does not show one.
  [[nodiscard]] std::string CommonAncestor(const std::string& commit,
                                           const std::vector<std::string>& others) const;
  void AddHistoryAround(const std::vector<std::string>& heads, Ancestry::Facts& facts) const;

  bool is_off_;
  std::optional<Checkout> checkout_;
  std::string head_;
  std::string given_;  // The hash that --base stands for.
};

}  // namespace benchwatch::client
