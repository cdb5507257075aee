#include "core/compare/labels.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/base/text.h"
#include "core/model/wording/series_names.h"

namespace benchwatch {
namespace {

constexpr std::size_t kMostShownParams = 8;

bool IsOfProblem(const std::string& name) {
  for (const char* start : {"type_", "trans_", "scale_", "scaleType_", "scaleBlock", "scaleSkip",
                            "scaleShuffle", "scaleValue_", "initMode_", "workgroupMapping"}) {
    if (name.starts_with(start)) return true;
  }
  return name == "alpha" || name == "beta";
}

// Removes the params that give a matrix product's shape, and returns them as a label.
std::string TakeShape(const SeriesKey& key, TextMap& params) {
  std::string text = key.benchmark;
  for (const char* name : kShapeParams) {
    if (const auto node = params.extract(name)) text += " " + node.key() + "=" + node.mapped();
  }
  return text;
}

Labels FullLabels(const SeriesKey& key) {
  Labels labels{.brief = Label(key), .problem = key.benchmark};
  TextMap params = key.params;
  const bool has_problem = params.contains("M") && params.contains("mac_m");
  if (has_problem) labels.problem = TakeShape(key, params);
  for (const auto& [name, value] : params) {
    std::string& label = has_problem && IsOfProblem(name) ? labels.problem : labels.solution;
    label += fmt::format(" {}={}", name, value);
  }
  if (key.metric != "time") labels.problem += " (" + key.metric + ")";
  labels.solution = Trim(labels.solution);
  return labels;
}

// The benchmarks of one shape, and how many of them have each param and value.
struct Shape {
  std::size_t count = 0;
  std::map<std::pair<std::string, std::string>, std::size_t> uses;
};

void Shorten(const SeriesKey& key, const std::map<std::string, Shape>& shapes, Labels& labels) {
  TextMap rest = key.params;
  labels.brief = TakeShape(key, rest);
  labels.shortened = true;
  const Shape& shape = shapes.at(labels.brief);
  std::string problem = labels.brief;
  for (const auto& param : rest) {
    if (shape.uses.at(param) == shape.count) continue;
    const std::string word = " " + param.first + "=" + param.second;
    labels.brief += word;
    if (IsOfProblem(param.first)) problem += word;
  }
  if (problem.size() < labels.problem.size()) labels.brief_problem = problem;
  if (key.metric != "time") labels.brief += " (" + key.metric + ")";
}

// The host and device of each key. Devices' ids are shortened, unless two would then look alike.
std::vector<std::string> NamePlaces(const std::vector<SeriesKey>& keys) {
  std::map<std::string, std::set<std::string>> devices;
  for (const SeriesKey& key : keys) devices[DescribeLocation(key)].insert(key.device);
  std::vector<std::string> places;
  for (const SeriesKey& key : keys) {
    std::string& place = places.emplace_back(DescribeLocation(key));
    if (devices.at(place).size() > 1) place = Trim(key.host + " " + key.device);
  }
  return places;
}

}  // namespace

std::string FirstFew(std::vector<std::string> names) {
  constexpr std::size_t kMostNames = 8;
  const std::size_t count = names.size();
  names.resize(std::min(count, kMostNames));
  return Join(names, ", ") +
         (count > kMostNames ? " and " + std::to_string(count - kMostNames) + " more" : "");
}

std::vector<Labels> LabelAll(const std::vector<SeriesKey>& keys) {
  std::map<std::string, Shape> shapes;
  for (const SeriesKey& key : keys) {
    TextMap rest = key.params;
    Shape& shape = shapes[TakeShape(key, rest)];
    ++shape.count;
    for (const auto& param : rest) ++shape.uses[param];
  }
  const std::vector<std::string> places = NamePlaces(keys);
  std::vector<Labels> all;
  for (const SeriesKey& key : keys) {
    const std::string& place = places[all.size()];
    Labels& labels = all.emplace_back(FullLabels(key));
    labels.brief_problem = labels.problem;
    if (key.params.size() > kMostShownParams && !key.params.contains("method"))
      Shorten(key, shapes, labels);
    if (!place.empty()) labels.brief += " on " + place;
  }
  return all;
}

std::size_t PriorityOf(const SeriesKey& key, const std::vector<std::string>& priorities) {
  const auto fits = [&key](const std::string& word) {
    const bool is_pair = word.find('=') != std::string::npos;
    return key.benchmark.find(word) != std::string::npos ||
           std::ranges::any_of(key.params, [&](const auto& param) {
             return is_pair ? param.first + "=" + param.second == word
                            : param.second.find(word) != std::string::npos;
           });
  };
  const auto all_fit = [&fits](const std::string& priority) {
    return std::ranges::all_of(Split(priority, " ,"), fits);
  };
  return std::ranges::find_if(priorities, all_fit) - priorities.begin();
}

}  // namespace benchwatch
