#include "core/import/parsing/json_values.h"

namespace benchwatch {
namespace {

constexpr std::string_view kBlanks = " \t\n";

std::size_t LengthOfNonNumber(std::string_view text) {
  for (const std::string_view word :
       {"NaN", "-NaN", "Infinity", "-Infinity", "-nan(ind)", "nan", "-nan", "inf", "-inf"}) {
    if (text.starts_with(word)) return word.size();
  }
  return 0;
}

// Takes the value at the front of `text`, as strict JSON: up to the bracket that closes it, or
// else as far as the parser needs to say what is wrong.
std::string TakeValue(std::string_view& text) {
  std::string value;
  std::size_t depth = 0;
  bool quoted = false;
  do {
    const char c = text.front();
    const std::size_t bare = !quoted && (c == 'N' || c == 'I' || c == 'n' || c == 'i' || c == '-')
                                 ? LengthOfNonNumber(text)
                                 : 0;
    const std::string_view piece = text.substr(0, bare > 0 ? bare : (quoted && c == '\\' ? 2 : 1));
    value += bare > 0 ? "null" : piece;
    text.remove_prefix(piece.size());
    if (c == '"') quoted = !quoted;
    if (!quoted && (c == '{' || c == '[')) ++depth;
    if (!quoted && (c == '}' || c == ']')) --depth;
  } while (depth > 0 && !text.empty() && !(quoted && text.front() == '\n'));
  return value;
}

// Throws for a result line whose start is lost, which would otherwise be skipped as a log line.
void CheckIsNoResult(std::string_view line, const Source& source) {
  if (line.empty() || line.starts_with('#') || line.starts_with("//") || line.starts_with("```")) {
    return;
  }
  if (IsNamedAsLines(source) || line.find("\"samples\":") != std::string_view::npos) {
    throw source.Mistake({"not valid JSON: this line is not an object",
                          R"(write each result as {"benchmark": "name", "samples": [12.5]})"});
  }
}

}  // namespace

bool BeginsJson(std::string_view text) {
  const std::size_t next = text.find_first_not_of(kBlanks, 1);
  if (next == std::string_view::npos) return text.starts_with('{');
  return (text.front() == '{' && text[next] == '"') || (text.front() == '[' && text[next] == '{') ||
         text.starts_with("[[[");
}

bool IsNamedAsLines(const Source& source) { return Lower(source.name()).ends_with(".jsonl"); }

void ForEachJsonValue(Source& source, const std::function<void(const Json&)>& take) {
  std::string_view rest = source.text();
  for (std::size_t start = 0;
       (start = rest.find_first_not_of(kBlanks)) != std::string_view::npos;) {
    rest.remove_prefix(start);
    source.MoveTo(source.LineAt(source.text().size() - rest.size()));
    if (BeginsJson(rest)) {
      take(Json::Parse(Trim(TakeValue(rest)), source.name(), source.line()));
      if (rest.starts_with(',')) rest.remove_prefix(1);
    } else {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      CheckIsNoResult(line, source);
      rest.remove_prefix(line.size());
    }
  }
}

bool Has(const Json& object, const std::string& name) {
  return object[name].type() != Json::Type::kNull;
}

std::optional<TimePoint> TimeIn(const Json& object, const std::string& name, const Source& source) {
  const std::string text(Trim(object[name].AsText()));
  if (text.empty()) return std::nullopt;
  return ReadSpelledTime(text, source.settings().date_order, source.Place());
}

double NumberIn(const Json& object, const std::string& name, const Source& source) {
  const Json value = object[name];
  if (value.type() == Json::Type::kNumber) return value.AsNumber();
  throw source.Damaged(Quote(name) + " is missing or not a number in " + Quote(object.Dump()));
}

std::vector<double> NumbersIn(const Json& object, const std::string& name, const Source& source) {
  std::vector<double> numbers;
  for (const Json& item : object[name].Items()) {
    if (item.type() != Json::Type::kNumber) {
      throw source.Damaged(Quote(name) + " holds " + Quote(item.Dump()) + ", which is no number");
    }
    numbers.push_back(item.AsNumber());
  }
  return numbers;
}

}  // namespace benchwatch
