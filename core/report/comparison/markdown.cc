#include "core/report/comparison/markdown.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "core/base/text.h"
#include "core/compare/gate.h"
#include "core/report/comparison/phrases.h"

namespace benchwatch {
namespace {

// This leaves room for the listings' headings, and for a few lines of the user's own.
constexpr std::size_t kCommentBytes = 60'000;

std::size_t BytesOf(const Listing& listing) {
  std::size_t bytes = 0;
  for (const Listing::Entry& entry : listing.entries) bytes += entry.text.size();
  return bytes;
}

// The positions of the entries by verdict, then by --priority, and then by the size of the loss.
std::vector<std::size_t> MostUrgentFirst(const Listing& listing, const ComparisonReport& report) {
  std::vector<std::tuple<int, std::size_t, double>> ranks;
  for (const Listing::Entry& entry : listing.entries) {
    const Comparison& one = *entry.comparison;
    ranks.emplace_back(
        Urgency(one),
        PriorityOf(report.benchmarks[one.benchmark].match.key, report.settings.priorities),
        -PercentWorse(one, report).value_or(0));
  }
  std::vector<std::size_t> order(ranks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&ranks](std::size_t i) { return ranks[i]; });
  return order;
}

std::string Render(const Listing& listing, std::size_t room, const ComparisonReport& report) {
  if (listing.entries.empty()) return "";
  std::vector<std::size_t> kept;
  for (const std::size_t i : MostUrgentFirst(listing, report)) {
    if (listing.entries[i].text.size() > room) break;
    room -= listing.entries[i].text.size();
    kept.push_back(i);
  }
  std::ranges::sort(kept);
  std::string text = listing.opening;
  for (const std::size_t i : kept) text += listing.entries[i].text;
  text += listing.closing;
  if (kept.size() == listing.entries.size()) return text;
  return text + fmt::format("\nAnd {} more, which do not fit here. `--json` lists them all.\n",
                            listing.entries.size() - kept.size());
}

}  // namespace

std::string MarkdownCaveats(const ComparisonReport& report) {
  std::string text;
  for (const std::string& caveat : Caveats(report)) text += "\n> " + MarkdownText(caveat) + "\n";
  return text;
}

Listing ResourceTable(const ComparisonReport& report) {
  Listing table{"\n| Benchmark | Resources |\n| --- | --- |\n"};
  for (const Comparison& one : report.comparisons) {
    if (one.resources.empty()) continue;
    const std::string text = MarkdownText(DescribeResources(one));
    table.entries.push_back(
        {&one, fmt::format("| {} | {} |\n", MarkdownText(NameOf(one, report)),
                           HasFailingCounter(one) ? "**" + text + "**" : text)});
  }
  return table;
}

std::string FitComment(const std::string& head, const std::vector<Listing>& listings,
                       const ComparisonReport& report) {
  // Each listing gets an equal share of the room, and what a short one leaves goes to the longer.
  std::vector<std::pair<std::size_t, std::size_t>> sizes;
  sizes.reserve(listings.size());
  for (const Listing& listing : listings) sizes.emplace_back(BytesOf(listing), sizes.size());
  std::ranges::sort(sizes);
  std::size_t room = kCommentBytes - std::min(kCommentBytes, head.size());
  std::size_t waiting = listings.size();
  std::vector<std::string> texts(listings.size());
  for (const auto& [bytes, i] : sizes) {
    const std::size_t share = std::min(bytes, room / waiting--);
    texts[i] = Render(listings[i], share, report);
    room -= share;
  }
  return head + Join(texts, "");
}

}  // namespace benchwatch
