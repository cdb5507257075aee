#include "agent/uplink.h"

#include <fmt/core.h>

#include <utility>

#include "core/base/backoff.h"
#include "core/base/text.h"
#include "core/model/wording.h"
#include "core/rpc/channel.h"

namespace benchwatch::agent {
namespace {

using Steady = std::chrono::steady_clock;

}  // namespace

void Uplink::Run(const std::stop_token& stop) {
  std::string last_complaint;
  while (!stop.stop_requested()) {
    std::string server;
    try {
      const Address address = enrolment_.Current();
      server = address.ToString();
      AgentLink link(address, identity_, stop, [this] { Wake(); });
      log_.Info("connected to the daemon at " + server);
      inbox_.Connected(server, clock_.Now() - link.terms().time);
      last_complaint.clear();
      Serve(link, stop);
    } catch (const std::exception& error) {
      if (stop.stop_requested()) return;
      if (dynamic_cast<const TokenRefused*>(&error) != nullptr) enrolment_.Refused();
      const std::string why =
          fmt::format("{}: {}", server.empty() ? "cannot join" : server, OneLine(error));
      inbox_.Disconnected(server, why);
      // An outage is logged once, not at every try.
      if (why != std::exchange(last_complaint, why)) {
        log_.Warn(fmt::format("no link to the daemon ({}); results wait in the outbox", why));
      }
      SleepFor(Backoff(++failures_, kFirstReconnect, kLongestReconnect), stop);
    }
  }
}

void Uplink::Serve(AgentLink& link, const std::stop_token& stop) {
  const AgentTerms& terms = link.terms();
  const Steady::time_point connected = Steady::now();
  Steady::time_point next_heartbeat = connected;
  PendingResults sent;
  while (!stop.stop_requested()) {
    if (const auto answer = link.TakeAcknowledgement(); answer && answer->batch == sent.last) {
      Settle(std::exchange(sent, {}), answer->receipt);
      failures_ = 0;
    }
    if (const auto orders = link.TakeOrders()) inbox_.Put(*orders);
    // A daemon that welcomes us but cannot store must not reset the backoff.
    if (Steady::now() - connected > terms.heartbeat_interval) failures_ = 0;

    if (TakeNews() || Steady::now() >= next_heartbeat) {
      link.SendHeartbeat(Report());
      next_heartbeat = Steady::now() + terms.heartbeat_interval;
    }
    if (sent.last == 0) {
      sent = outbox_.Peek(terms.batch_results, terms.batch_bytes);
      if (sent.last != 0) link.SendResults(sent.last, sent.measurements, clock_.Now());
    }
    doorbell_.Wait(std::chrono::ceil<Duration>(next_heartbeat - Steady::now()), stop);
  }
}

void Uplink::Settle(const PendingResults& sent, const Receipt& receipt) {
  for (const auto& [position, problem] : receipt.refusals) {
    const Measurement& refused = sent.measurements.at(position);
    log_.Warn(fmt::format("dropped result {} of {}, which the daemon refused: {}; {}", refused.id,
                          Label(refused.key), problem.cause, problem.remedy));
  }
  if (sent.unreadable > 0) {
    log_.Warn(fmt::format("dropped {} from the outbox", Count(sent.unreadable, "damaged result")));
  }
  const std::int64_t dropped = sent.unreadable + std::ssize(receipt.refusals);
  outbox_.Confirm(sent.last, dropped);
  const std::lock_guard lock(mutex_);
  has_news_ = has_news_ || dropped > 0;
}

void Uplink::Publish(AgentReport report) {
  const std::lock_guard lock(mutex_);
  if (report == report_) return;
  report_ = std::move(report);
  has_news_ = true;
  Wake();
}

bool Uplink::TakeNews() {
  const std::string problem = outbox_.State().problem;
  const std::lock_guard lock(mutex_);
  if (problem != std::exchange(outbox_problem_, problem)) has_news_ = true;
  return std::exchange(has_news_, false);
}

AgentReport Uplink::Report() {
  const OutboxState outbox = outbox_.State();
  const std::lock_guard lock(mutex_);
  AgentReport report = report_;
  report.time = clock_.Now();
  report.waiting_results = outbox.waiting;
  report.dropped_results = outbox.dropped;
  report.outbox_problem = outbox.problem;
  return report;
}

}  // namespace benchwatch::agent
