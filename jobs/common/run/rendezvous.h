#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/measurement.h"
#include "jobs/common/ranks.h"
#include "jobs/common/run/control_channel.h"

namespace benchwatch::jobs {

// A test that has ended for all of its ranks. The message names the rank at fault and its machine,
// as far as they are known.
class RankFailure : public Error {
 public:
  RankFailure(Outcome ending, Problem why, bool is_known_to_first_rank)
      : Error(std::move(why)), outcome_(ending), first_rank_knows_(is_known_to_first_rank) {}

  [[nodiscard]] Outcome outcome() const { return outcome_; }  // Failed, or timeout.

  // What `rank` gives its own results. A failure that rank 0 knows of is left to rank 0 to report.
  [[nodiscard]] Outcome OutcomeAt(int rank) const {
    return rank > 0 && first_rank_knows_ ? Outcome::kSkipped : outcome_;
  }

 private:
  Outcome outcome_;
  bool first_rank_knows_;
};

class RankRole;

// Lets the ranks of a job exchange small messages over TCP, through rank 0. All of them must make
// the same exchanges in the same order. Every call throws RankFailure if a rank has failed or gone,
// or if the deadline has passed; the object must not be used after that. For one thread at a time.
class Rendezvous {
 public:
  using Combiner = std::function<std::string(const std::vector<std::string>& parts)>;

  // Returns when all ranks have come; by then nothing listens any more. They must run the same
  // release and have equal `terms`. A lone rank opens no socket, and has no deadline.
  //
  // After a failure, the ranks find out which of them still answer. A call may therefore end after
  // `deadline`, by a sixth of the time until then and by 4 s at most. StepRun::deadline allows
  // that.
  Rendezvous(const Ranks& ranks, TextMap terms, Deadline deadline);
  ~Rendezvous();

  // Rank 0 calls `combine` with every rank's `part`, in their order, and all get its answer.
  std::string Combine(const std::string& part, const Combiner& combine);

  // Returns every rank's `part`, in their order.
  std::vector<std::string> AllGather(const std::string& part);
  void Barrier();

  // Does not wait. A rank that is busy must call this often, or it counts as hung after a failure.
  void Check();

  // Ends the test in every rank, blaming this one.
  [[noreturn]] void Fail(const std::string& cause);

  [[nodiscard]] const std::string& HostOf(int rank) const { return hosts_.at(rank); }

 private:
  std::unique_ptr<RankRole> role_;
  std::vector<std::string> hosts_;
};

// Several byte strings as one, and back. UnpackStrings throws Error for anything else.
std::string PackStrings(const std::vector<std::string>& strings);
std::vector<std::string> UnpackStrings(std::string_view packed);

}  // namespace benchwatch::jobs
