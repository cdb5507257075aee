// libFuzzer's way into every reader. Any input must give results or an InputError.

#include <cstdint>

#include "core/import/result_file.h"
#include "core/import/series_joiner.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace benchwatch;
  static const Regex regex(R"((?m)(?P<benchmark>\w*)@(?P<time>[^@\n]*)@(?P<value>.*))");
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  ReadingSettings settings{.warn = [](const Error& /*warning*/) {}};
  if (text.starts_with('@')) settings.regex = regex;
  try {
    std::vector<ReadResult> results = ParseResults(text, "input", settings);
    std::vector<Measurement*> all;
    all.reserve(results.size());
    for (ReadResult& result : results) all.push_back(&result.measurement);
    SeriesJoiner().Join(all);
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
