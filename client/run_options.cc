#include "client/run_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "core/base/text.h"

namespace benchwatch::client {
namespace {

std::vector<JobKey> KeysFor(const JobKind& kind) {
  std::vector<JobKey> keys = kind.keys;
  keys.insert(keys.end(), kind.output_keys.begin(), kind.output_keys.end());
  return keys;
}

}  // namespace

std::vector<Option> OptionsFor(const JobKind& kind) {
  std::vector<Option> options;
  for (const JobKey& key : KeysFor(kind)) {
    if (key.only_in_agent) continue;
    std::string flag = "--" + key.name;
    std::ranges::replace(flag, '_', '-');
    const bool names_variable = !key.help.empty() && !key.variables.empty();
    options.push_back(
        {key.is_argument ? key.name : flag, key.value,
         names_variable ? fmt::format("{} [{}]", key.help, key.variables.front()) : key.help,
         key.is_argument && !key.is_list, key.is_list});
  }
  return options;
}

Settings WithEnvironment(Settings flags, const JobKind& kind) {
  for (const JobKey& key : KeysFor(kind)) {
    for (const std::string& variable : key.variables) {
      const char* value = std::getenv(variable.c_str());
      if (value != nullptr && !flags.Has(key.name))
        flags.Add({.key = key.name, .place = variable, .values = {std::string(Trim(value))}});
    }
  }
  return flags;
}

RunStyle ReadRunStyle(const Settings& settings) {
  const auto is_on = [&settings](const char* key) { return settings.Switch(key).value_or(false); };
  const RunStyle style{is_on("show_iterations"), is_on("show_borders"), is_on("output_to_csv"),
                       is_on("hide_env")};
  if (style.csv && settings.Has("json"))
    throw settings.Mistake("output_to_csv", {"--json was asked for as well", "choose one"});
  return style;
}

}  // namespace benchwatch::client
