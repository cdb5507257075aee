#include "core/import/formats.h"

#include <set>

#include "core/import/parsing/json_values.h"

namespace benchwatch {
namespace {

// Tries every format on one file. The results of all but the first format that is found are extra,
// so that they have no part in the ids of the others.
class FormatSearch {
 public:
  explicit FormatSearch(Source& source) : source_(source) {}

  std::optional<ResultFormat> Run() {
    for (const ResultFormat& format : formats_) {
      // Almost any table looks like our CSV, and its cells may look like any other format.
      if (format.read_text == nullptr || (format.is_ours() && first_)) continue;
      Try([&] { return format.read_text(source_) ? &format : nullptr; });
      if (first_ && (first_->is_ours() || format.read_text == ReadRrperf)) return first_;
    }
    Try([this] { return ReadJsonValues(); });
    for (const ResultFormat& format : formats_) {
      if (format.read_console == nullptr || read_as_json_.contains(format.name)) continue;
      Try([&] { return format.read_console(source_) ? &format : nullptr; });
    }
    return first_;
  }

 private:
  // `read` returns the format that it found, or null.
  void Try(const std::function<const ResultFormat*()>& read) {
    source_.MoveTo(0);
    source_.ClearEnvironment();
    source_.BeginInvocation();
    if (!first_) {
      if (const ResultFormat* format = read()) first_ = *format;
      return;
    }
    const std::size_t before = source_.results().size();
    try {
      read();
    } catch (const InputError& error) {
      source_.results().resize(before);
      source_.supplements().resize(before);
      source_.Warn({"only the output of " + std::string(first_->name) +
                    " is read from this file: " + error.problem().cause});
    }
    for (std::size_t i = before; i < source_.supplements().size(); ++i) {
      source_.supplements()[i].is_extra = true;
    }
  }

  const ResultFormat* ReadJsonValues() {
    const ResultFormat* found = nullptr;
    ForEachJsonValue(source_, [&](const Json& json) {
      source_.ClearEnvironment();
      source_.BeginInvocation();
      for (const ResultFormat& format : formats_) {
        if (format.read_json == nullptr || !format.read_json(json, source_)) continue;
        found = &format;
        read_as_json_.insert(format.name);
        return;
      }
    });
    return found;
  }

  Source& source_;
  const std::vector<ResultFormat> formats_ = ResultFormats();
  std::optional<ResultFormat> first_;
  std::set<std::string_view> read_as_json_;
};

}  // namespace

std::vector<ResultFormat> ResultFormats() {
#define BENCHWATCH_TEXT(reader, title) {.name = (title), .read_text = (reader)},
#define BENCHWATCH_JSON(reader, title) {.name = (title), .read_json = (reader)},
#define BENCHWATCH_CONSOLE(reader, title) {.name = (title), .read_console = (reader)},
  return {BENCHWATCH_READERS(BENCHWATCH_TEXT, BENCHWATCH_JSON, BENCHWATCH_CONSOLE)};
}

std::optional<ResultFormat> ReadAnyFormat(Source& source) {
  if (const auto& regex = source.settings().regex) {
    return ReadRegex(*regex, source) ? std::optional(ResultFormat{"regex"}) : std::nullopt;
  }
  return FormatSearch(source).Run();
}

}  // namespace benchwatch
