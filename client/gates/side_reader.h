#pragma once

#include <string>
#include <vector>

#include "client/gates/gate_input.h"
#include "client/gates/gate_selection.h"
#include "client/gates/run_source.h"

namespace benchwatch::client {

// "run", "commit", "host", "branch" or "env" for a side with that prefix. Empty for a path that
// exists, and "revision" for any other name.
std::string KindOfSide(const std::string& name);

// Whether `compare` reads any result file with these flags.
bool ReadsFiles(const Settings& flags);

// Reads the sides that the user named, from files and from the daemon.
class SideReader {
 public:
  explicit SideReader(const Settings& flags);

  // Excluded runs are left out. Throws if a side that is no path has no results, or if a commit's
  // prefix fits several.
  Side Read(const std::string& name);

  // Reads two or more env: sides, with their control.
  ComparisonInput ReadCanarySides(const std::vector<std::string>& names);

  // Adds the earlier runs from which the noise of the reference's benchmarks is estimated, and the
  // notes on what was left out of the sides.
  void AddHistory(ComparisonInput& input);

  // Raised by each file that could not be read.
  [[nodiscard]] ExitStatus status() const { return status_; }

 private:
  Side ReadPath(const std::string& path);
  std::vector<Measurement> Counted(const std::string& name, const ExportQuery& query);
  std::vector<Measurement> OfCommit(const std::string& name, const std::string& commit);
  std::vector<Measurement> OfRevision(const std::string& name, const std::string& revision);
  std::vector<Measurement> OfStoredName(const std::string& name, const std::string& revision);
  std::vector<Measurement> Latest(const std::string& name);
  Side StoredHistory(const ComparisonInput& input);

  const Settings& flags_;
  int last_runs_;
  ExitStatus status_ = ExitStatus::kFine;
  GateSelection selection_;
  RunSource source_;
  std::vector<std::string> notes_;
};

}  // namespace benchwatch::client
