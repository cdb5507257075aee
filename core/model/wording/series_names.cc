#include "core/model/wording/series_names.h"

#include <fmt/core.h>

#include "core/base/digest.h"
#include "core/base/text.h"
#include "core/model/hardware/device_link.h"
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
  // A built-in job has one metric for its speed, and may have its energy beside that.
  if (built_in ? key.metric == "energy" : key.metric != "time")
    words.push_back(fmt::format("({})", key.metric));
  if (!key.branch.empty()) words.push_back("on " + key.branch);
  return Join(words, " ");
}

std::string ShortDevice(const std::string& device) {
  constexpr std::size_t kUniqueIdLength = 40;
  if (!device.starts_with("GPU-") && !device.starts_with("MIG-")) return device;
  DeviceLink link = DeviceLink::Parse(device);
  for (std::string& end : link.ends) {
    if (end.size() == kUniqueIdLength) end.resize(12);
  }
  // All the GPUs of a machine would not fit in a table or a title.
  constexpr std::size_t kWidest = 40;
  if (link.ends.size() > 3 && link.ToString().size() > kWidest)
    return fmt::format("{} and {} more", link.from(), link.ends.size() - 1);
  return link.ToString();
}

std::string ShortModel(std::string model) {
  for (const std::string_view maker : {"NVIDIA ", "AMD Instinct ", "AMD "}) {
    if (model.starts_with(maker)) return model.erase(0, maker.size());
  }
  return model;
}

std::string DescribeLocation(const SeriesKey& key) {
  return std::string(Trim(fmt::format("{} {}", key.host, ShortDevice(key.device))));
}

std::string ShortName(const std::string& label, const std::string& id) {
  constexpr std::size_t kShortId = 10;
  return label.empty() ? id.substr(0, kShortId) : label;
}

}  // namespace benchwatch
