// The values for compare.html.

#include "daemon/web/commits/compare_page.h"

#include <algorithm>

#include "core/base/fitting_unit.h"
#include "core/base/text.h"
#include "core/compare/cards.h"
#include "core/compare/gate.h"
#include "core/model/commits/forge.h"
#include "core/report/comparison/phrases.h"
#include "daemon/web/commits/commit_values.h"
#include "daemon/web/commits/stored_sides.h"
#include "daemon_web_assets.h"

namespace benchwatch::daemon {
namespace {

constexpr std::size_t kComparisonsInPage = 200;

// The run that stands for a side, if all of its runs are of one commit.
const Measurement* OnlyCommitOf(const Side& side) {
  const Measurement& last = side.results.back();
  const auto is_same = [&last](const Measurement& run) {
    return IsSameCommit(run.commit, last.commit);
  };
  return !last.commit.empty() && std::ranges::all_of(side.results, is_same) ? &last : nullptr;
}

Json SideValues(const char* role, const Side& side) {
  const Measurement* run = OnlyCommitOf(side);
  const bool is_name_shown =
      run != nullptr &&
      (IsSameCommit(side.name, run->commit) ||
       (run->commit_facts && std::ranges::count(run->commit_facts->tags, side.name) > 0));
  return Json::Object(
      {{"role", role},
       {"name", is_name_shown ? "" : side.name},
       {"commit", run != nullptr ? CommitValues(run->commit, run->commit_facts) : Json()},
       {"runs", Count(std::ssize(side.results), "run")}});
}

std::string ForgeComparisonOf(const ComparisonInput& input) {
  const Measurement* a = OnlyCommitOf(input.reference);
  const Measurement* b = OnlyCommitOf(input.candidates.front());
  if (a == nullptr || b == nullptr || !b->commit_facts) return "";
  return CompareLink(b->commit_facts->repository, a->commit, b->commit);
}

std::string FittedLevels(const Comparison& one, const ComparisonReport& report) {
  const auto before = one.level_before();
  const auto after = one.level_after();
  if (!before || !after) return DescribeLevels(one, report);
  const FittingUnit unit = UnitToFit(*before, report.benchmarks[one.benchmark].unit);
  return unit.Value(*before) + " -> " + unit.Quantity(*after);
}

Json ComparisonRow(const PageContext& context, const Comparison& one,
                   const ComparisonReport& report) {
  const Match& match = report.benchmarks[one.benchmark].match;
  const auto& runs = match.candidates.front().empty() ? match.reference : match.candidates.front();
  const auto stored = context.store.series().Find(runs.back()->key);
  const char* tone = one.verdict == Conclusion::kImprovement ? "good" : "";
  return Json::Object(
      {{"name", NameOf(one, report)},
       {"link", stored ? Link(SeriesLink(stored->series.id), {{"x", "commits"}}) : ""},
       {"verdict", DescribeVerdict(one, report)},
       {"tone", IsFault(one) ? "bad" : tone},
       {"levels", FittedLevels(one, report)},
       {"interval", DescribeInterval(one, report)},
       {"resources", DescribeResources(one)}});
}

// All rows, with those that a reader should see first at the top.
Comparisons ByUrgency(const ComparisonReport& report) {
  Comparisons all;
  for (const auto* list :
       {&report.comparisons, &report.added_failures, &report.missing, &report.added}) {
    for (const Comparison& one : *list) all.push_back(&one);
  }
  std::ranges::stable_sort(all, {}, [&report](const Comparison* one) {
    const bool is_notable = one->significant || one->broken || IsFault(*one);
    return std::tuple(!is_notable, Urgency(*one), one->resources.empty(),
                      is_notable ? -std::abs(PercentWorse(*one, report).value_or(0)) : 0);
  });
  return all;
}

Json CountTiles(const ComparisonReport& report) {
  const auto count_of = [&report](Conclusion verdict) {
    return std::ranges::count(report.comparisons, verdict, &Comparison::verdict);
  };
  Json tiles = Json::Array();
  const auto add = [&tiles](const char* title, std::int64_t count, const char* tone) {
    if (count > 0) tiles.Append(Tile(title, std::to_string(count), tone));
  };
  add("wrong", report.counts.wrong, "bad");
  add("worse", count_of(Conclusion::kRegression), "bad");
  add("better", count_of(Conclusion::kImprovement), "");
  add("unchanged", report.counts.insignificant, "");
  add("not judged", report.counts.unjudged, "");
  add("on one side only", report.counts.not_compared(), "");
  return tiles;
}

Json ComparisonValues(const PageContext& context, StoredSides& stored) {
  ComparisonInput input;
  input.reference = stored.Read("a", input.notes);
  input.candidates.push_back(stored.Read("b", input.notes));
  input.history.push_back(stored.HistoryOf(input));
  MarkPools(input, "");
  const ComparisonReport report = Compare(input, {});

  const Comparisons all = ByUrgency(report);
  const PageRange range = Paginate(context.request, all.size(), kComparisonsInPage);
  Json sides = Json::Array();
  sides.Append(SideValues("Reference", input.reference));
  sides.Append(SideValues("Candidate", input.candidates.front()));
  return Json::Object({{"sides", sides},
                       {"forge_comparison", ForgeComparisonOf(input)},
                       {"means", DescribeMeans(report)},
                       {"counts", CountTiles(report)},
                       {"caveats", Caveats(report)},
                       {"all_clear", TimingAllClear(report)},
                       {"method", DescribeMethod(report.settings)},
                       {"rows", Json::Array(range.Of(all),
                                            [&](const Comparison* one) {
                                              return ComparisonRow(context, *one, report);
                                            })},
                       {"pager", range.pager}});
}

}  // namespace

Page ComparePage(const PageContext& context) {
  const HttpRequest& request = context.request;
  const std::string a(Trim(request.Param("a")));
  const std::string b(Trim(request.Param("b")));
  StoredSides stored(context, Split(request.Param("only"), " "));
  Json values = Json::Object({{"a", a},
                              {"b", b},
                              {"only", request.Param("only")},
                              {"swapped", LinkWithChanges(request, {{"a", b}, {"b", a}})},
                              {"suggestions", stored.Suggestions()}});
  if (a.empty() || b.empty()) return {"Compare", kComparePage, values};
  values.Set("result", ComparisonValues(context, stored));
  return {b + " against " + a, kComparePage, values};
}

}  // namespace benchwatch::daemon
