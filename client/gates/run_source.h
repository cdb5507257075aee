#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/gates/gate_selection.h"
#include "client/stored_results.h"

namespace benchwatch::client {

// Where the sides of `compare` come from that are not paths: the daemon, or the files in --from.
// No list has a run from outside the selection's period.
class RunSource {
 public:
  // Bad files are reported, and raise `status`.
  RunSource(const Settings& flags, const GateSelection& selection, ExitStatus& status);

  // All results of --from, oldest first. Nothing if the source is the daemon.
  [[nodiscard]] const std::optional<std::vector<Measurement>>& files() const { return files_; }
  [[nodiscard]] bool has_asked_daemon() const { return stored_.has_value(); }
  StoredResults& stored();

  // "the daemon" or "--from".
  [[nodiscard]] std::string name() const { return files_ ? "--from" : "the daemon"; }

  // The runs on the selected machines that have the commit, run and environment of `query`. There
  // may be more than its `latest`, and excluded ones too.
  std::vector<Measurement> Select(ExportQuery query, const std::string& host_side = "");

  // The same for the main branch on the machines that `query.filter` names, whatever is selected.
  std::vector<Measurement> SelectOnMain(ExportQuery query);

  // Keeps the runs of one branch. An empty name is the main branch.
  void KeepBranch(const std::string& branch, std::vector<Measurement>& runs);

  // The commit that had `tag` when it was measured. Empty if there is none.
  std::string CommitWithTag(const std::string& tag);

 private:
  std::vector<Measurement> Fetch(ExportQuery query);

  const Settings& flags_;
  const GateSelection& selection_;
  std::optional<std::vector<Measurement>> files_;
  std::optional<StoredResults> stored_;
};

}  // namespace benchwatch::client
