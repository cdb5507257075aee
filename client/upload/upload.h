#pragma once

// What `submit` and `import` share.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "client/stored_results.h"
#include "client/upload/admission.h"
#include "client/upload/progress.h"
#include "client/upload/spool.h"
#include "core/json/json.h"

namespace benchwatch::client {

// The result files that a command names, on their way to the daemon. Their results wait on disk,
// not in memory. A bad file is reported and left out whole; no call throws for it, nor for a daemon
// that does not answer.
class Upload {
 public:
  enum class Kind { kFresh, kHistory };

  // Reads the files. Throws StoreError if there is no room for temporary files.
  Upload(const Settings& flags, Kind kind);

  // Does what Send can do without a daemon, and gives `take` the results in the order of the files.
  void DryRun(const std::function<void(const Measurement&)>& take);

  void Send();

  [[nodiscard]] ExitStatus status() const { return status_; }
  [[nodiscard]] const std::vector<SeriesJoin>& joins() const { return joins_; }

  // What was stored: "Stored 3 results.\n", or nothing; and the same as an object.
  [[nodiscard]] std::string Summary() const;
  [[nodiscard]] Json SummaryJson() const;

 private:
  using Entry = ResultSpool::Entry;

  // A file that was read without fault.
  struct File {
    std::string path;
    std::int64_t sent = 0;
    bool refused = false;
  };

  // Both leave out the results of refused files. A batch fits in one message.
  void ForEach(ResultSpool::Selection selection, const std::function<void(Entry)>& visit) const;
  void ForEachBatch(ResultSpool::Selection selection,
                    const std::function<void(std::vector<Entry>)>& visit) const;

  void JoinSeries(StoredResults* stored);
  void RefuseFutureTimes(const DaemonClient& daemon);
  void LookUpSeries(const DaemonClient& daemon, SeriesAdmission& admission) const;
  void RefuseMismatches(SeriesAdmission& admission);
  void SendBatch(const DaemonClient& daemon, std::vector<Entry> batch);
  void Refuse(const Entry& entry, const Problem& problem);

  const Settings& flags_;
  Kind kind_;
  ImportLabel label_;
  Progress progress_;
  ResultSpool spool_;
  std::vector<File> files_;
  std::vector<std::string> failed_;
  std::vector<SeriesJoin> joins_;
  std::optional<SeriesKey> first_series_;  // The first series that was sent.
  std::int64_t results_read_ = 0;
  Receipt total_;
  ExitStatus status_ = ExitStatus::kFine;
};

}  // namespace benchwatch::client
