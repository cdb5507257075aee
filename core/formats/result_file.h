#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/model/measurement.h"

namespace benchwatch {

struct ReadResult {
  Measurement measurement;
  std::string place;  // "nightly.jsonl:12"
};

// The results in a file of result lines, in its order, each with an id. "-" is standard input.
// Throws InputError for the first line that is wrong, or if there is no result at all.
std::vector<ReadResult> ReadResultFile(const std::string& path);

// The same for text in memory; `name` stands for the file in places.
std::vector<ReadResult> ParseResultLines(std::string_view text, const std::string& name);

}  // namespace benchwatch
