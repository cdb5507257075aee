#pragma once

#include <string>
#include <vector>

#include "core/config/settings.h"
#include "core/model/series.h"

namespace benchwatch {

// Selects series by shell patterns, in which * is any text and ? any character. An empty field
// selects all.
struct SeriesPattern {
  std::string host;       // As HostList reads it.
  std::string device;     // Its whole id or its short one; for a link, either end.
  std::string benchmark;  // Its name, or its whole label: "gemm bf16 *".
  std::string metric;
  std::vector<std::string> params;  // Each must match one "name=value".
  TextMap labels;                   // These two are as in a Selector.
  std::string model;

  [[nodiscard]] Selector selector() const { return {host, labels, model}; }
  bool operator==(const SeriesPattern&) const = default;
};

bool MatchesGlob(const std::string& pattern, const std::string& text);
// This leaves out the pattern's labels and model, of which a key says nothing.
bool MatchesKey(const SeriesPattern& pattern, const SeriesKey& key);

SeriesPattern PatternFor(const Selector& selector);

// The settings that ReadPattern reads. It throws InputError.
std::vector<std::string> PatternKeys();
SeriesPattern ReadPattern(const Settings& settings);

// "host rig-*, benchmark gemm", or "everything".
std::string ToString(const SeriesPattern& pattern);

}  // namespace benchwatch
