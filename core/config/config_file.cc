#include "core/config/config_file.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include "core/os/files.h"

namespace benchwatch {
namespace {

std::string Place(const std::string& name, const toml::source_region& source) {
  return source.begin.line == 0 ? name : fmt::format("{}:{}", name, source.begin.line);
}

std::string ValueText(const toml::node& node, const Settings::Entry& entry) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
  throw InputError(entry.place,
                   {.cause = fmt::format("{} holds a date, a time or a nested list", entry.key),
                    .remedy = "write the value as text, in double quotes"});
}

Settings Convert(const toml::table& table, const std::string& name) {
  Settings settings(Place(name, table.source()));
  for (const auto& [key, node] : table) {
    Settings::Entry entry{.key = std::string(key.str()), .place = Place(name, key.source())};
    if (const auto* inner = node.as_table()) {
      entry.shape = Settings::Shape::kTable;
      entry.tables.push_back(Convert(*inner, name));
    } else if (node.is_array_of_tables()) {
      entry.shape = Settings::Shape::kTableList;
      for (const auto& item : *node.as_array()) {
        entry.tables.push_back(Convert(*item.as_table(), name));
      }
    } else if (const auto* list = node.as_array()) {
      entry.shape = Settings::Shape::kList;
      for (const auto& item : *list) entry.values.push_back(ValueText(item, entry));
    } else {
      entry.values.push_back(ValueText(node, entry));
    }
    settings.Add(std::move(entry));
  }
  return settings;
}

}  // namespace

Settings ReadConfigFile(const std::string& path) { return ParseConfig(ReadTextFile(path), path); }

Settings ParseConfig(std::string_view text, const std::string& name) {
  try {
    return Convert(toml::parse(text), name);
  } catch (const toml::parse_error& error) {
    throw InputError(
        Place(name, error.source()),
        {.cause = fmt::format("not valid TOML at column {}: {}", error.source().begin.column,
                              error.description()),
         .remedy = "write key = value, each key once, with text, sizes and durations in straight "
                   "double quotes: interval = \"1h\""});
  }
}

}  // namespace benchwatch
