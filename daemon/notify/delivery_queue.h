#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>

#include "core/base/clock.h"
#include "core/base/log.h"
#include "daemon/incidents/settings.h"
#include "daemon/notify/channel_backoff.h"
#include "daemon/notify/notice_storm.h"
#include "daemon/notify/notifier.h"
#include "daemon/notify/report_schedule.h"
#include "daemon/store/read_pool.h"
#include "daemon/store/writer.h"

namespace benchwatch::daemon {

// What every DeliveryQueue uses. All of it must outlive the queues.
struct DeliveryContext {
  Writer& writer;
  ReadPool& readers;
  const Clock& clock;
  const Log& log;
  std::string public_url;  // Of the dashboard, without a final slash. May be empty.
  // The weekly report needs these two.
  ProcessorSettings settings;
  std::function<std::string()> store_problem = [] { return std::string(); };
};

// Delivers the queued notices of one channel, retrying each until it is accepted. A notice is
// marked as sent only afterwards, so a crash in between repeats it rather than loses it. While the
// receiver fails, the channel backs off as a whole, also across restarts.
class DeliveryQueue {
 public:
  DeliveryQueue(Route route, std::shared_ptr<Notifier> notifier, DeliveryContext context)
      : route_(std::move(route)), notifier_(std::move(notifier)), context_(std::move(context)) {}

  [[nodiscard]] const std::string& channel() const { return route_.channel; }

  // Delivers until `stop`. An exception is logged, and the step is tried again later.
  void Run(const std::stop_token& stop);

  // Does one thing that is due, if any is, and returns how long to wait before the next step.
  Duration Step(const std::stop_token& stop);

  // Tells Run that notices were queued. Thread-safe.
  void Wake();
  // Sends a test message now. If that works, waiting notices are tried at once. Thread-safe.
  ChannelState Test(const std::stop_token& stop);

 private:
  void LoadBackoff();
  void Deliver(std::vector<QueuedNotice> due, const std::stop_token& stop);
  void RecordFailure(const std::vector<QueuedNotice>& due, const DeliveryFailure& failure);
  void Repeat(const std::stop_token& stop);
  void SendDigestIfDue(const std::stop_token& stop);
  void SendReportIfDue(const std::stop_token& stop);
  [[nodiscard]] Notice WithLink(Notice notice) const;
  // Logs and stores the outcome and the backoff. The caller adds a failure to the backoff first.
  void Record(const Notifier::Result& failure, const std::function<void(Store&)>& also = {});

  Route route_;
  std::shared_ptr<Notifier> notifier_;
  Notifier::ChannelLimits limits_ = notifier_->limits();
  DeliveryContext context_;

  std::mutex wake_mutex_;
  std::condition_variable_any wake_;
  bool has_new_notices_ = false;

  std::mutex mutex_;  // Guards the members below, and is held during a delivery.
  ChannelBackoff backoff_{channel(), notifier_->destination()};
  std::optional<ChannelBackoff> saved_backoff_;  // Nothing until it has been loaded.
  // Halved when the receiver rejects a message of several notices, to find the one at fault.
  NoticeStorm storm_;
  bool has_backlog_ = false;  // The last message had as many notices as one may have in a storm.
  std::size_t max_batch_ = limits_.max_batch;
  TimePoint next_repeat_;
  TimePoint next_digest_try_;
  ReportSchedule reports_{channel(), route_.report_at.value_or(Duration())};
  bool failing_ = true;                  // Whether the store may hold an error for this channel.
  std::vector<std::int64_t> delivered_;  // Not sent again if only marking them as sent fails.
};

}  // namespace benchwatch::daemon
