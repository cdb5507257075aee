#include "core/job/output_keys.h"

#include <algorithm>

namespace benchwatch {

TextMap ReadPairs(const Settings& settings, const std::string& key) {
  TextMap pairs;
  for (const std::string& pair : settings.List(key)) {
    const std::size_t sign = pair.find('=');
    if (sign == 0 || sign == std::string::npos) {
      throw settings.Mistake(
          key, {"\"" + pair + "\" is not a name and a value", "write each as NAME=VALUE"});
    }
    pairs[pair.substr(0, sign)] = pair.substr(sign + 1);
  }
  return pairs;
}

std::optional<Better> ReadBetter(const Settings& settings, const std::string& key) {
  return ParseBetter(settings.Choice(key, {"lower", "higher"}).value_or(""));
}

std::optional<Regex> ReadValuePattern(const Settings& settings, const std::string& key) {
  const auto expression = settings.Text(key);
  if (!expression) return std::nullopt;
  const std::vector<std::string> names = Regex(*expression, settings.PlaceOf(key)).GroupNames();
  if (std::count(names.begin(), names.end(), "value") == 0) {
    throw settings.Mistake(key, {"the expression has no group named value",
                                 R"(mark the figure, as in 'took (?P<value>\S+) (?P<unit>\w+)')"});
  }
  return Regex("(?m)" + *expression, settings.PlaceOf(key));
}

}  // namespace benchwatch
