#pragma once

// The two sides of a Rendezvous: rank 0, and any other rank.

#include <memory>
#include <string>

#include "jobs/common/run/rendezvous.h"

namespace benchwatch::jobs {

// The first byte of each message between them.
enum class RankMessage : char {
  // To rank 0.
  kJoin = 'J',  // Its rank, its machine, and the names and values of its terms, packed.
  kPart = 'P',
  kFailed = 'F',  // The cause.
  kOutOfTime = 'T',
  kPresent = 'K',  // Answers kRollCall.
  // From rank 0.
  kAnswer = 'A',
  kRollCall = 'C',
  kEnd = 'E',  // The outcome, the cause and the remedy, packed.
};

inline void SendToRank(ControlChannel& channel, RankMessage type, const std::string& body = "") {
  channel.Send(static_cast<char>(type) + body);
}

inline bool IsOfType(const std::string& message, RankMessage type) {
  return message.starts_with(static_cast<char>(type));
}

struct MeetingPlan {
  Ranks ranks;
  TextMap terms;
  Deadline deadline;
  Duration roll_call;  // How long rank 0 waits for answers. The others wait twice as long for it.

  [[nodiscard]] ControlTerms control_terms() const { return {"ranks 1", ranks.secret}; }
};

class RankRole {
 public:
  virtual ~RankRole() = default;

  virtual std::string Combine(const std::string& part, const Rendezvous::Combiner& combine) = 0;
  virtual void Check() = 0;
  // Returns what the caller is to throw.
  virtual RankFailure Fail(const std::string& cause) = 0;
};

// The first returns when all ranks have come, and the second when it has reached rank 0. Both throw
// RankFailure.
std::unique_ptr<RankRole> LeadRanks(const MeetingPlan& plan);
std::unique_ptr<RankRole> FollowFirstRank(const MeetingPlan& plan);

}  // namespace benchwatch::jobs
