#pragma once

// What `submit` and `import` share.

#include <optional>
#include <string>
#include <vector>

#include "client/results/progress.h"
#include "client/results/stored.h"
#include "core/formats/json.h"
#include "core/formats/result_file.h"

namespace benchwatch {

// `own`, with the paths and the flags for reading them.
std::vector<Option> WithFileOptions(std::vector<Option> own);

// The result files that a command names, on their way to the daemon. A bad file is reported and
// left out whole; no call throws for it, nor for a daemon that does not answer.
class Shipment {
 public:
  enum class Kind { kFresh, kHistory };

  // Reads the files.
  explicit Shipment(const Settings& flags);

  // Does all that Send would do without a daemon, and returns what it would send, in file order.
  std::vector<Measurement*> Rehearse();

  void Send(Kind kind);

  [[nodiscard]] ExitStatus status() const { return status_; }
  [[nodiscard]] const std::vector<SeriesLink>& links() const { return joiner_.links(); }

  // What was stored: "Stored 3 results.\n", or nothing; and the same as an object.
  [[nodiscard]] std::string Summary() const;
  [[nodiscard]] Json SummaryJson() const;

 private:
  struct File {
    std::string path;
    std::vector<ReadResult> results;
  };

  std::vector<Measurement*> All();
  void Refuse(File& file, const Error& error);
  void CheckUnits(const DaemonClient* daemon);
  void Advise(StoredResults* stored);

  const Settings& flags_;
  Progress progress_;
  std::vector<File> files_;
  std::vector<std::string> failed_;
  SeriesJoiner joiner_;
  Receipt total_;
  ExitStatus status_ = ExitStatus::kFine;
};

}  // namespace benchwatch
