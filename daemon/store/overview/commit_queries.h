#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/model/series.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// What the pages about commits and branches read.
class CommitQueries : public TableBase {
 public:
  using TableBase::TableBase;

  // The series of any branch but the main one, and those whose latest run names a commit.
  [[nodiscard]] std::vector<Series> SeriesOfCode() const;

  // The series that differ from `key` only in their branch, the one that ran last first.
  [[nodiscard]] std::vector<Series> OnOtherBranches(const SeriesKey& key) const;

  // The commit and the median of each run that counts and names a commit.
  [[nodiscard]] std::vector<std::pair<std::string, double>> MediansByCommit(SeriesId series) const;

  // The commit that had `tag` when one of `series` measured it. Empty if there is none.
  [[nodiscard]] std::string CommitWithTag(const std::string& tag,
                                          const std::vector<Series>& series) const;
};

}  // namespace benchwatch::daemon
