// rrperf's gemmdf.

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "core/base/lookup.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/wording/series_names.h"
#include "core/report/comparison/phrases.h"
#include "core/report/comparison/renderings.h"
#include "core/report/table.h"

namespace benchwatch {
namespace {

// The benchmark that the reader of rrperf's files makes of its result type "GEMM".
constexpr std::string_view kRrperfGemm = "gemm";

// A letter for half and float, and any other type's name in brackets.
std::string Precision(const TextMap& params) {
  std::string text;
  for (const std::string matrix : {"A", "B", "C", "D", "acc"}) {
    const std::string type = TextOr(params, "type_" + matrix, "float");
    text += type == "half" || type == "float" ? type.substr(0, 1) : "(" + type + ")";
  }
  return text;
}

// T or F for loading A, loading B and storing the product.
std::string UsesLds(const TextMap& params) {
  const auto letter = [](const std::string& way) {
    return way.find("LDS") == std::string::npos ? 'F' : 'T';
  };
  std::string text;
  for (const std::string matrix : {"A", "B"}) {
    const bool by_default = TextOr(params, "loadLDS_" + matrix, "true") == "true" ||
                            TextOr(params, "direct2LDS_" + matrix) == "true";
    text += letter(TextOr(params, "load_" + matrix, by_default ? "LDS" : ""));
  }
  return text + letter(TextOr(params, "store", "LDS"));
}

// A rate has no place in the table, where a rise must always mean slower.
bool IsTimedGemm(const Benchmark& benchmark) {
  const SeriesKey& key = benchmark.match.key;
  return key.benchmark == kRrperfGemm && key.params.contains("M") &&
         benchmark.better == Better::kLower &&
         (benchmark.unit.empty() || IsTimeUnit(benchmark.unit));
}

// A param that the GEMM lacks has rrperf's default.
std::vector<std::string> Cells(const Comparison& comparison, const ComparisonReport& report) {
  const Benchmark& benchmark = report.benchmarks[comparison.benchmark];
  const TextMap& params = benchmark.match.key.params;
  const double to_nanoseconds = ConversionFactor(benchmark.unit, "ns").value_or(1);
  const auto median = [&](const SideSummary& figures) {
    const std::optional<double> value = figures.runs > 0 ? figures.median : figures.rejected_median;
    return value ? fmt::format("{:.1f}", *value * to_nanoseconds) : "-";
  };
  const auto percent = comparison.change_percent();
  std::vector<std::string> cells{
      Precision(params),
      TextOr(params, "trans_A", "N") + TextOr(params, "trans_B", "N"),
      TextOr(params, "M", "1024"),
      TextOr(params, "N", "1024"),
      TextOr(params, "K", "1024"),
      TextOr(params, "mac_m", "16"),
      TextOr(params, "mac_n", "16"),
      TextOr(params, "mac_k", "16"),
      TextOr(params, "scheduler", "Priority").substr(0, 1),
      UsesLds(params),
      TextOr(params, "workgroup_size_x", "-1") + "/" + TextOr(params, "workgroup_size_y", "-1"),
      percent ? fmt::format("{:.2f}", *percent) : "-",
      comparison.evidence ? fmt::format("{:.4e}", comparison.evidence->p_value) : "-",
      median(comparison.before),
      median(comparison.after)};
  for (const char* counter : {"generate_ns", "sgpr", "vgpr", "agpr", "lds_bytes"}) {
    for (const SideSummary* side : {&comparison.before, &comparison.after}) {
      cells.push_back(side->counters.contains(counter) ? CounterText(*side, counter) : "-");
    }
  }
  cells.push_back(
      report.input.candidates.size() > 1 ? report.input.candidates[comparison.candidate].name : "");
  cells.push_back(DescribeLocation(benchmark.match.key));
  cells.emplace_back(comparison.verdict == Conclusion::kUnchanged ? ""
                                                                  : ToString(comparison.verdict));
  return cells;
}

std::string Footnotes(const ComparisonReport& report) {
  std::vector<std::string> others;
  for (const Comparison* one : SignificantChanges(report)) {
    if (IsTimedGemm(report.benchmarks[one->benchmark])) continue;
    others.push_back(fmt::format("{} ({})", NameOf(*one, report), DescribeVerdict(*one, report)));
  }
  const std::string sentence = "Other benchmarks changed significantly: " + FirstFew(others) + ".";
  return (others.empty() ? "" : "\n" + Printable(sentence) + "\n") + RenderConsoleFootnotes(report);
}

}  // namespace

std::string RenderGemmTable(const ComparisonReport& report) {
  using Order = std::tuple<std::size_t, std::string, std::string, double, double, double, double>;
  std::vector<std::pair<Order, std::vector<std::string>>> rows;
  for (const Comparison& comparison : report.comparisons) {
    if (!IsTimedGemm(report.benchmarks[comparison.benchmark])) continue;
    const SeriesKey& key = report.benchmarks[comparison.benchmark].match.key;
    std::vector<std::string> cells = Cells(comparison, report);
    const auto size = [&cells](std::size_t column) {
      return ParseNumber(cells[column]).value_or(0);
    };
    const std::size_t priority = PriorityOf(key, report.settings.priorities);
    Order order{priority, cells[0], cells[1], size(2), size(3), size(4), comparison.after.median};
    rows.emplace_back(std::move(order), std::move(cells));
  }
  if (rows.empty()) return "No GEMM of rrperf's was compared.\n" + Footnotes(report);
  std::ranges::sort(rows);
  std::vector<Table::Column> columns;
  for (const std::string& title :
       Split("PREC AB M N K macM macN macK SCH LDS WG reldiff pval medianA(ns) medianB(ns) "
             "genA(ns) genB(ns) "
             "sgprA sgprB vgprA vgprB agprA agprB ldsBytesA ldsBytesB candidate card outcome",
             " ")) {
    columns.push_back({title, !columns.empty()});
  }
  Table table(columns);
  for (auto& [order, cells] : rows) table.AddRow(std::move(cells));
  return table.Render() + Footnotes(report);
}

}  // namespace benchwatch
