#pragma once

#include <mutex>
#include <stop_token>
#include <vector>

#include "agent/enrolment.h"
#include "agent/inbox.h"
#include "agent/outbox.h"
#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/rpc/agent_link.h"

namespace benchwatch::agent {

// Keeps a stream to the daemon open, empties the outbox into it, sends heartbeats, and puts the
// daemon's orders in the inbox.
class Uplink {
 public:
  Uplink(Enrolment& enrolment, AgentIdentity identity, Outbox& outbox, Inbox& inbox,
         const Clock& clock, const Log& log)
      : enrolment_(enrolment),
        identity_(std::move(identity)),
        outbox_(outbox),
        inbox_(inbox),
        clock_(clock),
        log_(log) {}

  // Returns only at `stop`. After any failure it connects again, with backoff.
  void Run(const std::stop_token& stop);

  // These two are thread-safe.

  // Call after adding to the outbox, or failing to.
  void Wake() { doorbell_.Ring(); }
  // Sets what heartbeats say, apart from the time and the counts, and sends one at once if that is
  // news.
  void Publish(AgentReport report);

 private:
  void Serve(AgentLink& link, const std::stop_token& stop);
  void Settle(const PendingResults& sent, const Receipt& receipt);
  bool TakeNews();
  AgentReport Report();

  Enrolment& enrolment_;
  AgentIdentity identity_;
  Outbox& outbox_;
  Inbox& inbox_;
  const Clock& clock_;
  const Log& log_;
  Doorbell doorbell_;
  int failures_ = 0;
  std::string outbox_problem_;

  std::mutex mutex_;
  AgentReport report_;
  bool has_news_ = false;
};

}  // namespace benchwatch::agent
