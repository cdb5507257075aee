#pragma once

// Markdown in which users' text stays text, and which fits in a comment on GitHub.

#include <string>
#include <string_view>
#include <vector>

#include "core/compare/comparison.h"
#include "core/report/markdown_text.h"

namespace benchwatch {

// The report's caveats, each as a quoted paragraph.
std::string MarkdownCaveats(const ComparisonReport& report);

// A table or code block with an entry for each of some comparisons. An empty one is not printed.
struct Listing {
  struct Entry {
    const Comparison* comparison;
    std::string text;
  };

  std::string opening;
  std::vector<Entry> entries;
  std::string closing;
};

// The comparisons whose resources changed.
Listing ResourceTable(const ComparisonReport& report);

// `head` and then the listings, in fewer than the 65,536 characters of a comment. A listing that
// must be cut keeps its most urgent entries, and says how many it leaves out.
std::string FitComment(const std::string& head, const std::vector<Listing>& listings,
                       const ComparisonReport& report);

}  // namespace benchwatch
