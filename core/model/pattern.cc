#include "core/model/pattern.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/model/hardware/device_link.h"
#include "core/model/wording/series_names.h"

namespace benchwatch {
namespace {

bool MatchesDevice(const std::string& pattern, const std::string& device) {
  return MatchesGlob(pattern, device) ||
         std::ranges::any_of(DeviceLink::Parse(device).ends, [&pattern](const std::string& name) {
           return MatchesGlob(pattern, name) || MatchesGlob(pattern, ShortDevice(name));
         });
}

bool HasParam(const SeriesKey& key, const std::string& pattern) {
  return std::ranges::any_of(key.params, [&pattern](const auto& param) {
    return MatchesGlob(pattern, fmt::format("{}={}", param.first, param.second));
  });
}

}  // namespace

bool MatchesGlob(const std::string& pattern, const std::string& text) {
  // A name such as "test[big]" selects itself too.
  return pattern.empty() || pattern == text ||
         fnmatch(pattern.c_str(), text.c_str(), FNM_NOESCAPE) == 0;
}

bool Matches(const SeriesPattern& pattern, const SeriesKey& key) {
  return MatchesGlob(pattern.host, key.host) && MatchesGlob(pattern.metric, key.metric) &&
         MatchesDevice(pattern.device, key.device) &&
         (MatchesGlob(pattern.benchmark, key.benchmark) ||
          MatchesGlob(pattern.benchmark, Label(key))) &&
         std::ranges::all_of(pattern.params,
                             [&key](const std::string& param) { return HasParam(key, param); });
}

std::vector<std::string> PatternKeys() {
  return {"host", "device", "benchmark", "metric", "params"};
}

SeriesPattern ReadPattern(const Settings& settings) {
  const auto text = [&settings](const char* key) { return settings.Text(key).value_or(""); };
  SeriesPattern pattern{text("host"), text("device"), text("benchmark"), text("metric"),
                        settings.List("params")};
  for (const std::string& param : pattern.params) {
    if (param.find('=') != std::string::npos) continue;
    throw settings.Mistake("params", {fmt::format("\"{}\" is not a name and a value", param),
                                      "write it like \"type=bf16\""});
  }
  return pattern;
}

std::string ToString(const SeriesPattern& pattern) {
  std::vector<std::string> parts;
  const auto add = [&parts](std::string_view name, const std::string& value) {
    if (!value.empty()) parts.push_back(fmt::format("{} {}", name, value));
  };
  add("host", pattern.host);
  add("device", pattern.device);
  add("benchmark", pattern.benchmark);
  add("metric", pattern.metric);
  add("params", Join(pattern.params, " "));
  return parts.empty() ? "everything" : Join(parts, ", ");
}

}  // namespace benchwatch
