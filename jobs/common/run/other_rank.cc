// The side of a rendezvous of every rank but the first.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>

#include "core/base/text.h"
#include "core/os/environment.h"
#include "jobs/common/run/rank_role.h"

namespace benchwatch::jobs {
namespace {

// A failure that rank 0 cannot report.
RankFailure OwnFailure(const MeetingPlan& plan, Outcome outcome, const Problem& problem) {
  return {outcome,
          {fmt::format("rank {} on {}: {}", plan.ranks.rank, HostName(), problem.cause),
           problem.remedy},
          false};
}

// Rank 0 may start later, and another program or job may have any of its ports.
ControlChannel ReachFirstRank(const MeetingPlan& plan) {
  using Steady = std::chrono::steady_clock;
  constexpr std::chrono::seconds kLongestAttempt(3);
  std::vector<Endpoint> places;
  for (const int port : plan.ranks.ports) {
    for (const std::string& host : plan.ranks.hosts) places.push_back({host, port});
  }
  std::string cause = "there was no time to try";
  for (std::size_t attempt = 0; Steady::now() < plan.deadline; ++attempt) {
    const std::size_t position = attempt % places.size();
    try {
      return ControlChannel::Connect(places[position], plan.control_terms(),
                                     std::min(plan.deadline, Steady::now() + kLongestAttempt),
                                     /*retry=*/false);
    } catch (const ControlError& error) {
      if (error.reason() == ControlError::Reason::kOtherProtocol)
        throw OwnFailure(plan, Outcome::kFailed, error.problem());
      if (position == 0) cause = error.problem().cause;
    }
    if (position + 1 == places.size()) std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  throw OwnFailure(plan, Outcome::kTimeout,
                   {"rank 0 did not come in time: " + cause,
                    "see whether it has started; --rendezvous HOST:PORT names its machine"});
}

class OtherRank final : public RankRole {
 public:
  explicit OtherRank(const MeetingPlan& plan) : plan_(plan), channel_(ReachFirstRank(plan)) {
    std::vector<std::string> join{std::to_string(plan.ranks.rank), HostName()};
    for (const auto& [name, value] : plan.terms) join.insert(join.end(), {name, value});
    SendToRank(channel_, RankMessage::kJoin, PackStrings(join));
  }

  std::string Combine(const std::string& part, const Rendezvous::Combiner& /*combine*/) override {
    SendToRank(channel_, RankMessage::kPart, part);
    std::optional<std::string> answer;
    while (!answer) answer = Receive(plan_.deadline);
    return *answer;
  }

  void Check() override { Receive(std::chrono::steady_clock::now()); }

  RankFailure Fail(const std::string& cause) override { return End(RankMessage::kFailed, cause); }

 private:
  // Returns rank 0's answer, or nothing if there is none by `until`.
  std::optional<std::string> Receive(Deadline until) {
    std::optional<std::string> message;
    try {
      message = channel_.Receive(until);
    } catch (const ControlError&) {
      throw End(RankMessage::kPresent, "");
    }
    if (message && IsOfType(*message, RankMessage::kAnswer)) return message->substr(1);
    if (message) throw End(RankMessage::kPresent, "");
    if (std::chrono::steady_clock::now() >= plan_.deadline) throw End(RankMessage::kOutOfTime, "");
    return std::nullopt;
  }

  // Sends a last message, which also answers the roll call, and waits for rank 0's verdict.
  RankFailure End(RankMessage type, const std::string& cause) {
    SendToRank(channel_, type, cause);
    const Deadline end = std::chrono::steady_clock::now() + 2 * plan_.roll_call;
    const auto lost = [&](Outcome outcome, const char* what) {
      return OwnFailure(plan_, outcome,
                        {fmt::format("rank 0 {}{}{}", what, cause.empty() ? "" : "; ", cause),
                         "look at its output and its machine"});
    };
    try {
      while (const std::optional<std::string> message = channel_.Receive(end)) {
        if (!IsOfType(*message, RankMessage::kEnd)) continue;
        const std::vector<std::string> fields = UnpackStrings(message->substr(1));
        return {ParseOutcome(fields.at(0)).value_or(Outcome::kFailed),
                {fields.at(1), fields.at(2)},
                true};
      }
    } catch (const ControlError&) {
      return lost(Outcome::kFailed, "left in the middle of the test");
    }
    return lost(Outcome::kTimeout, "stopped answering");
  }

  MeetingPlan plan_;
  ControlChannel channel_;
};

}  // namespace

std::unique_ptr<RankRole> FollowFirstRank(const MeetingPlan& plan) {
  return std::make_unique<OtherRank>(plan);
}

}  // namespace benchwatch::jobs
