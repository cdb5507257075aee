#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/selection/selector.h"

namespace benchwatch {

using TextMap = std::map<std::string, std::string>;
using NumberMap = std::map<std::string, double>;

// The identity of a series. Commit, environment and telemetry are never part of it.
struct SeriesKey {
  std::string benchmark;
  TextMap params;
  std::string metric = "time";
  std::string host;
  std::string device;
  std::string branch;  // Empty for the main branch, whatever it is called.

  auto operator<=>(const SeriesKey&) const = default;
};

// The numbers are sent as they are.
enum class Better { kLower = 1, kHigher = 2 };

std::string_view ToString(Better better);
std::optional<Better> ParseBetter(std::string_view text);

// Higher for a rate; lower for anything else.
Better DefaultBetter(std::string_view unit);

// A daemon's number for a series. Positive, and never reused.
using SeriesId = std::int64_t;

struct Series {
  SeriesId id = 0;
  SeriesKey key;
  std::string unit;
  Better better = Better::kLower;

  bool operator==(const Series&) const = default;
};

// Selects series. A field that is empty or 0 selects all.
struct SeriesFilter {
  // Each must occur, in any case, in the benchmark, a "name=value" of its params, the metric, the
  // host, the device or the branch.
  std::vector<std::string> words;
  std::string host;  // A whole name.
  SeriesId id = 0;
  Selector selector;

  bool operator==(const SeriesFilter&) const = default;
};

}  // namespace benchwatch
