#include "agent/delivery/uplink.h"

#include <fmt/core.h>

#include <mutex>
#include <utility>

#include "core/base/backoff.h"
#include "core/base/text.h"
#include "core/model/wording/series_names.h"
#include "core/rpc/channel.h"

namespace benchwatch::agent {
namespace {

// A link is closed on a thread that may outlive the event loop, so its events are turned off first.
struct EventSwitch {
  std::mutex mutex;
  bool on = true;

  void TurnOff() {
    const std::lock_guard lock(mutex);
    on = false;
  }
};

using Steady = std::chrono::steady_clock;

constexpr Duration kRotationRetry = std::chrono::seconds(30);

// With a list, the most that an agent waits after a daemon has ended its stream. Another daemon may
// lead by then.
constexpr Duration kLongestFailoverPause = std::chrono::seconds(5);

// Searches begin with quick tries, so an outage is spent in few long searches.
constexpr Duration kSearchDuringOutage = std::chrono::minutes(1);

// The part of an enrolment that a reload can change.
std::vector<std::string> ReloadableSettings(const Enrolment& enrolment) {
  if (!enrolment.chosen) return {enrolment.host};
  const Address& chosen = *enrolment.chosen;
  return {enrolment.host, chosen.ToString(), chosen.token, chosen.authority};
}

// Makes the blocking call `work` off the loop. Returns an empty value at `stop`.
template <typename Result>
Async<Result> Detached(std::function<Result()> work, std::stop_token stop) {
  const auto result = std::make_shared<Result>();
  std::function<void()> store = [result, call = std::move(work)] { *result = call(); };
  co_await RunDetached(std::move(store), stop);
  if (stop.stop_requested()) co_return Result();
  co_return *result;
}

Async<Address> FindDaemonOffLoop(const Enrolment& enrolment, int refusals,
                                 const std::stop_token& stop) {
  return Detached<Address>([=] { return FindDaemon(enrolment, refusals); }, stop);
}

Async<DaemonChannel> FindLeaderOffLoop(const Address& address, Duration wait,
                                       const std::stop_token& stop) {
  return Detached<DaemonChannel>([=] { return FindLeader(address, wait, stop); }, stop);
}

Async<std::string> RotateTokenOffLoop(const Enrolment& enrolment, const Address& own,
                                      const std::stop_token& stop) {
  return Detached<std::string>([=] { return RotateToken(enrolment, own); }, stop);
}

// Ends `link`, which can block. With `diagnose`, returns why nothing answers at `address`.
Async<std::string> CloseOffLoop(std::shared_ptr<AgentLink> link, const Address& address,
                                bool diagnose, const std::stop_token& stop) {
  return Detached<std::string>(
      [closing = std::move(link), address, diagnose]() mutable {
        closing.reset();
        return diagnose ? WhyUnreachable(address) : "";
      },
      stop);
}

}  // namespace

void Uplink::Configure(Enrolment enrolment) {
  if (ReloadableSettings(enrolment) != ReloadableSettings(enrolment_)) settings_changed_ = true;
  enrolment_ = std::move(enrolment);
  identity_.host = enrolment_.host;
  failures_ = 0;
  if (settings_changed_) search_.request_stop();
  timer_.Wake();
  backoff_timer_.Wake();
}

Async<> Uplink::Run(std::stop_token stop) {
  while (!stop.stop_requested()) {
    settings_changed_ = false;
    co_await Connect(stop);
    if (settings_changed_) continue;
    co_await backoff_timer_.Sleep(NextBackoff(), stop);
  }
}

Duration Uplink::NextBackoff() {
  // A search pauses between its own tries, and a leader may appear at any moment.
  if (found_no_leader_) return Backoff(1, kFirstReconnect, kFirstReconnect);
  const bool may_fail_over = address_.IsList() && token_refusals_ == 0;
  return Backoff(++failures_, kFirstReconnect,
                 may_fail_over ? kLongestFailoverPause : kLongestReconnect);
}

// Returns no channel at `stop`, or if the settings change.
Async<DaemonChannel> Uplink::OpenChannelToLeader(Duration wait, std::stop_token stop) {
  if (!address_.IsList()) co_return FindLeader(address_);
  if (settings_changed_) co_return DaemonChannel();
  search_ = std::stop_source();
  const std::stop_callback forward(stop, [this] { search_.request_stop(); });
  const std::stop_token search = search_.get_token();
  co_return co_await FindLeaderOffLoop(address_, wait, search);
}

Async<> Uplink::Connect(std::stop_token stop) {
  const int refusals = std::exchange(token_refusals_, 0);
  const Duration search_time =
      std::exchange(found_no_leader_, false) ? kSearchDuringOutage : kTakeoverWait;
  address_ = {};
  token_to_replace_ = token_replaced_ = 0;
  next_rotation_try_ = {};
  std::string server;
  std::string failure;
  bool welcomed = false;
  const auto events = std::make_shared<EventSwitch>();
  try {
    address_ = co_await FindDaemonOffLoop(enrolment_, refusals, stop);
    if (stop.stop_requested()) co_return;
    server = address_.ToString();
    DaemonChannel leader = co_await OpenChannelToLeader(search_time, stop);
    if (!leader.channel) co_return;
    server = leader.address.ToString();
    link_ = std::make_shared<AgentLink>(std::exchange(leader, {}), identity_, [events, this] {
      const std::lock_guard lock(events->mutex);
      if (events->on) context_.loop.Post([this] { OnLinkEvent(); });
    });
    while (!stop.stop_requested() && !settings_changed_ && !welcomed) {
      co_await timer_.Sleep(kForever, stop);
      welcomed = link_->IsWelcomed();
    }
    if (welcomed) {
      context_.log.Info("connected to the daemon at " + server);
      state_.server = server;
      co_await Serve(stop);
    }
  } catch (const std::exception& error) {
    if (dynamic_cast<const TokenRefused*>(&error) != nullptr) token_refusals_ = refusals + 1;
    found_no_leader_ = !server.empty() && dynamic_cast<const NoLeader*>(&error) != nullptr;
    failure = OneLine(error);
  }
  events->TurnOff();
  // gRPC's own message does not say why a connection has failed. A search finds that out itself.
  const bool diagnose = link_ && !welcomed && !failure.empty() && !address_.IsList();
  const std::string cause = co_await CloseOffLoop(std::move(link_), address_, diagnose, stop);
  if (stop.stop_requested()) co_return;
  if (failure.empty()) failure = "its settings have changed";
  RecordFailure(server, cause.empty() ? failure : cause);
}

Async<> Uplink::Serve(std::stop_token stop) {
  const AgentTerms& terms = link_->terms();
  state_.link_problem.clear();
  state_.clock_lead = context_.clock.Now() - terms.time;
  const Steady::time_point connected = Steady::now();
  Steady::time_point next_heartbeat = connected;
  context_.watcher.SetDaemonTakesHardware(terms.takes_hardware);
  std::optional<Batch> sent;  // The batch that awaits its acknowledgement.
  OutboxState outbox;
  while (!stop.stop_requested() && !settings_changed_) {
    const std::optional<Acknowledgement> answer = link_->TakeAcknowledgement();
    if (answer && sent && answer->batch == sent->number) {
      co_await Confirm(*sent, answer->receipt);
      sent.reset();
      failures_ = 0;
    }
    // A daemon that welcomes us but cannot store must not reset the backoff at once.
    if (Steady::now() - connected > terms.heartbeat_interval) failures_ = 0;

    PendingResults results;
    const std::string old_problem = outbox.problem;
    const bool had_results = outbox.waiting > 0;
    co_await context_.disk.Run([&] {
      outbox = context_.outbox.State();
      if (!sent) results = context_.outbox.Peek(terms.batch_results, terms.batch_bytes);
    });
    // The daemon judges an order once a heartbeat says that all of its results have been sent.
    const bool has_order = !report_.checks.empty() || report_.pairing.done;
    if (had_results && outbox.waiting == 0 && has_order) report_changed_ = true;
    if (context_.watcher.problems() != sent_watch_problems_) report_changed_ = true;
    if (report_changed_ || outbox.problem != old_problem || Steady::now() >= next_heartbeat) {
      SendHeartbeat(outbox);
      next_heartbeat = Steady::now() + terms.heartbeat_interval;
    }
    if (!sent) sent = SendBatch(std::move(results));
    co_await RotateTokenIfAsked(stop);
    const auto wait = std::chrono::ceil<Duration>(next_heartbeat - Steady::now());
    co_await timer_.Sleep(wait, stop);
  }
}

// The stream stays open meanwhile, and no other is opened, so none can begin with an old token.
Async<> Uplink::RotateTokenIfAsked(std::stop_token stop) {
  const std::int64_t id = token_to_replace_;
  if (id == 0 || id == token_replaced_ || !RotatesToken() || Steady::now() < next_rotation_try_) {
    co_return;
  }
  try {
    std::string token = co_await RotateTokenOffLoop(enrolment_, address_, stop);
    if (stop.stop_requested()) co_return;
    token_replaced_ = id;
    if (token != address_.token) context_.log.Info("the token has been rotated");
    address_.token = std::move(token);
  } catch (const TokenRefused&) {
    // The answer to the call that first used the saved token may have been lost.
    throw Error({"the token has ended while it was being rotated"});
  } catch (const Error& error) {
    next_rotation_try_ = Steady::now() + kRotationRetry;
    context_.log.Warn("cannot rotate the token yet: " + OneLine(error));
  }
}

// Events go first, so that a fault overtakes a backlog of results. Readings go last.
std::optional<Uplink::Batch> Uplink::SendBatch(PendingResults results) {
  Batch batch;
  const bool takes_hardware = link_->terms().takes_hardware;
  if (takes_hardware) batch.hardware.events = context_.watcher.PeekEvents();
  if (batch.hardware.empty()) {
    batch.results = std::move(results);
    if (takes_hardware && batch.results.last == 0)
      batch.hardware.readings = context_.watcher.PeekReadings();
  }
  if (batch.hardware.empty() && batch.results.last == 0) return std::nullopt;
  batch.number = ++batches_;
  link_->SendResults(batch.number, batch.results.measurements, context_.clock.Now(),
                     batch.hardware);
  return batch;
}

Async<> Uplink::Confirm(const Batch& batch, const Receipt& receipt) {
  context_.watcher.Confirm(batch.hardware);
  const PendingResults& sent = batch.results;
  if (sent.last == 0) co_return;
  for (const auto& [position, problem] : receipt.refusals) {
    const Measurement& refused = sent.measurements.at(position);
    context_.log.Warn(fmt::format("dropped result {} of {}, which the daemon refused: {}; {}",
                                  refused.id, Label(refused.key), problem.cause, problem.remedy));
  }
  if (sent.unreadable > 0) {
    context_.log.Warn(
        fmt::format("dropped {} from the outbox", Count(sent.unreadable, "damaged result")));
  }
  const std::int64_t dropped = sent.unreadable + std::ssize(receipt.refusals);
  report_changed_ = report_changed_ || dropped > 0;
  co_await context_.disk.Run([&] { context_.outbox.Confirm(sent.last, dropped); });
}

// Orders are applied here and not in Serve, so that a pause never waits for the disk.
void Uplink::OnLinkEvent() {
  if (const auto orders = link_ ? link_->TakeOrders() : std::nullopt) {
    state_.has_verdict = true;
    state_.problems = orders->problems;
    token_to_replace_ = orders->token_to_replace;
    context_.instructions.Apply(*orders);
    context_.on_suite(orders->suite);
  }
  timer_.Wake();
}

void Uplink::RecordFailure(const std::string& server, const std::string& why) {
  // A search that has failed names the addresses itself.
  const std::string problem =
      found_no_leader_ ? why : fmt::format("{}: {}", server.empty() ? "cannot join" : server, why);
  state_.server = server;
  context_.instructions.OnDaemonLost();
  // An outage is logged once, and not at every attempt.
  if (problem == std::exchange(state_.link_problem, problem)) return;
  context_.log.Warn(fmt::format("no link to the daemon ({}); results wait in the outbox", problem));
}

void Uplink::Publish(AgentReport report) {
  if (report == report_) return;
  report_ = std::move(report);
  report_changed_ = true;
  Wake();
}

void Uplink::PublishSuite(const SuiteState& suite) {
  if (suite == std::exchange(suite_, suite)) return;
  report_changed_ = true;
  Wake();
}

void Uplink::SendHeartbeat(const OutboxState& outbox) {
  AgentReport report = report_;
  report.time = context_.clock.Now();
  report.waiting_results = outbox.waiting;
  report.dropped_results = outbox.dropped;
  report.outbox_problem = outbox.problem;
  report.takes_checks = true;
  sent_watch_problems_ = context_.watcher.problems();
  report.watch_problems.insert(report.watch_problems.begin(), sent_watch_problems_.begin(),
                               sent_watch_problems_.end());
  report.reports_boots = true;
  report.suite = suite_;
  report.rotates_token = RotatesToken();
  report_changed_ = false;
  link_->SendHeartbeat(report);
}

}  // namespace benchwatch::agent
