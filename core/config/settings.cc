#include "core/config/settings.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/base/units.h"

namespace benchwatch {
namespace {

Problem IsNot(std::string_view key, std::string_view text, std::string_view what,
              std::string remedy) {
  return {fmt::format("{} \"{}\" is not {}", key, text, what), std::move(remedy)};
}

template <typename Number, typename Parse>
std::optional<Number> ReadInRange(const Settings& settings, std::string_view key, Parse parse,
                                  std::string_view what, Number least, Number most) {
  const auto text = settings.Text(key);
  if (!text) return std::nullopt;
  const auto number = parse(*text);
  if (number && *number >= least && *number <= most) return static_cast<Number>(*number);
  throw settings.Mistake(key, IsNot(key, *text, number ? "in range" : what,
                                    fmt::format("give {} from {} to {}", what, least, most)));
}

}  // namespace

void Settings::Add(Entry entry) { entries_.push_back(std::move(entry)); }

void Settings::Set(const std::string& key, const std::string& value) {
  Add({.key = key, .place = place_, .values = {value}});
}

void Settings::AllowOnly(const std::vector<std::string>& known) const {
  for (const Entry& entry : entries_) {
    if (std::ranges::find(known, entry.key) != known.end()) continue;
    throw InputError(entry.place,
                     {fmt::format("unknown key \"{}\"", entry.key), Suggest(entry.key, known)});
  }
}

bool Settings::Has(std::string_view key) const { return Find(key) != nullptr; }

std::vector<std::string> Settings::Keys() const { return Collect(entries_, &Entry::key); }

std::optional<std::string> Settings::Text(std::string_view key) const {
  const Entry* entry = Find(key);
  if (entry == nullptr) return std::nullopt;
  if (entry->shape != Shape::kValue) {
    throw Mistake(key, {fmt::format("{} takes one value, not a list or table", key),
                        fmt::format("write {} = \"...\"", key)});
  }
  if (entry->values.front().empty()) {
    throw Mistake(key, {fmt::format("{} is empty", key), "give it a value, or leave it out"});
  }
  return entry->values.front();
}

std::string Settings::RequiredText(std::string_view key, std::string_view example) const {
  if (auto text = Text(key)) return *text;
  throw Mistake(key, {fmt::format("{} is missing", key),
                      fmt::format("add a line such as {} = \"{}\"", key, example)});
}

std::optional<std::string> Settings::Choice(std::string_view key,
                                            const std::vector<std::string>& choices) const {
  auto text = Text(key);
  if (!text || std::ranges::find(choices, *text) != choices.end()) return text;
  throw Mistake(key, {fmt::format("unknown {} \"{}\"", key, *text), Suggest(*text, choices)});
}

std::optional<int> Settings::Integer(std::string_view key, int least, int most) const {
  return ReadInRange<int>(*this, key, ParseInteger, "a whole number", least, most);
}

std::optional<double> Settings::Number(std::string_view key, double least, double most) const {
  return ReadInRange(*this, key, ParseNumber, "a number", least, most);
}

std::optional<bool> Settings::Switch(std::string_view key) const {
  const auto text = Text(key);
  if (!text) return std::nullopt;
  if (text == "true" || text == "false") return text == "true";
  if (const auto number = ParseInteger(*text)) return *number != 0;
  throw Mistake(key, IsNot(key, *text, "a switch", "give 0 or 1"));
}

std::optional<Duration> Settings::Time(std::string_view key, Duration least) const {
  const auto text = Text(key);
  if (!text) return std::nullopt;
  const auto duration = ParseDuration(*text);
  if (!duration) {
    throw Mistake(key,
                  IsNot(key, *text, "a duration",
                        R"(give a number and one of ms, s, m, h or d, such as "90s" or "1h")"));
  }
  if (*duration < least) {
    throw Mistake(key, {fmt::format("{} {} is too short", key, *text),
                        "give at least " + FormatDuration(least)});
  }
  return duration;
}

std::optional<std::uint64_t> Settings::Size(std::string_view key) const {
  const auto text = Text(key);
  if (!text) return std::nullopt;
  if (const auto bytes = ParseSize(*text)) return bytes;
  throw Mistake(key, IsNot(key, *text, "a size",
                           "give whole bytes, or K, M or G in powers of 1024, such as \"64M\""));
}

std::optional<double> Settings::Percent(std::string_view key, double most) const {
  const auto text = Text(key);
  if (!text) return std::nullopt;
  if (text->ends_with('%')) {
    const auto number = ParseNumber(Trim(std::string_view(*text).substr(0, text->size() - 1)));
    if (number && *number >= 0 && *number <= most) return number;
  }
  throw Mistake(key, IsNot(key, *text, fmt::format("a percentage from 0% to {}%", most),
                           "write it with its sign, such as \"5%\""));
}

std::vector<std::string> Settings::List(std::string_view key) const {
  const Entry* entry = Find(key);
  if (entry == nullptr) return {};
  if (entry->shape == Shape::kValue || entry->shape == Shape::kList) return entry->values;
  throw Mistake(key, {fmt::format("{} takes a list of values, not a table", key),
                      fmt::format("write {} = [\"...\"]", key)});
}

std::map<std::string, std::string> Settings::Texts() const {
  std::map<std::string, std::string> texts;
  for (const Entry& entry : entries_) texts[entry.key] = Text(entry.key).value_or("");
  return texts;
}

Settings Settings::Table(std::string_view key) const {
  const Entry* entry = Find(key);
  if (entry == nullptr) return Settings(place_);
  if (entry->shape == Shape::kTable) return entry->tables.front();
  throw Mistake(key, {fmt::format("{} must be a table", key),
                      fmt::format("put its keys under a line [{}]", key)});
}

std::vector<Settings> Settings::Tables(std::string_view key) const {
  const Entry* entry = Find(key);
  if (entry == nullptr) return {};
  const bool empty_list = entry->shape == Shape::kList && entry->values.empty();
  if (entry->shape == Shape::kTableList || empty_list) return entry->tables;
  throw Mistake(key, {fmt::format("{} must be a list of tables", key),
                      fmt::format("start each with [[{}]], in double brackets", key)});
}

std::string Settings::PlaceOf(std::string_view key) const {
  const Entry* entry = Find(key);
  return entry != nullptr ? entry->place : place_;
}

InputError Settings::Mistake(std::string_view key, Problem problem) const {
  return {PlaceOf(key), std::move(problem)};
}

std::size_t Settings::FindKind(const std::vector<KindKeys>& kinds,
                               std::vector<std::string> known) const {
  std::vector<std::string> names(kinds.size());
  std::ranges::transform(kinds, names.begin(), &KindKeys::name);
  const auto name = Choice("kind", names);
  // Without a kind, any kind's keys pass, so that a misspelt "kind" is what gets reported.
  for (const KindKeys& kind : kinds) {
    if (!name || kind.name == *name) known.insert(known.end(), kind.keys.begin(), kind.keys.end());
  }
  AllowOnly(known);
  return std::ranges::find(names, RequiredText("kind", names.front())) - names.begin();
}

const Settings::Entry* Settings::Find(std::string_view key) const {
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  return found == entries_.end() ? nullptr : &*found;
}

}  // namespace benchwatch
