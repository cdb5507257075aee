#include "core/model/pattern.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/model/hardware/device_link.h"
#include "core/model/selection/host_list.h"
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

bool MatchesKey(const SeriesPattern& pattern, const SeriesKey& key) {
  return MatchesHosts(pattern.host, key.host) && MatchesGlob(pattern.metric, key.metric) &&
         MatchesDevice(pattern.device, key.device) &&
         (MatchesGlob(pattern.benchmark, key.benchmark) ||
          MatchesGlob(pattern.benchmark, Label(key))) &&
         std::ranges::all_of(pattern.params,
                             [&key](const std::string& param) { return HasParam(key, param); });
}

SeriesPattern PatternFor(const Selector& selector) {
  return {.host = selector.hosts, .labels = selector.labels, .model = selector.model};
}

std::vector<std::string> PatternKeys() {
  std::vector<std::string> keys = SelectorKeys();
  keys.insert(keys.end(), {"device", "benchmark", "metric", "params"});
  return keys;
}

// A bad host list is not refused here, since a file from an earlier release may mean it as a shell
// pattern. ReadSelector finds those.
SeriesPattern ReadPattern(const Settings& settings) {
  SeriesPattern pattern =
      PatternFor({settings.Text("host").value_or(""), settings.Table("labels").Texts(),
                  settings.Text("model").value_or("")});
  pattern.device = settings.Text("device").value_or("");
  pattern.benchmark = settings.Text("benchmark").value_or("");
  pattern.metric = settings.Text("metric").value_or("");
  pattern.params = settings.List("params");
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
  const std::string rest = ToString(Selector{.labels = pattern.labels, .model = pattern.model});
  if (!rest.empty()) parts.push_back(rest);
  return parts.empty() ? "everything" : Join(parts, ", ");
}

}  // namespace benchwatch
