#include "core/json/commit_json.h"

#include <fmt/core.h>

#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/model/commits/forge.h"

namespace benchwatch {
namespace {

// Reads the members of "commit_facts".
class FactFields {
 public:
  FactFields(const Json& json, std::string_view place) : json_(json), place_(place) {}

  // The member, which may be null.
  [[nodiscard]] Json Get(const std::string& name, Json::Type type, std::string_view what) const {
    Json value = json_[name];
    if (value.type() != type && value.type() != Json::Type::kNull) throw IsNot(name, what);
    return value;
  }

  [[nodiscard]] std::int64_t Position() const {
    constexpr double kLargestPosition = 1e15;
    constexpr std::string_view kWhat = "a whole number from 1";
    const Json value = Get("position", Json::Type::kNumber, kWhat);
    if (value.type() == Json::Type::kNull) return 0;
    const double number = value.AsNumber();
    if (number < 1 || number > kLargestPosition) throw IsNot("position", kWhat);
    const auto position = static_cast<std::int64_t>(number);
    if (static_cast<double>(position) != number) throw IsNot("position", kWhat);
    return position;
  }

  [[nodiscard]] std::optional<TimePoint> Date() const {
    constexpr std::string_view kWhat = "an ISO 8601 time";
    const std::string text = Get("date", Json::Type::kText, kWhat).AsText();
    const std::optional<TimePoint> date = ParseTime(Trim(text));
    if (!date && !text.empty()) throw IsNot("date", kWhat);
    return date;
  }

  [[nodiscard]] std::optional<bool> Mark(const std::string& name) const {
    const Json value = Get(name, Json::Type::kBoolean, "true or false");
    return value.type() == Json::Type::kNull ? std::nullopt : std::optional(value.AsBoolean());
  }

 private:
  [[nodiscard]] InputError IsNot(const std::string& name, std::string_view what) const {
    constexpr std::size_t kShown = 60;
    return {place_,
            {fmt::format("\"commit_facts.{}\" is {}, which is not {}", name,
                         Shortened(json_[name].Dump(), kShown), what),
             "correct it, or leave the facts out and give --checkout"}};
  }

  const Json& json_;
  std::string_view place_;
};

}  // namespace

Json ToJson(const std::optional<CommitFacts>& facts) {
  if (!facts) return {};
  Json json = Json::Object({});
  if (facts->position > 0) json.Set("position", facts->position);
  if (facts->date) json.Set("date", *facts->date);
  if (!facts->subject.empty()) json.Set("subject", facts->subject);
  if (!facts->tags.empty()) json.Set("tags", facts->tags);
  if (facts->dirty) json.Set("dirty", true);
  if (facts->tip) json.Set("tip", *facts->tip);
  if (!facts->repository.empty()) json.Set("repository", facts->repository);
  if (!facts->ancestors.empty()) json.Set("ancestors", facts->ancestors);
  return json;
}

Json ToJson(const std::optional<CommitRange>& range) {
  if (!range) return {};
  return Json::Object({{"last_good", range->last_good.commit},
                       {"first_bad", range->first_bad.commit},
                       {"unmeasured", range->unmeasured},
                       {"link", range->link.empty() ? Json() : Json(range->link)}});
}

std::optional<CommitFacts> CommitFactsFromJson(const Json& json, std::string_view place) {
  using Type = Json::Type;
  if (json.type() == Type::kNull) return std::nullopt;
  if (json.type() != Type::kObject) {
    throw InputError(place, {"\"commit_facts\" is not an object",
                             R"(write it as {"position": 42, "subject": "Unroll the loop"})"});
  }
  const FactFields fields(json, place);
  return CommitFacts{
      .position = fields.Position(),
      .date = fields.Date(),
      .subject = fields.Get("subject", Type::kText, "text").AsText(),
      .tags = fields.Get("tags", Type::kArray, "a list").AsTexts(),
      .ancestors = fields.Get("ancestors", Type::kArray, "a list").AsTexts(),
      .repository = WebAddressOf(fields.Get("repository", Type::kText, "text").AsText()),
      .dirty = fields.Mark("dirty").value_or(false),
      .tip = fields.Mark("tip")};
}

}  // namespace benchwatch
