#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace benchwatch {

enum class ExitStatus {
  kFine = 0,
  kFinding = 1,    // A regression or a wrong result.
  kBadInput = 2,   // Bad usage, config or data.
  kNoVerdict = 3,  // Could not run, or could not reach the daemon.
};

// The status to report when both apply: bad input, then a finding, then no verdict.
ExitStatus MoreUrgent(ExitStatus a, ExitStatus b);

struct Problem {
  std::string cause;
  std::string remedy;  // May be empty.
};

// An error written for the user. This base class means that the work could not be done.
class Error : public std::runtime_error {
 public:
  // `place` is the user's file and line, flag or folder; it may be empty.
  Error(std::string_view place, Problem problem);
  explicit Error(Problem problem) : Error("", std::move(problem)) {}

  [[nodiscard]] const Problem& problem() const { return problem_; }

 private:
  Problem problem_;
};

// Something that the user wrote is wrong, and trying again will not help.
class InputError : public Error {
 public:
  using Error::Error;
};

// What a value of errno means, in words.
std::string SystemMessage(int code);

// The message of `error` for a log or a result's detail, with any remedy on the same line.
std::string OneLine(const std::exception& error);

// Prints `error` to stderr and returns the status that it calls for.
ExitStatus Complain(const std::exception& error);

}  // namespace benchwatch
