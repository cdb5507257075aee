#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/base/regex.h"
#include "core/config/command_line.h"
#include "core/model/series.h"

namespace benchwatch {

enum class DateOrder { kDayFirst, kMonthFirst };

// What the user says about result files that the files do not say themselves.
struct ReadingSettings {
  // These fill in what a result lacks, and never replace what it has.
  std::string benchmark;
  TextMap params;
  std::string host;
  std::string branch;
  std::string commit;
  std::optional<TimePoint> time;
  std::string unit;
  std::optional<Better> better;

  std::string pool;  // Stands in for host and device.
  std::optional<DateOrder> date_order;
  std::optional<char> decimal_mark;
  std::optional<Regex> regex;  // If given, it is the only format.

  // Is called for whatever was skipped or assumed.
  std::function<void(const Error&)> warn = Complain;
};

// The flags of every command that reads result files.
std::vector<Option> ReadingOptions();
ReadingSettings ReadReadingSettings(const Settings& flags);

}  // namespace benchwatch
