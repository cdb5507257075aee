#pragma once

#include <optional>
#include <string>

#include "core/git/checkout.h"
#include "core/git/commit_filler.h"
#include "jobs/command/kind.h"

namespace benchwatch::jobs::command {

// Which code a job measures: the commit of its checkout, and the hashes of its program. The process
// must be in the job's folder and environment. Calls throw Error if the checkout cannot be read.
class MeasuredCode {
 public:
  explicit MeasuredCode(const CommandSpec& spec) : spec_(spec) {}

  // Notes what is there now.
  void Read();
  // Reads again if the checkout has moved to another commit since, and returns whether it has.
  bool ReadIfMoved();
  // Drops what was read, because it may not be what was measured.
  void Forget();

  // Adds what was read to a result. This does not throw.
  void Label(Measurement& result);

 private:
  const CommandSpec& spec_;
  std::optional<Checkout> checkout_;
  std::string commit_ = spec_.commit;
  std::optional<CommitFacts> facts_;
  TextMap fingerprint_;
  CommitFiller filler_;  // For a job that names no checkout.
};

}  // namespace benchwatch::jobs::command
