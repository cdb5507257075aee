#pragma once

#include <iosfwd>
#include <memory>
#include <string_view>

namespace benchwatch {

class Clock;

// A service's log. Each message becomes one printable line with a UTC time. A message that keeps
// coming is written a few times and then only counted, whatever other messages come between.
// Warnings that differ only in their numbers are folded too. Thread-safe.
class Log {
 public:
  enum class Repeats { kFold, kWrite };

  Log();  // Writes to stderr.
  explicit Log(std::ostream& out);
  Log(std::ostream& out, const Clock& clock);

  void Info(std::string_view message, Repeats repeats = Repeats::kFold) const;
  void Warn(std::string_view message, Repeats repeats = Repeats::kFold) const;

  // Says how many lines were left out, for each message whose count is due. A service calls this
  // every few seconds.
  void ReportDueCounts() const;

  // Writes all the counts now, and treats every later message as new. Destroying the log does too.
  void ReportAllCounts() const;

 private:
  class Writer;

  std::shared_ptr<Writer> writer_;
};

}  // namespace benchwatch
