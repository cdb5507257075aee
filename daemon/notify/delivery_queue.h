#pragma once

#include <memory>
#include <mutex>

#include "core/base/clock.h"
#include "core/base/log.h"
#include "daemon/notify/channel_backoff.h"
#include "daemon/notify/notifier.h"
#include "daemon/store/read_pool.h"
#include "daemon/store/writer.h"
#include "daemon/watch/settings.h"

namespace benchwatch::daemon {

// What every courier works with. All of it must outlive them.
struct DeliveryContext {
  Writer& writer;
  ReadPool& readers;
  const Clock& clock;
  const Log& log;
  std::string public_url;  // Of the dashboard, without a final slash. May be empty.
};

// Delivers the queued notices of one channel, retrying each until it is accepted. A notice is
// marked as sent only afterwards, so a crash in between repeats it rather than loses it. While the
// receiver fails, the channel backs off as a whole, also across restarts.
class DeliveryQueue {
 public:
  DeliveryQueue(Route route, std::unique_ptr<Notifier> notifier, DeliveryContext context)
      : route_(std::move(route)), notifier_(std::move(notifier)), context_(std::move(context)) {}

  [[nodiscard]] const std::string& channel() const { return route_.channel; }

  // Delivers until `stop`. Give each courier its own thread, so that no channel delays another.
  void Run(const std::stop_token& stop);

  // Does one thing that is due, if any is, and returns how long to wait before the next step.
  Duration Step(const std::stop_token& stop);

  // These two are thread-safe.

  // Tells Run that notices were queued.
  void Wake() { doorbell_.Ring(); }
  // Sends a test message now. If that works, whatever is waiting is tried again at once.
  ChannelState Test(const std::stop_token& stop);

 private:
  void LoadBackoff();
  void Deliver(std::vector<QueuedNotice> due, const std::stop_token& stop);
  void RecordFailure(const std::vector<QueuedNotice>& due, const DeliveryFailure& failure);
  void Repeat(const std::stop_token& stop);
  void SendDigestIfDue(const std::stop_token& stop);
  [[nodiscard]] Notice Linked(Notice notice) const;
  // Logs and stores how a delivery went, with the backoff. A failure must have been counted there.
  void Record(const Notifier::Result& failure, const std::function<void(Store&)>& also);

  Route route_;
  std::unique_ptr<Notifier> notifier_;
  Notifier::ChannelLimits habits_ = notifier_->habits();
  DeliveryContext context_;
  Doorbell doorbell_;

  std::mutex mutex_;
  ChannelBackoff backoff_{channel(), notifier_->destination()};
  std::optional<ChannelBackoff> saved_backoff_;  // Nothing until it has been loaded.
  // Halved when the receiver turns down a message of several notices, to find the one at fault.
  std::size_t most_at_once_ = habits_.most_at_once;
  TimePoint next_repeat_;
  TimePoint next_digest_try_;
  bool failing_ = true;                  // As far as the store may say.
  std::vector<std::int64_t> delivered_;  // Not sent again if only marking them as sent fails.
};

}  // namespace benchwatch::daemon
