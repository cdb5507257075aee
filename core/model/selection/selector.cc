#include "core/model/selection/selector.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "core/base/text.h"
#include "core/config/settings.h"
#include "core/model/pattern.h"
#include "core/model/selection/host_list.h"

namespace benchwatch {
namespace {

std::optional<Problem> ProblemOfList(const std::string& text) {
  if (!IsUtf8(text)) return Problem{"this is not UTF-8, as all stored names are", "use UTF-8"};
  return HostList(text).problem();
}

void RefuseBadList(const Settings& settings, const std::string& key, const std::string& text) {
  if (const auto problem = ProblemOfList(text)) throw settings.Mistake(key, *problem);
}

TextMap ReadSelectedLabels(const Settings& settings) {
  TextMap labels = settings.Table("labels").Texts();
  for (const auto& [name, value] : labels) RefuseBadList(settings, "labels", value);
  for (const std::string& label : settings.List("label")) {
    const std::size_t equals = label.find('=');
    const std::string name(Trim(label.substr(0, equals)));
    const std::string value(equals == std::string::npos ? "" : Trim(label.substr(equals + 1)));
    if (name.empty() || value.empty() || !IsUtf8(name) || name.ends_with('!')) {
      throw settings.Mistake("label", {fmt::format("\"{}\" is not a name and a value", label),
                                       "write it like rack=r3, or 'rack=*' for any value"});
    }
    RefuseBadList(settings, "label", value);
    if (labels.emplace(name, value).second) continue;
    throw settings.Mistake(
        "label", {fmt::format("the label {} is given twice, and a host has only one", name),
                  fmt::format("for either value, write {}={},{}", name, labels[name], value)});
  }
  return labels;
}

std::string ReadSelectedModel(const Settings& settings) {
  const std::optional<std::string> model = settings.Text("model");
  if (!model) return "";
  if (Split(*model, ", =").empty() || !IsUtf8(*model)) {
    throw settings.Mistake("model", {"this does not name a model", "write it like H100"});
  }
  return *model;
}

}  // namespace

bool MatchesLabels(const TextMap& wanted, const TextMap& labels) {
  return std::ranges::all_of(wanted, [&labels](const auto& label) {
    const auto found = labels.find(label.first);
    return found != labels.end() && MatchesHosts(label.second, found->second);
  });
}

bool MatchesModel(const std::string& pattern, const std::string& model) {
  if (pattern.empty() || model.empty()) return pattern.empty();
  const std::string name = Lower(model);
  const auto matches = [&name](const std::string& choice) {
    const std::string text = Lower(Trim(choice));
    if (text.empty() || text == "=") return false;
    if (text.starts_with('=')) return MatchesGlob(text.substr(1), name);
    return text == name || MatchesGlob("*" + Lower(choice) + "*", name) ||
           (choice.starts_with(' ') && MatchesGlob("*" + text + "*", name));
  };
  return matches(pattern) || std::ranges::any_of(Split(pattern, ","), matches);
}

std::vector<std::string> SelectorKeys() { return {"host", "labels", "model"}; }

std::string ReadHostList(const Settings& settings, const std::string& key) {
  std::string hosts = settings.Text(key).value_or("");
  RefuseBadList(settings, key, hosts);
  return hosts;
}

Selector ReadSelector(const Settings& settings) {
  return {ReadHostList(settings, "host"), ReadSelectedLabels(settings),
          ReadSelectedModel(settings)};
}

void CheckSelector(const Selector& selector) {
  if (const auto problem = ProblemOfList(selector.hosts)) throw InputError("host", *problem);
  for (const auto& [name, value] : selector.labels) {
    if (const auto problem = ProblemOfList(value)) throw InputError("label", *problem);
  }
}

bool NeedsNewDaemon(const Selector& selector) {
  return !selector.labels.empty() || !selector.model.empty() || HostList(selector.hosts).is_list();
}

std::string ToString(const Selector& selector) {
  std::vector<std::string> parts;
  if (!selector.hosts.empty()) parts.push_back("host " + selector.hosts);
  for (const auto& [name, value] : selector.labels) {
    parts.push_back(fmt::format("label {}={}", name, value));
  }
  if (!selector.model.empty()) parts.push_back("model " + selector.model);
  return Join(parts, ", ");
}

}  // namespace benchwatch
