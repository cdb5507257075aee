// rrperf's console, md and resource_md. No line of an entry begins with a user's text, so none can
// close a code block.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/compare/gate.h"
#include "core/report/comparison/markdown.h"
#include "core/report/comparison/phrases.h"
#include "core/report/comparison/renderings.h"

namespace benchwatch {
namespace {

// Enough for all the params of one of rrperf's GEMMs.
constexpr std::size_t kMarkdownLineBytes = 3000;

struct Entry {
  const Comparison* comparison;
  char sign;  // '-' is worse, '+' is better, and '!' is neither.
  std::string finding;
};

struct Section {
  const char* title;
  std::vector<Entry> entries;
};

std::string EntryText(const Entry& entry, const ComparisonReport& report, std::size_t line_bytes) {
  const Labels& labels = report.benchmarks[entry.comparison->benchmark].labels;
  std::string name = NameOf(*entry.comparison, report);
  if (labels.shortened) name += " | " + labels.problem + " | " + labels.solution;
  return fmt::format("{} {}\n\t{}\n", entry.sign, Abridged(entry.finding, line_bytes),
                     Abridged(name, line_bytes));
}

char SignOf(const Comparison& comparison) {
  if (comparison.verdict == Conclusion::kImprovement) return '+';
  return IsFault(comparison) ? '-' : '!';
}

Section Timings(const ComparisonReport& report) {
  Section section{"Significant changes"};
  for (const Comparison* comparison : SignificantChanges(report)) {
    const auto percent = comparison->change_percent();
    std::string finding = fmt::format(
        "{} | p={:.4e} | {}", percent ? fmt::format("{:6.2f}%", std::abs(*percent)) : " from 0",
        comparison->evidence->p_value, DescribeLevels(*comparison, report));
    if (const std::string interval = DescribeInterval(*comparison, report);
        !interval.empty() && report.settings.method != ComparisonSettings::Method::kMood) {
      finding += " | 95% interval " + interval;
    }
    if (comparison->evidence->slow_runs > 0) finding += " | " + DescribeSlowRuns(*comparison);
    if (comparison->evidence->weak) finding += " | weak";
    section.entries.push_back({comparison, SignOf(*comparison), finding});
  }
  return section;
}

Section Resources(const ComparisonReport& report) {
  Section section{"Resource changes"};
  for (const Comparison& comparison : report.comparisons) {
    if (comparison.resources.empty()) continue;
    const bool rose = std::ranges::any_of(comparison.resources, [](const ResourceChange& change) {
      return change.after > change.before;
    });
    section.entries.push_back({&comparison, rose ? '-' : '+', DescribeResources(comparison)});
  }
  return section;
}

// Whatever did not get an ordinary verdict, with its figures.
std::vector<Section> UnjudgedEntries(const ComparisonReport& report) {
  std::vector<Section> sections;
  for (const auto& [title, comparisons] : UnjudgedSections(report)) {
    Section& section = sections.emplace_back(Section{title});
    for (const Comparison* one : comparisons) {
      const std::string levels = DescribeLevels(*one, report);
      section.entries.push_back(
          {one, SignOf(*one),
           DescribeVerdict(*one, report) + (levels.empty() ? "" : " | ") + levels});
    }
  }
  return sections;
}

std::string Paragraph(const std::string& sentence) {
  return sentence.empty() ? "" : "\n" + sentence + "\n";
}

std::string Plain(const std::vector<Section>& sections, const ComparisonReport& report) {
  std::string text;
  for (const Section& section : sections) {
    if (!section.entries.empty()) text += fmt::format("\n{}:\n", section.title);
    for (const Entry& entry : section.entries) text += EntryText(entry, report, std::string::npos);
  }
  return text;
}

std::string Markdown(const std::string& head, std::vector<Section> sections,
                     const ComparisonReport& report) {
  std::ranges::move(UnjudgedEntries(report), std::back_inserter(sections));
  std::vector<Listing> listings;
  for (const Section& section : sections) {
    Listing& listing = listings.emplace_back(Listing{
        .opening = fmt::format("\n### {}\n\n```diff\n", section.title), .closing = "```\n"});
    for (const Entry& entry : section.entries)
      listing.entries.push_back({entry.comparison, EntryText(entry, report, kMarkdownLineBytes)});
  }
  return FitComment(head, listings, report);
}

std::string CaveatLines(const ComparisonReport& report) {
  std::string text;
  for (const std::string& caveat : Caveats(report)) text += Printable(caveat) + "\n";
  return text;
}

}  // namespace

std::string RenderConsole(const ComparisonReport& report) {
  const Counts& counts = report.counts;
  std::string text =
      fmt::format("{}: {} compared, {} significant, ", Printable(DescribeSides(report.input)),
                  counts.compared, counts.significant);
  if (counts.wrong > 0) text += fmt::format("{} wrong, ", counts.wrong);
  if (counts.unjudged > 0) text += fmt::format("{} not judged, ", counts.unjudged);
  text += fmt::format("{} not compared.\n", counts.not_compared());
  text += CaveatLines(report);
  if (report.settings.method == ComparisonSettings::Method::kCanary) {
    return text + RenderCanaryTable(report) + Paragraph(TimingAllClear(report)) +
           Plain({Resources(report)}, report);
  }
  const std::vector<std::string> means = DescribeMeans(report);
  if (!means.empty()) text += Paragraph(Printable(Join(means, "\n"), "\n"));
  return text + Plain({Timings(report)}, report) + Paragraph(TimingAllClear(report)) +
         Plain({Resources(report)}, report) + Paragraph(ResourceAllClear(report)) +
         Plain(UnjudgedEntries(report), report);
}

std::string RenderConsoleFootnotes(const ComparisonReport& report) {
  const std::string caveats = CaveatLines(report);
  return (caveats.empty() ? "" : "\n" + caveats) + Plain(UnjudgedEntries(report), report);
}

std::string RenderMarkdown(const ComparisonReport& report) {
  std::string head =
      fmt::format("## Performance of {}\n\n", MarkdownText(DescribeSides(report.input)));
  for (const auto& [title, count] : TitledCounts(report.counts))
    head += fmt::format("- {}: {}\n", title, count);
  for (const std::string& mean : DescribeMeans(report)) head += Paragraph(MarkdownText(mean));
  head += Paragraph(DescribeMethod(report.settings)) + MarkdownCaveats(report) +
          Paragraph(TimingAllClear(report));
  if (report.settings.method == ComparisonSettings::Method::kCanary)
    return RenderCanaryMarkdown(head, report);
  // A counter that fails the gate must be in the report.
  if (report.settings.fail_on_counters.empty()) return Markdown(head, {Timings(report)}, report);
  return Markdown(head, {Timings(report), Resources(report)}, report);
}

std::string RenderResourceMarkdown(const ComparisonReport& report) {
  const Section resources = Resources(report);
  std::string head = Paragraph(ResourceAllClear(report));
  if (head.empty() && resources.entries.empty())
    head = Paragraph("No benchmark reports its resources on both sides.");
  if (const auto changes = std::ssize(SignificantChanges(report)); changes > 0) {
    head += Paragraph("`--format md` shows " + Count(changes, "significant change") +
                      " in performance.");
  }
  return Markdown(head + MarkdownCaveats(report), {resources}, report).substr(1);
}

}  // namespace benchwatch
