#include <algorithm>

#include "core/analysis/statistics.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/jobspec/gemm_spec.h"
#include "core/model/wording.h"
#include "core/report/table.h"
#include "core/report/terminal.h"

namespace benchwatch {
namespace {

std::string Rate(const Measurement& result, double median) {
  const auto operations = GemmOperations(result.key);
  const auto to_seconds = ConversionFactor(result.unit, "s");
  if (!operations || !to_seconds) return "";
  const double giga = *operations / (median * *to_seconds) / 1e9;
  return giga < 1000 ? FormatQuantity(giga, "GFLOP/s") : FormatQuantity(giga / 1000, "TFLOP/s");
}

std::vector<std::string> Row(const Measurement& result) {
  std::vector<std::string> row{ShortDevice(result.key.device), Label(result.key),
                               std::string(ToString(result.outcome))};
  if (result.outcome != Outcome::kOk) return row;
  const double median = Median(result.samples);
  row.insert(row.end(), {FormatQuantity(median, result.unit),
                         median == 0 ? "" : FormatPercent(100 * ScaledMad(result.samples) / median),
                         std::to_string(result.samples.size()), Rate(result, median)});
  return row;
}

}  // namespace

std::string RenderRun(const std::vector<Device>& devices, const std::vector<Measurement>& results) {
  std::string text;
  for (const Device& device : devices) {
    const bool measured = std::ranges::any_of(results, [&device](const Measurement& result) {
      return result.key.device.find(device.id) != std::string::npos;
    });
    if (measured && device.usable()) text += Printable(DescribeDevice(device)) + "\n";
  }
  Table table({{"DEVICE"},
               {"BENCHMARK"},
               {"OUTCOME"},
               {"MEDIAN", true},
               {"SPREAD", true},
               {"SAMPLES", true},
               {"RATE", true}});
  for (const Measurement& result : results) {
    table.AddRow(Row(result));
    if (!result.detail.empty()) table.AddNote(result.detail);
  }
  return text + (text.empty() ? "" : "\n") + table.Render();
}

}  // namespace benchwatch
