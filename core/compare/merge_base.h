#pragma once

// Judges a branch against the main branch as it was where the two parted, so that neither is blamed
// for what the other has done since.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/compare/comparison.h"

namespace benchwatch {

// What a checkout knows about the main branch's commits around the merge base.
class Ancestry {
 public:
  struct Facts {
    std::string base;  // Empty if a shallow clone hides it.
    std::string subject;
    std::vector<std::string> earlier;  // Its ancestors, newest first.
    std::vector<std::string> later;    // Its descendants on the main branch, oldest first.
    bool is_partial = false;           // There may be ancestors that are not listed.
    bool is_newest = false;            // The base was the main branch's head when CI began.
  };

  explicit Ancestry(Facts facts);

  // Where the checkout lacks the history, takes what it can from the commit facts of main's runs.
  void LearnFrom(const std::vector<Measurement>& runs);

  [[nodiscard]] const Facts& facts() const { return facts_; }

  // 0 for the merge base, -1 for the commit before it, 1 for the one after it, and so on.
  [[nodiscard]] std::optional<std::ptrdiff_t> PositionOf(const std::string& commit) const;

 private:
  Facts facts_;
  std::map<std::string, std::ptrdiff_t> positions_;
};

// Keeps in the reference the runs up to the merge base, ordered by ancestry, and moves later ones
// to the history. A series whose commits `ancestry` does not know is left as it is. Sets
// `settings.merge_base`, and adds notes on whatever cannot be judged against the merge base itself.
void PlaceAtMergeBase(const Ancestry& ancestry, ComparisonInput& input,
                      ComparisonSettings& settings);

// Tests a benchmark that PlaceAtMergeBase has placed. Where main's runs allow several levels for
// the merge base and only some make `after` a loss, it sets `comparison.doubt`.
Evidence TestAtMergeBase(const Benchmark& benchmark, const RunSamples& after,
                         const ComparisonSettings& settings, Comparison& comparison);

// For a benchmark that could not be placed: whether main has ever been as bad as `after`.
bool MainHasBeenAsBad(const Benchmark& benchmark, const RunSamples& after,
                      const ComparisonSettings& settings);

// Whether a counter may have risen in a commit of main that was not measured, before the merge
// base.
bool MayHaveRisenOnMain(const Match& match, const ResourceChange& change, const MergeBase& base);

}  // namespace benchwatch
