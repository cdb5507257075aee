#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/sql/sqlite.h"

namespace benchwatch::daemon {

// The raw samples of each run, in order of arrival. Their age is counted in the daemon's uptime,
// so that a clock that is set wrong cannot make them old.
class SampleTable {
 public:
  explicit SampleTable(Database& database) : database_(database) {}

  void Add(std::int64_t sequence, std::span<const double> samples);
  void AddUptime(std::chrono::seconds passed);

  // Removes the samples of no more than `most` runs, oldest first; with `age`, only those that are
  // at least so old. Returns of how many.
  std::int64_t Trim(int most, std::optional<Duration> age);

 private:
  [[nodiscard]] std::int64_t Uptime() const;

  Database& database_;
};

std::vector<double> DecodeSamples(const std::string& bytes);

}  // namespace benchwatch::daemon
