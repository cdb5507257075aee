#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/regex.h"
#include "core/job/following.h"

namespace benchwatch::jobs::command {

inline constexpr std::string_view kStandardOutput = "stdout";

// A user's program, which is either timed or has its results read.
struct CommandSpec final : JobSpec {
  explicit CommandSpec(const Settings& settings);

  [[nodiscard]] Claims claims() const override;
  // There is one step with one planned result: the time taken or, for a program that is read, its
  // exit status. A crash shows in that series, and the next good run clears it there.
  [[nodiscard]] std::vector<Step> Steps(const Site& site) const override;
  [[nodiscard]] const Following* following() const override {
    return repository ? &*repository : nullptr;
  }

  std::vector<std::string> arguments;
  TextMap environment;
  std::string folder;
  std::string read;  // kStandardOutput, or a file or folder. Empty if it is timed.
  int iterations = 1;
  int warmups = 0;
  int outside_processes = 0;

  std::string benchmark;
  TextMap params;
  std::optional<Regex> regex;
  std::string unit;
  std::optional<Better> better;
  std::string checkout;
  std::string commit;
  std::string branch;
  std::optional<Following> repository;
};

}  // namespace benchwatch::jobs::command
