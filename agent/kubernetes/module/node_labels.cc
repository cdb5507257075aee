#include "agent/kubernetes/module/node_labels.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/json/json.h"
#include "core/model/pattern.h"
#include "core/os/new_file.h"

namespace benchwatch::agent::kubernetes {
namespace {

bool IsChosenLabel(const std::string& name, const std::vector<std::string>& patterns) {
  bool is_chosen = false;
  for (const std::string& pattern : patterns) {
    const bool leaves_out = pattern.starts_with('!');
    if (MatchesGlob(pattern.substr(leaves_out ? 1 : 0), name)) is_chosen = !leaves_out;
  }
  return is_chosen;
}

}  // namespace

ChosenLabels ChooseLabels(const TextMap& all, const std::vector<std::string>& patterns) {
  std::vector<std::string> names;
  for (const auto& [name, value] : all) {
    if (IsChosenLabel(name, patterns)) names.push_back(name);
  }
  ChosenLabels chosen;
  if (names.size() > kMostNodeLabels) {
    chosen.problem = fmt::format(
        "only {} of the Node's {} chosen labels are taken; narrow labels under [kubernetes]",
        kMostNodeLabels, names.size());
    std::ranges::stable_partition(
        names, [](const std::string& name) { return name.find('/') == std::string::npos; });
    names.resize(kMostNodeLabels);
  }
  for (const std::string& name : names) chosen.labels[name] = all.at(name);
  return chosen;
}

TextMap LoadLabels(const std::string& file) {
  try {
    return Json::Parse(ReadTextFile(file), file).AsTextMap();
  } catch (const InputError&) {
    return {};
  }
}

void SaveLabels(const std::string& file, const TextMap& labels) {
  NewFile output(file);
  output.Write(Json(labels).Dump() + "\n");
  output.Finish();
}

}  // namespace benchwatch::agent::kubernetes
