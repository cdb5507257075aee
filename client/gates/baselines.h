#pragma once

// The main branch's results that `check` judges against.

#include <optional>

#include "client/gates/gate_selection.h"
#include "client/gates/merge_base_finder.h"

namespace benchwatch::client {

struct BaselineSearch {
  const Settings& flags;
  const GateSelection& selection;
  const MergeBaseFinder& merge_base;
};

// Both fill in `input.reference`, and return what is known of the merge base.

// From the daemon, which also gives `settings.baselines`. Throws Error if it does not answer.
std::optional<Ancestry> ReadStoredBaselines(const BaselineSearch& search, ComparisonInput& input,
                                            ComparisonSettings& settings);

// From --history. Bad files are reported, and raise `status`.
std::optional<Ancestry> ReadFileBaselines(const BaselineSearch& search, ComparisonInput& input,
                                          ExitStatus& status);

}  // namespace benchwatch::client
