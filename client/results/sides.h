#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/results/judging.h"
#include "client/results/stored.h"

namespace benchwatch {

// Gathers the sides that the user named, from files and from the daemon.
class Sides {
 public:
  explicit Sides(const Settings& flags);

  // `name` is a path, or run:, commit:, host: or branch: and a name.
  Side Read(const std::string& name);

  // Tells of the noise in the reference's benchmarks.
  void AddHistory(Contest& contest);

  // Raised by each file that could not be read.
  [[nodiscard]] ExitStatus status() const { return status_; }

 private:
  StoredResults& Stored();
  std::vector<Measurement> Selected(const std::string& kind, const std::string& value);
  std::vector<Measurement> Latest(const std::string& kind, const std::string& value);
  Side StoredHistory(const Contest& contest);

  const Settings& flags_;
  ReadingSettings reading_;
  int last_runs_;
  std::optional<StoredResults> stored_;
  ExitStatus status_ = ExitStatus::kFine;
};

}  // namespace benchwatch
