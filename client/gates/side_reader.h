#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/gates/gate_input.h"
#include "client/stored_results.h"

namespace benchwatch::client {

// "run", "commit", "host" or "branch" for a side that the daemon holds. Empty for a path.
std::string KindOfSide(const std::string& name);

// Reads the sides that the user named, from files and from the daemon.
class SideReader {
 public:
  explicit SideReader(const Settings& flags);

  // `name` is a path, or run:, commit:, host: or branch: and a name. Excluded runs are left out.
  // Throws if a stored side has no results, or if a commit's prefix fits several.
  Side Read(const std::string& name);

  // Adds the earlier runs from which the noise of the reference's benchmarks is estimated.
  void AddHistory(ComparisonInput& input);

  // Raised by each file that could not be read.
  [[nodiscard]] ExitStatus status() const { return status_; }

 private:
  StoredResults& Stored();
  std::vector<Measurement> Selected(const std::string& kind, const std::string& value);
  std::vector<Measurement> Latest(const std::string& kind, const std::string& value);
  Side StoredHistory(const ComparisonInput& input);

  const Settings& flags_;
  ReadingSettings reading_;
  int last_runs_;
  std::optional<StoredResults> stored_;
  ExitStatus status_ = ExitStatus::kFine;
};

}  // namespace benchwatch::client
