// Rank 0's side of a rendezvous. It alone decides how a test has ended, and tells the others.

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <chrono>
#include <list>
#include <optional>

#include "core/base/lookup.h"
#include "core/base/text.h"
#include "core/os/environment.h"
#include "jobs/common/run/rank_role.h"

namespace benchwatch::jobs {
namespace {

constexpr std::chrono::milliseconds kRankPollPause(20);

ControlListener ListenForRanks(const MeetingPlan& plan) {
  // A machine's own name may lead to another address there than it does on the others.
  const std::string& host = plan.ranks.hosts.front();
  const std::vector<std::string> addresses =
      Endpoint{host}.IsLoopback() ? std::vector{host} : std::vector<std::string>{"::", "0.0.0.0"};
  std::string cause;
  for (const int port : plan.ranks.ports) {
    for (const std::string& address : addresses) {
      try {
        return {{address, port}, plan.control_terms()};
      } catch (const Error& error) {
        cause = error.problem().cause;
      }
    }
  }
  throw RankFailure(Outcome::kFailed,
                    {fmt::format("rank 0 on {} {}", HostName(), cause),
                     "give every rank a free port with --rendezvous HOST:PORT"},
                    true);
}

// Empty if the terms in a kJoin message are ours.
std::string DescribeOtherTerms(const std::vector<std::string>& join, const TextMap& ours) {
  TextMap theirs;
  for (std::size_t i = 2; i + 1 < join.size(); i += 2) theirs[join[i]] = join[i + 1];
  // Another release may have other terms, so that difference comes first.
  std::vector<std::string> names{"benchwatch"};
  for (const auto& [name, value] : ours) names.push_back(name);
  for (const std::string& name : names) {
    if (TextOr(theirs, name) == TextOr(ours, name)) continue;
    return fmt::format(R"(has {} "{}", and rank 0 has "{}")", name, Printable(TextOr(theirs, name)),
                       TextOr(ours, name));
  }
  return "";
}

class FirstRank final : public RankRole {
 public:
  explicit FirstRank(const MeetingPlan& plan) : plan_(plan), members_(plan.ranks.count) {
    members_.front() = {.host = HostName(), .has_come = true, .answers = true};
    if (plan.ranks.count > 1) AwaitAll();
  }

  std::string Combine(const std::string& part, const Rendezvous::Combiner& combine) override {
    members_.front().part = part;
    while (!std::ranges::all_of(members_, HasPart)) Watch(kRankPollPause);
    std::vector<std::string> parts;
    parts.reserve(members_.size());
    for (Member& member : members_) parts.push_back(*std::exchange(member.part, std::nullopt));
    std::string answer = combine(parts);
    SendToAll(RankMessage::kAnswer, answer);
    return answer;
  }

  void Check() override { Watch({}); }

  RankFailure Fail(const std::string& cause) override {
    NoteFailure(0, cause);
    return End();
  }

 private:
  struct Member {
    std::optional<ControlChannel> channel;  // Rank 0 has none, and nor has a rank that has gone.
    std::string host;
    bool has_come = false;
    bool has_gone = false;
    bool answers = false;             // The roll call.
    std::optional<std::string> part;  // Of the exchange that is under way.
  };

  static bool HasPart(const Member& member) { return member.part.has_value(); }

  void AwaitAll() {
    AllowManyDescriptors();
    ControlListener listener = ListenForRanks(plan_);
    port_ = listener.port();
    std::list<ControlChannel> callers;
    while (!std::ranges::all_of(members_, &Member::has_come)) {
      try {
        auto caller = listener.Accept(std::chrono::steady_clock::now() + kRankPollPause);
        if (caller) callers.push_back(std::move(*caller));
      } catch (const ControlError& error) {
        failure_ = {"one of the ranks cannot take part: " + error.problem().cause,
                    error.problem().remedy};
        must_end_ = true;
      }
      std::erase_if(callers, [this](ControlChannel& caller) { return TakeJoin(caller); });
      Watch({});
    }
    // Ranks that differ have waited until now, so that the last to come hears of it too.
    if (failure_) throw End();
  }

  // Returns whether `caller` has been dealt with.
  bool TakeJoin(ControlChannel& caller) {
    std::optional<std::string> message;
    try {
      message = caller.Receive();
    } catch (const ControlError&) {
      return true;
    }
    if (!message) return false;
    const std::vector<std::string> join = UnpackStrings(message->substr(1));
    auto rank = static_cast<std::size_t>(ParseInteger(join.at(0)).value_or(0));
    const std::string host = Printable(join.at(1));
    std::string difference = DescribeOtherTerms(join, plan_.terms);
    const bool has_place = rank < members_.size() && !members_[rank].has_come;
    if (!has_place && difference.empty()) difference = "is the second process with that rank";
    if (!difference.empty() && !failure_) {
      failure_ = {fmt::format("rank {} on {} {}", rank, host, difference),
                  "start each rank once, with the same release, flags and variables"};
    }
    if (!has_place) {
      must_end_ = true;
      rank = members_.size();
      members_.emplace_back();
    }
    members_[rank] = {.channel = std::move(caller), .host = host, .has_come = true};
    Read(rank);
    return true;
  }

  void Watch(std::chrono::milliseconds wait) {
    ReadAll(wait);
    if (must_end_ || std::chrono::steady_clock::now() >= plan_.deadline) throw End();
  }

  void ReadAll(std::chrono::milliseconds wait) {
    std::vector<pollfd> watched;
    watched.reserve(members_.size());
    for (const Member& member : members_)
      watched.push_back({member.channel ? member.channel->descriptor() : -1, POLLIN, 0});
    poll(watched.data(), watched.size(), static_cast<int>(wait.count()));
    for (std::size_t rank = 0; rank < watched.size(); ++rank) {
      if (watched[rank].revents != 0) Read(rank);
    }
  }

  void Read(std::size_t rank) {
    Member& member = members_[rank];
    try {
      while (const std::optional<std::string> message = member.channel->Receive()) {
        if (IsOfType(*message, RankMessage::kPart)) {
          member.part = message->substr(1);
          continue;
        }
        // Each of the other messages means that the test is over, and that this rank is alive.
        must_end_ = true;
        member.answers = true;
        if (IsOfType(*message, RankMessage::kFailed)) NoteFailure(rank, message->substr(1));
      }
    } catch (const ControlError&) {
      member.channel.reset();
      member.has_gone = !member.answers;
      must_end_ = true;
    }
  }

  // Later failures usually follow from the first.
  void NoteFailure(std::size_t rank, const std::string& cause) {
    if (!failure_) failure_ = {fmt::format("rank {} on {}: {}", rank, members_[rank].host, cause)};
  }

  void SendToAll(RankMessage type, const std::string& body) {
    for (Member& member : members_) {
      if (member.channel) SendToRank(*member.channel, type, body);
    }
  }

  static bool IsSilent(const Member& member) { return member.channel && !member.answers; }

  RankFailure End() {
    SendToAll(RankMessage::kRollCall, "");
    const Deadline end = std::chrono::steady_clock::now() + plan_.roll_call;
    while (std::ranges::any_of(members_, IsSilent) && std::chrono::steady_clock::now() < end)
      ReadAll(kRankPollPause);
    const bool has_failed = failure_ || std::ranges::any_of(members_, &Member::has_gone);
    const Outcome outcome = has_failed ? Outcome::kFailed : Outcome::kTimeout;
    const Problem problem = has_failed ? ExplainFailure() : ExplainTimeout();
    SendToAll(RankMessage::kEnd,
              PackStrings({std::string(ToString(outcome)), problem.cause, problem.remedy}));
    return {outcome, problem, true};
  }

  // A rank that dies makes the others fail, so it comes first.
  [[nodiscard]] Problem ExplainFailure() const {
    const std::string gone = NameThose([](const Member& member) { return member.has_gone; });
    if (gone.empty()) return *failure_;
    return {fmt::format("{} left in the middle of the test{}", gone,
                        failure_ ? "; " + failure_->cause : ""),
            "look at the output and the kernel log of that machine"};
  }

  [[nodiscard]] Problem ExplainTimeout() const {
    const std::string missing = NameThose([](const Member& member) { return !member.has_come; });
    if (!missing.empty()) {
      return {fmt::format("{} did not come to port {} of {} in time", missing, port_,
                          members_.front().host),
              "see whether every rank has started, and can reach that port; --rendezvous "
              "HOST:PORT names another"};
    }
    if (const std::string silent = NameThose(IsSilent); !silent.empty())
      return {silent + " stopped answering", "look at that machine and its network"};
    const bool is_anyone_done = std::ranges::any_of(members_, HasPart);
    return {is_anyone_done ? NameThose([](const Member& member) { return !member.part; }) +
                                 " did not finish in time"
                           : "no rank finished in time, although all of them still answer",
            "look for a hung GPU or a broken link, or give a longer --timeout"};
  }

  // "rank 1 on node7, rank 4 on node9", for the members that `is_named` selects.
  [[nodiscard]] std::string NameThose(bool (*is_named)(const Member&)) const {
    constexpr std::size_t kMostNamed = 8;
    std::vector<std::string> names;
    for (std::size_t rank = 0; rank < members_.size(); ++rank) {
      const Member& member = members_[rank];
      if (is_named(member))
        names.push_back(
            fmt::format("rank {}{}{}", rank, member.has_come ? " on " : "", member.host));
    }
    if (names.size() <= kMostNamed) return Join(names, ", ");
    return fmt::format("{} and {} more", Join({names.begin(), names.begin() + kMostNamed}, ", "),
                       names.size() - kMostNamed);
  }

  MeetingPlan plan_;
  std::vector<Member> members_;  // By rank, followed by any process that has no place.
  int port_ = 0;
  std::optional<Problem> failure_;
  bool must_end_ = false;
};

}  // namespace

std::unique_ptr<RankRole> LeadRanks(const MeetingPlan& plan) {
  return std::make_unique<FirstRank>(plan);
}

}  // namespace benchwatch::jobs
