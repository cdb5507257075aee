#pragma once

#include <iosfwd>
#include <memory>
#include <string_view>

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming)
}

namespace benchwatch {

// A service's log. Each message becomes one printable line with a UTC time. Thread-safe.
class Log {
 public:
  Log();  // Writes to stderr.
  explicit Log(std::ostream& out);

  void Info(std::string_view message) const;
  void Warn(std::string_view message) const;

 private:
  std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace benchwatch
