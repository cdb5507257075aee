// The values for page.html and email.html.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/base/lookup.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/compare/gate.h"
#include "core/import/series_joiner.h"
#include "core/report/comparison/charts.h"
#include "core/report/comparison/phrases.h"
#include "core/report/html/page.h"
#include "core_comparison_report_assets.h"

namespace benchwatch {
namespace {

std::string Anchor(std::size_t benchmark) { return fmt::format("b{}", benchmark); }

Json Describe(const Comparison& comparison, const ComparisonReport& report) {
  return Json::Object({{"anchor", Anchor(comparison.benchmark)},
                       {"name", NameOf(comparison, report)},
                       {"verdict", DescribeVerdict(comparison, report)},
                       {"levels", DescribeLevels(comparison, report)},
                       {"interval", DescribeInterval(comparison, report)},
                       {"resources", DescribeResources(comparison)},
                       {"bad", IsFault(comparison)},
                       {"good", comparison.verdict == Conclusion::kImprovement}});
}

// rrperf's columns after the first.
std::vector<std::string> OverviewCells(const Comparison& comparison,
                                       const ComparisonReport& report) {
  const SideSummary& a = comparison.before;
  const SideSummary& b = comparison.after;
  const auto quantity = [&](const SideSummary& side, double value) {
    return side.runs == 0 ? ""
                          : FormatQuantity(value, report.benchmarks[comparison.benchmark].unit);
  };
  const auto generation = [](const SideSummary& side) {
    return side.counters.contains("generate_ns")
               ? FormatQuantity(side.counters.at("generate_ns") / 1e6, "ms")
               : "";
  };
  std::string change =
      comparison.verdict == Conclusion::kWrong ? "" : DescribeChange(comparison, report);
  if (comparison.verdict == Conclusion::kWrong || comparison.verdict == Conclusion::kUnjudged) {
    const std::string verdict = comparison.verdict == Conclusion::kWrong ? "wrong" : "not judged";
    change = change.empty() ? verdict : change + " (" + verdict + ")";
  }
  std::vector<std::string> cells{
      quantity(a, a.mean),
      quantity(b, b.mean),
      quantity(a, a.median),
      quantity(b, b.median),
      change,
      comparison.evidence ? fmt::format("{:.4e}", comparison.evidence->p_value) : "",
      report.input.reference.name,
      report.input.candidates[comparison.candidate].name,
      generation(a),
      generation(b)};
  for (const Resource& resource : kResources) {
    cells.insert(cells.end(), {CounterText(a, resource.counter), CounterText(b, resource.counter)});
  }
  return cells;
}

// Columns that are empty throughout are left out.
void AddOverview(const ComparisonReport& report, Json& values) {
  std::vector<std::string> titles{"Mean A", "Mean B", "Median A", "Median B",   "Change",
                                  "p",      "Run A",  "Run B",    "Generate A", "Generate B"};
  for (const Resource& resource : kResources) {
    for (const char* side : {" A", " B"}) titles.push_back(std::string(resource.title) + side);
  }
  std::vector<std::vector<std::string>> rows;
  std::vector<bool> used(titles.size());
  for (const Comparison& comparison : report.comparisons) {
    const std::vector<std::string>& cells = rows.emplace_back(OverviewCells(comparison, report));
    // Users of rrperf expect every one of its columns.
    const bool is_rrperf =
        HasOpenParams(*report.benchmarks[comparison.benchmark].match.reference.front());
    for (std::size_t i = 0; i < cells.size(); ++i)
      used[i] = used[i] || is_rrperf || !cells[i].empty();
  }
  const auto those_used = [&used](const std::vector<std::string>& cells) {
    Json kept = Json::Array();
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (used[i]) kept.Append(Json::Object({{"text", cells[i]}}));
    }
    return kept;
  };
  Json overview = Json::Array();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    Json row = Describe(report.comparisons[i], report);
    row.Set("cells", those_used(rows[i]));
    overview.Append(row);
  }
  values.Set("titles", those_used(titles));
  values.Set("overview", overview);
  values.Set("has_overview", !rows.empty());
}

Json Describe(const ComparedMachines& machines) {
  constexpr std::size_t kMostRunNames = 40;
  Json list = Json::Array();
  std::int64_t number = 0;
  for (const ComparedMachine& machine : machines.all()) {
    std::vector<std::string> facts;
    for (const auto& [name, value] : machine.facts) {
      if (name != "host") facts.push_back(fmt::format("{}: {}", name, value));
    }
    for (const auto& [name, value] : machine.clocks)
      facts.push_back(fmt::format("{}: {}", name, value));
    std::vector<std::string> runs = machine.runs;
    runs.resize(std::min(runs.size(), kMostRunNames));
    if (runs.size() < machine.runs.size())
      runs.push_back(fmt::format("and {} more", machine.runs.size() - runs.size()));
    list.Append(Json::Object({{"group", number},
                              {"number", number + 1},
                              {"host", TextOr(machine.facts, "host", "unknown")},
                              {"facts", Join(facts, " · ")},
                              {"runs", Join(runs, ", ")}}));
    ++number;
  }
  return list;
}

Json CommonValues(const ComparisonReport& report, const ComparedMachines& machines) {
  Comparisons findings = Select(report.comparisons, [](const Comparison& one) {
    return (one.significant && one.verdict != Conclusion::kWrong) || !one.resources.empty();
  });
  std::ranges::stable_sort(findings, {}, [](const Comparison* one) {
    return std::pair(!one->significant, Urgency(*one));
  });
  const auto describe = [&report](const Comparison* one) { return Describe(*one, report); };
  Json values = Json::Object(
      {{"sides", DescribeSides(report.input)},
       {"method", DescribeMethod(report.settings)},
       {"counts",
        Json::Array(TitledCounts(report.counts),
                    [](const auto& count) {
                      return Json::Object({{"title", count.first}, {"count", count.second}});
                    })},
       {"means", DescribeMeans(report)},
       {"caveats", Caveats(report)},
       {"has_findings", !findings.empty()},
       {"findings", Json::Array(findings, describe)},
       {"all_clear", std::string(Trim(TimingAllClear(report) + " " + ResourceAllClear(report)))},
       {"gaps", Json::Array(UnjudgedSections(report),
                            [&](const auto& gap) {
                              return Json::Object({{"title", gap.first},
                                                   {"rows", Json::Array(gap.second, describe)}});
                            })},
       {"machines", Describe(machines)}});
  AddOverview(report, values);
  return values;
}

// A chart for each benchmark that a candidate has, or for each problem.
Json Charts(const ComparisonReport& report, const ComparedMachines& machines,
            const ChartStyle& style) {
  std::vector<std::vector<const Benchmark*>> groups;
  std::map<std::pair<std::string, std::string>, std::size_t> problems;
  for (const Benchmark& benchmark : report.benchmarks) {
    const std::vector<Runs>& sides = benchmark.match.candidates;
    if (std::ranges::all_of(sides, [](const Runs& runs) { return runs.empty(); })) continue;
    const std::size_t group =
        style.group_results
            ? problems.try_emplace({benchmark.labels.problem, benchmark.unit}, groups.size())
                  .first->second
            : groups.size();
    groups.resize(std::max(groups.size(), group + 1));
    groups[group].push_back(&benchmark);
  }
  std::map<std::size_t, std::vector<const Comparison*>> verdicts;
  for (const Comparison& comparison : report.comparisons)
    verdicts[comparison.benchmark].push_back(&comparison);
  const auto describe = [&report](const Comparison* one) { return Describe(*one, report); };
  const auto position = [&report](const Benchmark* one) {
    return static_cast<std::size_t>(one - report.benchmarks.data());
  };
  return Json::Array(groups, [&](const std::vector<const Benchmark*>& group) {
    const Labels& labels = group.front()->labels;
    const Json chart = ChartOf(group, report.input, machines, style);
    const Comparisons shown =
        style.group_results ? Comparisons() : verdicts[position(group.front())];
    return Json::Object(
        {{"title", style.group_results ? labels.brief_problem : labels.brief},
         {"first", Anchor(position(group.front()))},
         {"anchors",
          Json::Array(group, [&](const Benchmark* one) { return Json(Anchor(position(one))); })},
         {"verdicts", Json::Array(shown, describe)},
         {"params", labels.shortened
                        ? labels.problem + (style.group_results ? "" : " | " + labels.solution)
                        : ""},
         {"chart", chart.type() == Json::Type::kNull ? "" : chart.Dump()}});
  });
}

}  // namespace

std::string RenderEmailHtml(const ComparisonReport& report) {
  return RenderTemplate(kComparisonEmail, CommonValues(report, ComparedMachines(report.input)));
}

std::string RenderHtml(const ComparisonReport& report, const ChartStyle& style) {
  const ComparedMachines machines(report.input);
  Json values = CommonValues(report, machines);
  values.Set("charts", Charts(report, machines, style));
  values.Set("grouped", style.group_results);
  values.Set("style", PageStyle());
  values.Set("script", PageScript());
  return RenderTemplate(kComparisonPage, values);
}

}  // namespace benchwatch
