#include "core/model/wording.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/digest.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/base/units.h"
#include "core/model/device_link.h"
#include "core/model/result_rules.h"

namespace benchwatch {
namespace {

// The rules of the job kind that made the series. Null for any other series.
const ResultRules* RulesOfBuiltIn(const SeriesKey& key) {
  const auto method = key.params.find("method");
  if (method == key.params.end() || !ParseInteger(method->second)) return nullptr;
  const ResultRules* rules = FindResultRules(key.benchmark);
  return rules != nullptr && rules->take_label_words != nullptr ? rules : nullptr;
}

// Of very many params, keeps those that say at a glance what a problem is, or else the first few.
// Returns how many it left out.
std::size_t KeepTelling(TextMap& params) {
  constexpr std::size_t kMostInFull = 12;
  constexpr std::size_t kFew = 6;
  const std::size_t count = params.size();
  if (count <= kMostInFull) return 0;
  TextMap kept;
  for (const char* name : kShapeParams) kept.insert(params.extract(name));
  if (kept.empty()) kept.insert(params.begin(), std::next(params.begin(), kFew));
  params = std::move(kept);
  return count - params.size();
}

// Tells apart series whose shortened labels would be the same.
std::string Fingerprint(const TextMap& params) {
  std::string text;
  for (const auto& [name, value] : params) text += fmt::format("{}={}\n", name, value);
  return Sha256(text).substr(0, 6);
}

}  // namespace

std::string Label(const SeriesKey& key) {
  TextMap params = key.params;
  const ResultRules* rules = RulesOfBuiltIn(key);
  const bool built_in = rules != nullptr;
  std::vector<std::string> words;
  if (built_in) {
    params.erase("method");
    words = rules->take_label_words(params);
    std::erase(words, "");
  }
  words.insert(words.begin(), key.benchmark);
  const std::size_t left_out = built_in ? 0 : KeepTelling(params);
  for (const auto& [name, value] : params) words.push_back(fmt::format("{}={}", name, value));
  if (left_out > 0)
    words.push_back(fmt::format("+{} params #{}", left_out, Fingerprint(key.params)));
  if (key.metric != "time" && !built_in) words.push_back(fmt::format("({})", key.metric));
  if (!key.branch.empty()) words.push_back("on " + key.branch);
  return Join(words, " ");
}

std::string ShortDevice(const std::string& device) {
  constexpr std::size_t kUniqueIdLength = 40;
  if (!device.starts_with("GPU-")) return device;
  DeviceLink link = DeviceLink::Parse(device);
  for (std::string& end : link.ends) {
    if (end.size() == kUniqueIdLength) end.resize(12);
  }
  return link.ToString();
}

std::string DescribeDevice(const Device& device) {
  std::vector<std::string> facts;
  if (!device.model.empty()) facts.push_back(device.model);
  if (device.memory_bytes > 0) {
    facts.push_back(fmt::format("{:.0f} GiB", static_cast<double>(device.memory_bytes) / 0x1p30));
  }
  if (!device.usable()) facts.push_back("NOT MEASURED: " + device.problem);
  return ShortDevice(device.id) + (facts.empty() ? "" : ": " + Join(facts, ", "));
}

std::string Whereabouts(const SeriesKey& key) {
  return std::string(Trim(fmt::format("{} {}", key.host, ShortDevice(key.device))));
}

std::string DescribeShift(const Series& series, double before, double after) {
  const bool worse = (after > before) == (series.better == Better::kLower);
  const bool is_speed =
      series.better == Better::kLower
          ? IsTimeUnit(series.unit) || (series.unit.empty() && series.key.metric == "time")
          : IsRateUnit(series.unit);
  const char* speed_word = worse ? "slower" : "faster";
  const char* other_word = worse ? "worse" : "better";
  const auto percent = PercentChange(before, after);
  return (percent ? FormatPercent(*percent) + " " : "") + (is_speed ? speed_word : other_word);
}

std::string DescribeChange(const Series& series, const Shift& shift) {
  const auto percent = [&shift](double after) {
    const double value = PercentChange(shift.before, after).value_or(0);
    return (value < 0 ? "-" : "+") + FormatPercent(value);
  };
  std::string text =
      fmt::format("{} -> {}", FormatValue(shift.before), FormatQuantity(shift.after, series.unit));
  if (shift.before != 0) {
    text += fmt::format(": {}, 95% interval {} to {}", percent(shift.after),
                        percent(shift.after_low), percent(shift.after_high));
  }
  return std::isnan(shift.p_value) ? text
                                   : fmt::format("{}, nominal p = {:.1g}", text, shift.p_value);
}

std::string ShortName(const std::string& label, const std::string& id) {
  constexpr std::size_t kShortId = 10;
  return label.empty() ? id.substr(0, kShortId) : label;
}

std::vector<std::string> WarningsAbout(const Host& host) {
  const AgentReport& report = host.report;
  std::vector<std::string> warnings;
  if (report.dropped_results > 0) {
    warnings.push_back(Count(report.dropped_results, "result") +
                       " dropped; the agent's log says why");
  }
  if (!report.outbox_problem.empty()) warnings.push_back(report.outbox_problem);
  const Duration lead = report.time - host.last_heard;
  if (report.time != TimePoint() && std::chrono::abs(lead) > kClockTolerance) {
    warnings.push_back(fmt::format("its clock is {} {} the daemon's; check NTP on both",
                                   FormatRoughly(std::chrono::abs(lead)),
                                   lead > Duration() ? "ahead of" : "behind"));
  }
  if (host.has_rival) {
    warnings.push_back(
        "a second agent claims this name, and is kept out; once it has its own, run " +
        ShellLine({"benchwatch", "retire", host.identity.host}));
  }
  return warnings;
}

}  // namespace benchwatch
