#pragma once

#include <string>
#include <vector>

#include "core/compare/matching.h"
#include "daemon/web/pages.h"

namespace benchwatch::daemon {

// Reads the sides of a comparison from the store, as `benchwatch compare` does through the daemon.
class StoredSides {
 public:
  // Only series whose label or place has all of `words` are read.
  StoredSides(const PageContext& context, const std::vector<std::string>& words);

  // The request's param `name` is a branch, a tag, or the start of a commit. Throws NotFound if
  // nothing has been measured of it, and InputError if it fits several commits.
  Side Read(const std::string& name, std::vector<std::string>& notes);

  // The earlier runs of the reference's series, from which their noise is estimated.
  [[nodiscard]] Side HistoryOf(const ComparisonInput& input) const;

  // Branches, tags and recent commits that a reader may want to compare.
  [[nodiscard]] std::vector<std::string> Suggestions() const;

 private:
  [[nodiscard]] std::vector<Measurement> OfBranch(const std::string& branch,
                                                  std::vector<std::string>& notes) const;
  [[nodiscard]] std::vector<Measurement> OfCommit(const std::string& commit) const;

  const PageContext& context_;
  std::string main_branch_;
  std::vector<Series> series_;
};

}  // namespace benchwatch::daemon
