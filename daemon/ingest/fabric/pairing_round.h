#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/model/host.h"

namespace benchwatch::daemon {

// One round of tests. Machines are first asked to reserve themselves. Those that have are paired,
// and each pair then tests its NICs one after another. A round lives only in memory: an agent that
// loses the daemon drops its order, and the next daemon begins a new round.
class PairingRound {
 public:
  struct Member {
    enum class State { kInvited, kReserved, kPaired, kReleased };

    std::string group;
    PairOffer offer;
    bool obeys_sharing = true;
    bool is_due = true;
    bool is_retest = false;

    State state = State::kInvited;
    bool has_tested = false;    // Its pair has run at least one test to its end.
    bool was_left_out = false;  // It was reserved, but no partner was left for it.
    std::optional<PairTest> test;
    PairReport report;  // Its latest.
    TimePoint last_heard;
    std::size_t pair = 0;
  };

  explicit PairingRound(TimePoint now);

  void Invite(const std::string& host, Member member, TimePoint now);
  // Whether some machine has yet to answer, and still has time to.
  [[nodiscard]] bool AwaitsAnswers(TimePoint now) const;
  // Pairs reserved machines, each given as the listener and the connector, and releases all others.
  void Start(const std::vector<std::pair<std::string, std::string>>& pairs, TimePoint now);

  void OnReport(const std::string& host, const AgentReport& report, TimePoint now);
  // Ends the pairs whose machines have not answered in time, or have fallen silent.
  void EndOverduePairs(TimePoint now);

  [[nodiscard]] TimePoint began() const { return began_; }
  [[nodiscard]] bool has_started() const { return has_started_; }
  [[nodiscard]] bool is_over() const { return has_started_ && pairs_left_ == 0; }
  [[nodiscard]] const std::map<std::string, Member>& members() const { return members_; }

  [[nodiscard]] std::optional<PairOrder> OrderFor(const std::string& host) const;
  // The machines whose orders have changed since the last call.
  std::set<std::string> TakeChanged() { return std::exchange(changed_, {}); }

 private:
  struct Pair {
    enum class State { kWaiting, kRunning, kOver };

    std::string listener;
    std::string connector;
    // The positions of the NICs that are still to be tested, at the listener and at the connector.
    std::vector<std::pair<std::size_t, std::size_t>> nics;
    State state = State::kWaiting;
    bool has_swapped = false;  // For the present test.
    TimePoint deadline;
  };

  void StartWaitingPairs(TimePoint now);
  void StartTest(Pair& pair, TimePoint now);
  [[nodiscard]] PairTest EndOfTest(const Pair& pair, bool listens) const;
  void Advance(Pair& pair, TimePoint now);
  void Connect(Pair& pair, TimePoint now);
  void End(Pair& pair, TimePoint now);
  void Release(const std::string& host);

  std::string id_;
  TimePoint began_;
  TimePoint answers_due_;
  int unanswered_ = 0;
  bool has_started_ = false;
  std::map<std::string, Member> members_;
  std::vector<Pair> pairs_;
  std::size_t pairs_left_ = 0;
  int tests_ = 0;
  std::set<std::string> busy_uplinks_;  // The groups that a running test leaves.
  std::set<std::string> changed_;
};

}  // namespace benchwatch::daemon
