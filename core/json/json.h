#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/time.h"
#include "core/model/series.h"

namespace benchwatch {

// A JSON value. It wraps nlohmann/json so that only one file pays for compiling that.
class Json {
 public:
  enum class Type { kNull, kBoolean, kNumber, kText, kArray, kObject };
  using Member = std::pair<std::string, Json>;

  // NOLINTBEGIN(google-explicit-constructor): these let objects be written as literals.
  Json();
  Json(bool value);
  Json(int value) : Json(std::int64_t{value}) {}
  Json(std::int64_t value);
  Json(double value);  // Infinities and NaN become null.
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(std::string_view text);
  Json(TimePoint time);
  Json(const TextMap& map);
  Json(const NumberMap& map);  // Whole numbers are written without a fraction.
  Json(const std::vector<double>& numbers);
  Json(const std::vector<std::string>& texts)
      : Json(Array(texts, [](const std::string& text) { return Json(text); })) {}
  template <typename Value>
  Json(const std::optional<Value>& value) : Json(value ? Json(*value) : Json()) {}
  // NOLINTEND(google-explicit-constructor)

  static Json Object(std::initializer_list<Member> members);
  // An array in which whole numbers have no fraction.
  static Json Figures(const std::vector<double>& numbers);
  static Json Array();
  template <typename Items, typename Convert>
  static Json Array(const Items& items, Convert convert) {
    Json array = Array();
    for (const auto& item : items) array.Append(convert(item));
    return array;
  }

  // Throws InputError, blaming `place`, for bad syntax, a repeated key or deep nesting.
  static Json Parse(std::string_view text, std::string_view place);
  // The same for text that begins at `first_line` of the file `name`.
  static Json Parse(std::string_view text, std::string_view name, std::size_t first_line);

  // Skips the checks of Parse, for text that benchwatch itself has written.
  static Json ParseOwn(std::string_view text);

  // Members keep the order in which they were set. Copies of a value share it.
  void Set(const std::string& key, const Json& value);
  void Append(const Json& value);

  [[nodiscard]] Type type() const;
  // Null if this is not an object, or has no such member.
  [[nodiscard]] Json operator[](const std::string& key) const;
  [[nodiscard]] std::vector<Member> Members() const;
  [[nodiscard]] std::vector<Json> Items() const;

  // Each gives false or 0 for a value of another type.
  [[nodiscard]] bool AsBoolean() const;
  [[nodiscard]] double AsNumber() const;
  [[nodiscard]] std::int64_t AsInteger() const;
  // Text as it is, null as "", and anything else as JSON, in which 8192.0 is spelled 8192.
  [[nodiscard]] std::string AsText() const;
  // The members that are not null, each by AsText.
  [[nodiscard]] TextMap AsTextMap() const;
  // The items of an array, each by AsText.
  [[nodiscard]] std::vector<std::string> AsTexts() const;

  // One line. Bytes that are not UTF-8 become U+FFFD.
  [[nodiscard]] std::string Dump() const;
  [[nodiscard]] std::string DumpIndented() const;

  // The compact binary form of RFC 8949.
  [[nodiscard]] std::string ToCbor() const;
  static Json FromCbor(std::string_view bytes);

 private:
  struct Node;
  explicit Json(std::shared_ptr<void> node) : node_(std::move(node)) {}

  std::shared_ptr<void> node_;
};

}  // namespace benchwatch
