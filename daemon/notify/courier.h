#pragma once

#include <memory>
#include <mutex>

#include "core/base/clock.h"
#include "core/base/log.h"
#include "daemon/notify/notifier.h"
#include "daemon/store/readers.h"
#include "daemon/store/writer.h"
#include "daemon/watch/settings.h"

namespace benchwatch {

// What every courier works with. All of it must outlive them.
struct CourierContext {
  Writer& writer;
  Readers& readers;
  const Clock& clock;
  const Log& log;
  std::string public_url;  // Of the dashboard, without a final slash. May be empty.
};

// Delivers the queued notices of one channel, retrying each until it is accepted. A notice is
// marked as sent only afterwards, so a crash in between repeats it rather than loses it.
class Courier {
 public:
  Courier(Route route, std::unique_ptr<Notifier> notifier, CourierContext context)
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
  void Deliver(std::vector<QueuedNotice> due, const std::stop_token& stop);
  void Repeat(const std::stop_token& stop);
  void SendDigestIfDue(const std::stop_token& stop);
  [[nodiscard]] Notice Linked(Notice notice) const;
  // Logs and stores how a delivery went, and rests if the receiver has asked for that.
  void Record(const Notifier::Result& failure, const std::function<void(Store&)>& also);

  Route route_;
  std::unique_ptr<Notifier> notifier_;
  Notifier::Habits habits_ = notifier_->habits();
  CourierContext context_;
  Doorbell doorbell_;

  std::mutex mutex_;
  TimePoint quiet_until_;
  TimePoint next_repeat_;
  TimePoint next_digest_try_;
  bool failing_ = true;                  // As far as the store may say.
  std::vector<std::int64_t> delivered_;  // Not sent again if only marking them as sent fails.
};

}  // namespace benchwatch
