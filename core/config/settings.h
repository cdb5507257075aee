#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "core/base/time.h"

namespace benchwatch {

// Keys and values that a user wrote, in a config file or on a command line, each with its place.
// A getter returns nothing for an absent key, and throws InputError for a value it cannot use.
class Settings {
 public:
  enum class Shape { kValue, kList, kTable, kTableList };

  struct Entry {
    std::string key;
    std::string place;  // "agent.toml:14" or "--size".
    Shape shape = Shape::kValue;
    std::vector<std::string> values;
    std::vector<Settings> tables;
  };

  // `place` is named in the error about a missing key.
  explicit Settings(std::string place = "") : place_(std::move(place)) {}

  void Add(Entry entry);
  void Set(const std::string& key, const std::string& value);

  // Throws for the first key that is not in `known`, suggesting one that is.
  void AllowOnly(const std::vector<std::string>& known) const;

  [[nodiscard]] bool Has(std::string_view key) const;
  [[nodiscard]] std::vector<std::string> Keys() const;
  [[nodiscard]] std::optional<std::string> Text(std::string_view key) const;
  [[nodiscard]] std::string RequiredText(std::string_view key, std::string_view example) const;
  [[nodiscard]] std::optional<std::string> Choice(std::string_view key,
                                                  const std::vector<std::string>& choices) const;
  [[nodiscard]] std::optional<int> Integer(std::string_view key, int least, int most) const;
  [[nodiscard]] std::optional<double> Number(std::string_view key, double least, double most) const;
  // Accepts true, false or a number. Of the numbers, only 0 means off.
  [[nodiscard]] std::optional<bool> Switch(std::string_view key) const;
  [[nodiscard]] std::optional<Duration> Time(std::string_view key, Duration least) const;
  [[nodiscard]] std::optional<std::uint64_t> Size(std::string_view key) const;
  // "2%" gives 2.
  [[nodiscard]] std::optional<double> Percent(std::string_view key, double most) const;
  // A single value is a list of one.
  [[nodiscard]] std::vector<std::string> List(std::string_view key) const;
  // Every key, with its Text.
  [[nodiscard]] std::map<std::string, std::string> Texts() const;
  // An absent table is an empty one.
  [[nodiscard]] Settings Table(std::string_view key) const;
  [[nodiscard]] std::vector<Settings> Tables(std::string_view key) const;

  // The element of `kinds` that the key "kind" names. Each has a `name` and its own `keys`; any key
  // but those and `common_keys` is refused.
  template <typename Kinds>
  [[nodiscard]] const auto& Kind(const Kinds& kinds, std::vector<std::string> common_keys) const {
    std::vector<KindKeys> choices;
    choices.reserve(kinds.size());
    for (const auto& kind : kinds) choices.push_back({kind.name, kind.keys});
    return kinds[FindKind(choices, std::move(common_keys))];
  }

  // The place of `key`, or of these settings if it is absent.
  [[nodiscard]] std::string PlaceOf(std::string_view key) const;
  [[nodiscard]] InputError Mistake(std::string_view key, Problem problem) const;

 private:
  struct KindKeys {
    std::string name;
    std::vector<std::string> keys;
  };

  [[nodiscard]] std::size_t FindKind(const std::vector<KindKeys>& kinds,
                                     std::vector<std::string> known) const;
  [[nodiscard]] const Entry* Find(std::string_view key) const;

  std::string place_;
  std::vector<Entry> entries_;
};

}  // namespace benchwatch
