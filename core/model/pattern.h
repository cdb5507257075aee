#pragma once

#include <string>
#include <vector>

#include "core/config/settings.h"
#include "core/model/series.h"

namespace benchwatch {

// Selects series by shell patterns, in which * is any text and ? any character. An empty field
// selects all.
struct SeriesPattern {
  std::string host;
  std::string device;     // Its whole id or its short one; for a link, either end.
  std::string benchmark;  // Its name, or its whole label: "gemm bf16 *".
  std::string metric;
  std::vector<std::string> params;  // Each must match one "name=value".

  bool operator==(const SeriesPattern&) const = default;
};

bool MatchesGlob(const std::string& pattern, const std::string& text);
bool Matches(const SeriesPattern& pattern, const SeriesKey& key);

// The settings that ReadPattern reads. It throws InputError.
std::vector<std::string> PatternKeys();
SeriesPattern ReadPattern(const Settings& settings);

// "host rig-*, benchmark gemm", or "everything".
std::string ToString(const SeriesPattern& pattern);

}  // namespace benchwatch
