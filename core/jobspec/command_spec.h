#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/regex.h"
#include "core/jobspec/step.h"

namespace benchwatch {

inline constexpr std::string_view kStandardOutput = "stdout";

// A user's program, which is either timed or has its results read.
struct CommandSpec {
  std::vector<std::string> arguments;
  TextMap environment;
  std::string folder;
  std::string read;  // kStandardOutput, or a file or folder. Empty if it is timed.
  int iterations = 1;
  int warmups = 0;
  int outside_processes =
      0;  // On each GPU: those that work for the program but do not descend from it.

  std::string benchmark;
  TextMap params;
  std::optional<Regex> regex;
  std::string unit;
  std::optional<Better> better;
  std::string checkout;
  std::string commit;
  std::string branch;
};

std::vector<JobKey> CommandKeys();
CommandSpec ReadCommandSpec(const Settings& settings, std::string& snapshot);
inline DeviceUse DeviceUseOf(const CommandSpec& /*spec*/) { return DeviceUse::kCpuUnlessChosen; }

// One step with one result: the time taken or, for a program that is read, its exit status. That
// series is where a crash shows, and where the next good run clears it.
std::vector<Step> Steps(const CommandSpec& spec, const Site& site);

}  // namespace benchwatch
