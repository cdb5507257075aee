#include "core/rpc/leader.h"

#include <fmt/core.h>
#include <grpcpp/channel.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "benchwatch/v1/access_service.grpc.pb.h"
#include "core/base/backoff.h"
#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/rpc/calls.h"
#include "core/rpc/channel.h"

namespace benchwatch {
namespace {

constexpr std::chrono::seconds kPingTimeout(15);
constexpr Duration kFirstPingPause = std::chrono::milliseconds(250);

// An address is first tried this long after the one before it, or as soon as that one has failed.
constexpr Duration kHeadStart = std::chrono::milliseconds(250);

// After one daemon has refused the token, the others have this long to accept it.
constexpr Duration kWaitAfterRefusal = std::chrono::seconds(2);

// A short search must not sleep through a takeover. A long one is a whole fleet's in an outage, and
// must be gentle on the network and its name servers.
Duration LongestPingPause(Duration wait) {
  return std::chrono::seconds(wait < std::chrono::minutes(1) ? 1 : 3);
}

grpc::Status Ping(const DaemonChannel& daemon, const std::stop_token& stop) {
  grpc::ClientContext context;
  Authorize(daemon.address, context);
  context.set_deadline(std::chrono::system_clock::now() + kPingTimeout);
  const std::stop_callback cancel(stop, [&context] { context.TryCancel(); });
  v1::PingResponse response;
  return v1::AccessService::Stub(daemon.channel).Ping(&context, {}, &response);
}

std::string WhyPingFailed(const Address& address, const grpc::Status& status) {
  if (status.error_code() == grpc::DEADLINE_EXCEEDED) {
    return fmt::format("no answer in {} s; it may be frozen, or a firewall may be in the way",
                       kPingTimeout.count());
  }
  if (std::string why = WhyUnreachable(address); !why.empty()) return why;
  const bool is_plain_tcp = address.IsTcp() && !address.UsesTls();
  return status.error_message() + (is_plain_tcp ? "; if it uses TLS, give its authority" : "");
}

// Pings each address of a list from a thread of its own, so that a silent one delays no other.
class LeaderSearch {
 public:
  LeaderSearch(const Address& list, Duration wait)
      : daemons_(list.Each()), wait_(wait), failures_(daemons_.size()) {
    for (std::size_t i = 0; i < daemons_.size(); ++i) {
      threads_.emplace_back([this, i](const std::stop_token& stop) { KeepPinging(i, stop); });
    }
  }

  DaemonChannel Await(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const auto has_answer = [this] { return leader_ || refuser_; };
    const auto all_failed = [this] { return std::ranges::none_of(failures_, &grpc::Status::ok); };
    changed_.wait_for(lock, stop, wait_, has_answer);
    changed_.wait(lock, stop, [&] { return has_answer() || all_failed(); });
    changed_.wait_for(lock, stop, kWaitAfterRefusal, [&] { return leader_ || all_failed(); });
    if (has_answer()) return leader_ ? *leader_ : *refuser_;
    if (stop.stop_requested()) throw NoLeader({"stopped"});
    const std::vector<grpc::Status> failures = failures_;
    lock.unlock();
    throw DescribeFailures(failures);
  }

 private:
  void KeepPinging(std::size_t index, const std::stop_token& stop) {
    AwaitTurn(index, stop);
    for (int tries = 1; !stop.stop_requested(); ++tries) {
      if (PingOnce(index, stop)) return;
      SleepFor(Backoff(tries, kFirstPingPause, LongestPingPause(wait_)), stop);
    }
  }

  void AwaitTurn(std::size_t index, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, kHeadStart * static_cast<int>(index),
                      [&] { return index == 0 || !failures_[index - 1].ok(); });
  }

  // Returns whether a daemon that does not wait has answered.
  bool PingOnce(std::size_t index, const std::stop_token& stop) {
    DaemonChannel daemon{daemons_[index], OpenChannel(daemons_[index], Keepalive::kFailover)};
    const grpc::Status status = Ping(daemon, stop);
    // A daemon that is too old for Ping never waits, and would hang up on frequent keepalives.
    const bool is_old = status.error_code() == grpc::UNIMPLEMENTED;
    if (is_old) daemon.channel = OpenChannel(daemon.address);
    const bool leads = status.ok() || is_old;
    const bool refuses = status.error_code() == grpc::UNAUTHENTICATED;

    const std::lock_guard lock(mutex_);
    if (leads && !leader_) leader_ = daemon;
    if (refuses) refuser_ = daemon;
    if (!leads) failures_[index] = status;
    changed_.notify_all();
    return leads || refuses;
  }

  [[nodiscard]] NoLeader DescribeFailures(const std::vector<grpc::Status>& failures) const {
    std::vector<std::string> tried;
    tried.reserve(daemons_.size());
    for (std::size_t i = 0; i < daemons_.size(); ++i) {
      tried.push_back(
          fmt::format("{} ({})", daemons_[i].ToString(), WhyPingFailed(daemons_[i], failures[i])));
    }
    return NoLeader(
        {"cannot reach a leading daemon at " + Join(tried, " or ") +
         "; a daemon that runs without its database closes this port, and its /healthz says why"});
  }

  const std::vector<Address> daemons_;
  const Duration wait_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<grpc::Status> failures_;  // The latest of each daemon, or OK before the first.
  std::optional<DaemonChannel> leader_;
  std::optional<DaemonChannel> refuser_;
  std::vector<std::jthread> threads_;  // They use the members above, so they must end first.
};

}  // namespace

DaemonChannel FindLeader(const Address& address, Duration wait, const std::stop_token& stop) {
  if (!address.IsList()) return {address, OpenChannel(address)};
  return LeaderSearch(address, wait).Await(stop);
}

}  // namespace benchwatch
