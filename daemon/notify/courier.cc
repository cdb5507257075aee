#include "daemon/notify/courier.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/backoff.h"
#include "core/base/random.h"
#include "core/base/time_text.h"
#include "core/model/incident_wording.h"
#include "daemon/watch/routing.h"

namespace benchwatch {
namespace {

using namespace std::chrono_literals;

constexpr Duration kFirstRetry = 1s;
constexpr Duration kLongestRetry = 5min;
constexpr Duration kRetryAfterRefusal = 30min;
constexpr Duration kRepeatResolvedFor = 5min;
// The queue is looked at this often even if nothing rings, in case the clock has jumped.
constexpr Duration kLongestSleep = 20s;
// No receiver may ask for a longer rest, so a longer one means that the clock was set back.
constexpr Duration kLongestRest = 1h;

}  // namespace

void Courier::Run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    try {
      doorbell_.Wait(std::min(Step(stop), kLongestSleep), stop);
    } catch (const std::exception& error) {
      context_.log.Warn(
          fmt::format("cannot use the queue of \"{}\": {}", channel(), OneLine(error)));
      SleepFor(10s, stop);
    }
  }
}

Duration Courier::Step(const std::stop_token& stop) {
  const std::lock_guard lock(mutex_);
  const TimePoint now = context_.clock.Now();
  if (now < quiet_until_ && quiet_until_ - now <= kLongestRest) return quiet_until_ - now;

  DueNotices due;
  context_.readers.Read(
      [&](Store& store) { due = store.notices().Due(channel(), now, habits_.most_at_once); });
  if (!due.notices.empty()) {
    Deliver(std::move(due.notices), stop);
    return 0s;
  }
  if (habits_.repeat_every && (now >= next_repeat_ || next_repeat_ - now > kLongestRest)) {
    next_repeat_ = now + *habits_.repeat_every;
    Repeat(stop);
  }
  if (habits_.digest_at && now >= next_digest_try_) SendDigestIfDue(stop);
  return due.next ? *due.next - now : kLongestSleep;
}

void Courier::Deliver(std::vector<QueuedNotice> due, const std::stop_token& stop) {
  std::vector<Notice> notices;
  for (const QueuedNotice& queued : due) {
    if (std::ranges::count(delivered_, queued.row) == 0) notices.push_back(Linked(queued.notice));
  }
  const Notifier::Result failure = notices.empty() ? std::nullopt : notifier_->Send(notices, stop);
  if (failure && stop.stop_requested()) return;
  if (!failure) {
    for (const QueuedNotice& queued : due) delivered_.push_back(queued.row);
  }
  const TimePoint now = context_.clock.Now();
  Record(failure, [&](Store& store) {
    const Duration backoff = Backoff(due.front().attempts + 1, kFirstRetry, kLongestRetry);
    for (const QueuedNotice& queued : due) {
      if (failure) {
        const Duration wait = failure->lasting ? kRetryAfterRefusal : backoff;
        store.notices().MarkFailed(queued.row, failure->reason,
                                   now + std::max(wait, failure->retry_after));
      } else {
        store.notices().MarkSent(queued.row, TextOf(queued.notice).headline, now);
      }
    }
  });
  if (!failure) delivered_.clear();
}

void Courier::Repeat(const std::stop_token& stop) {
  std::vector<Notice> notices;
  context_.readers.Read([&](Store& store) {
    notices = store.notices().Standing(channel(), context_.clock.Now() - kRepeatResolvedFor);
  });
  for (Notice& notice : notices) notice = Linked(std::move(notice));
  for (std::span<const Notice> rest = notices; !rest.empty();) {
    const std::size_t count = std::min(rest.size(), habits_.most_at_once);
    const Notifier::Result failure = notifier_->Send(rest.first(count), stop);
    if (stop.stop_requested()) return;
    Record(failure, nullptr);
    rest = rest.subspan(failure ? rest.size() : count);
  }
}

void Courier::SendDigestIfDue(const std::stop_token& stop) {
  const TimePoint now = context_.clock.Now();
  const TimePoint due =
      std::chrono::floor<std::chrono::days>(now - *habits_.digest_at) + *habits_.digest_at;
  std::optional<TimePoint> last;
  Digest digest{now};
  context_.readers.Read([&](Store& store) {
    last = store.notices().LastDigest(channel());
    if (!last || *last >= due) return;
    digest.hosts = store.hosts().Count();
    for (const IncidentId id : store.incidents().OpenSince(now - 24h)) {
      Incident incident = store.incidents().Get(id);
      if (!Concerns(route_, store, incident)) continue;
      (incident.resolved ? digest.resolved : digest.open).push_back(std::move(incident));
    }
  });
  if (last >= due) return;
  // A new channel waits for its first digest until that time of day next comes.
  const Notifier::Result failure = last ? notifier_->SendDigest(digest, stop) : std::nullopt;
  if (failure) next_digest_try_ = now + kLongestRetry;
  Record(failure, [&](Store& store) {
    if (!failure) store.notices().MarkDigest(channel(), now);
  });
}

ChannelState Courier::Test(const std::stop_token& stop) {
  const std::lock_guard lock(mutex_);
  const Notice notice{.id = RandomId(), .event = IncidentEvent::kTest, .link = context_.public_url};
  const Notifier::Result failure = notifier_->Send({&notice, 1}, stop);
  if (failure) return {.name = channel(), .error = failure->reason};
  Record(failure,
         [this](Store& store) { store.notices().RetryNow(channel(), context_.clock.Now()); });
  Wake();
  return {channel()};
}

Notice Courier::Linked(Notice notice) const {
  if (!context_.public_url.empty()) {
    notice.link = fmt::format("{}/incident/{}", context_.public_url, notice.incident.id);
  }
  return notice;
}

void Courier::Record(const Notifier::Result& failure, const std::function<void(Store&)>& also) {
  quiet_until_ =
      context_.clock.Now() + std::max(habits_.pause, failure ? failure->retry_after : 0s);
  if (failure) {
    context_.log.Warn(fmt::format("cannot notify \"{}\": {}; it will be tried again", channel(),
                                  failure->reason));
  }
  if (!also && !failure && !failing_) return;
  context_.writer.Commit([&](Store& store) {
    store.notices().SetError(channel(), failure ? failure->reason : "");
    if (also) also(store);
  });
  failing_ = failure.has_value();
}

}  // namespace benchwatch
