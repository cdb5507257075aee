#include "daemon/notify/delivery_queue.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/digest.h"
#include "core/base/random.h"
#include "core/base/time_text.h"
#include "core/base/try_or_log.h"
#include "core/model/wording/notice_wording.h"
#include "daemon/incidents/routing.h"
#include "daemon/questions/reports.h"
#include "daemon/store/fleet/maintenance_table.h"

namespace benchwatch::daemon {
namespace {

using namespace std::chrono_literals;
using Try = ChannelBackoff::Try;

constexpr Duration kDigestRetry = 5min;
constexpr Duration kRetryAfterRefusal = 30min;
constexpr Duration kRepeatResolvedFor = 5min;
// The queue is checked this often even without new notices, in case the clock has jumped.
constexpr Duration kLongestSleep = 20s;

bool IsHiddenByMaintenance(Store& store, const Incident& incident, TimePoint now) {
  return !incident.announced &&
         store.Open<MaintenanceTable>().WasInMaintenance(incident.first_host, incident.opened,
                                                         incident.resolved.value_or(now));
}

// Leaves out the hosts whose trouble came and went during maintenance, before anybody was told.
// Findings about series stay, since the likely cause rests on those that have recovered.
void LeaveOutWhatPassedInMaintenance(Store& store, Notice& notice) {
  Incident& incident = notice.incident;
  if (!incident.announced || IsAboutSeries(incident.kind)) return;
  const auto has_passed = [&](const Finding& finding) {
    const bool is_over = finding.closed
                             ? *finding.closed <= *incident.announced
                             : finding.calm_since && notice.event == IncidentEvent::kOpened;
    return is_over && store.Open<MaintenanceTable>().WasInMaintenance(
                          finding.series.key.host, finding.since(), *incident.announced);
  };
  if (!std::ranges::all_of(incident.findings, has_passed))
    std::erase_if(incident.findings, has_passed);
}

}  // namespace

void DeliveryQueue::Run(const std::stop_token& stop) {
  const std::string failure = fmt::format("cannot use the queue of \"{}\"", channel());
  while (!stop.stop_requested()) {
    Duration wait{};
    if (!TryOrLog(context_.log, failure, [&] { wait = Step(stop); })) SleepFor(10s, stop);
    std::unique_lock lock(wake_mutex_);
    wake_.wait_for(lock, stop, std::min(wait, kLongestSleep), [this] { return has_new_notices_; });
    has_new_notices_ = false;
  }
}

void DeliveryQueue::Wake() {
  const std::lock_guard lock(wake_mutex_);
  has_new_notices_ = true;
  wake_.notify_one();
}

Duration DeliveryQueue::Step(const std::stop_token& stop) {
  const std::lock_guard lock(mutex_);
  if (!saved_backoff_) LoadBackoff();
  const TimePoint now = context_.clock.Now();
  const EarliestTries earliest = backoff_.Earliest(now);
  if (now < earliest.first_try) return earliest.first_try - now;

  DueNotices due;
  const std::size_t most = storm_.IsOn(now) ? limits_.storm_batch : max_batch_;
  context_.readers.Read([&](Store& store) {
    due = store.notices().Due(channel(), now, most, earliest);
    for (QueuedNotice& queued : due.notices) LeaveOutWhatPassedInMaintenance(store, queued.notice);
  });
  if (!due.notices.empty()) {
    Deliver(std::move(due.notices), stop);
    return 0s;
  }
  if (now >= earliest.retry) {
    // The next repeat seems further off than its period if the clock was set back.
    if (limits_.repeat_every &&
        (now >= next_repeat_ || next_repeat_ - now > *limits_.repeat_every)) {
      next_repeat_ = now + *limits_.repeat_every;
      Repeat(stop);
    }
    if (limits_.digest_at && now >= next_digest_try_) SendDigestIfDue(stop);
    if (route_.report_at) SendReportIfDue(stop);
  }
  return due.next ? *due.next - now : kLongestSleep;
}

void DeliveryQueue::LoadBackoff() {
  bool same_destination = true;
  context_.readers.Read([&](Store& store) { same_destination = backoff_.Load(store); });
  if (!same_destination) {
    context_.writer.Commit([this](Store& store) {
      store.notices().RetryNow(channel(), context_.clock.Now());
      backoff_.Save(store);
    });
  }
  saved_backoff_ = backoff_;
}

void DeliveryQueue::Deliver(std::vector<QueuedNotice> due, const std::stop_token& stop) {
  std::vector<Notice> notices;
  for (const QueuedNotice& queued : due) {
    if (std::ranges::count(delivered_, queued.row) == 0) notices.push_back(WithLink(queued.notice));
  }
  const Notifier::Result failure = notices.empty() ? std::nullopt : notifier_->Send(notices, stop);
  if (failure) {
    if (!stop.stop_requested()) RecordFailure(due, *failure);
    return;
  }
  for (const QueuedNotice& queued : due) delivered_.push_back(queued.row);
  max_batch_ = std::min(2 * max_batch_, limits_.max_batch);
  if (limits_.storm_batch > 0) storm_.Note(notices, context_.clock.Now());
  has_backlog_ = due.size() == limits_.storm_batch;
  Record(std::nullopt, [&](Store& store) {
    for (const QueuedNotice& queued : due) {
      store.notices().MarkSent(queued.row, TextOf(queued.notice).headline, context_.clock.Now());
    }
  });
  delivered_.clear();
}

void DeliveryQueue::RecordFailure(const std::vector<QueuedNotice>& due,
                                  const DeliveryFailure& failure) {
  const TimePoint now = context_.clock.Now();
  if (failure.notice_rejected && due.size() > 1) {
    max_batch_ = std::min(due.size() / 2, limits_.max_batch);
    storm_ = {};
    backoff_.PauseUntil(now + failure.retry_after);
    return Record(failure);
  }
  const int attempts = due.front().attempts;
  backoff_.Fail(attempts == 0 ? Try::kFirst : Try::kRetry, failure, now);
  const Duration wait = failure.permanent ? kRetryAfterRefusal : RetryDelay(attempts + 1);
  Record(failure, [&](Store& store) {
    for (const QueuedNotice& queued : due) {
      store.notices().MarkFailed(queued.row, failure.reason,
                                 now + std::max(wait, failure.retry_after));
    }
  });
}

void DeliveryQueue::Repeat(const std::stop_token& stop) {
  std::vector<Notice> notices;
  context_.readers.Read([&](Store& store) {
    notices = store.notices().Standing(channel(), context_.clock.Now() - kRepeatResolvedFor);
  });
  for (Notice& notice : notices) notice = WithLink(std::move(notice));
  for (std::span<const Notice> rest = notices; !rest.empty();) {
    const std::size_t count = std::min(rest.size(), limits_.max_batch);
    const Notifier::Result failure = notifier_->Send(rest.first(count), stop);
    if (stop.stop_requested()) return;
    if (failure) backoff_.Fail(Try::kRetry, *failure, context_.clock.Now());
    Record(failure);
    rest = rest.subspan(failure && !failure->notice_rejected ? rest.size() : count);
  }
}

void DeliveryQueue::SendDigestIfDue(const std::stop_token& stop) {
  const TimePoint now = context_.clock.Now();
  const TimePoint due =
      std::chrono::floor<std::chrono::days>(now - *limits_.digest_at) + *limits_.digest_at;
  std::optional<TimePoint> last;
  Digest digest{now};
  context_.readers.Read([&](Store& store) {
    last = store.notices().LastDigest(channel());
    if (!last || *last >= due) return;
    digest.hosts = store.hosts().Count();
    for (const IncidentId id : store.incidents().OpenSince(now - 24h)) {
      Incident incident = store.incidents().Get(id);
      if (!Concerns(route_, store, incident) || IsHiddenByMaintenance(store, incident, now))
        continue;
      (incident.resolved ? digest.resolved : digest.open).push_back(std::move(incident));
    }
  });
  if (last >= due) return;
  // A new channel waits for its first digest until that time of day next comes.
  const auto mark = [&](Store& store) { store.notices().MarkDigest(channel(), now); };
  if (!last) return context_.writer.Commit(mark);
  const Notifier::Result failure = notifier_->SendDigest(digest, stop);
  if (!failure) return Record(failure, mark);
  if (stop.stop_requested()) return;
  next_digest_try_ = now + kDigestRetry;
  backoff_.Fail(Try::kRetry, *failure, now);
  Record(failure);
}

void DeliveryQueue::SendReportIfDue(const std::stop_token& stop) {
  const TimePoint now = context_.clock.Now();
  auto step = ReportSchedule::Step::kWait;
  context_.readers.Read([&](Store& store) { step = reports_.NextStep(store, now); });
  const auto mark = [&](Store& store) { reports_.Mark(store, now); };
  if (step == ReportSchedule::Step::kMark) context_.writer.Commit(mark);
  if (step != ReportSchedule::Step::kSend) return;

  reports_.NoteTry(now);
  const TimePoint until = reports_.LastDue(now);
  const TimePoint since = until - std::chrono::weeks(1);
  const Selector selector = route_.pattern.selector();
  Document document;
  context_.readers.Read([&](Store& store) {
    document = FleetReport({store, context_.settings, now, context_.store_problem()}, selector,
                           {since, until});
  });
  constexpr std::size_t kIdLength = 32;
  const WeeklyReport report{Sha256(channel() + FormatTime(until)).substr(0, kIdLength), since,
                            until, document,
                            LinkToReport(context_.public_url, selector, {since, until})};
  const Notifier::Result failure = notifier_->SendReport(report, stop);
  if (failure && stop.stop_requested()) return;
  if (failure) {
    backoff_.Fail(Try::kRetry, *failure, now);
    return Record(failure);
  }
  reports_.NoteSent(now);
  Record(failure, mark);
}

ChannelState DeliveryQueue::Test(const std::stop_token& stop) {
  const std::lock_guard lock(mutex_);
  if (!saved_backoff_) LoadBackoff();
  const Notice notice{.id = RandomId(), .event = IncidentEvent::kTest, .link = context_.public_url};
  const Notifier::Result failure = notifier_->Send({&notice, 1}, stop);
  if (failure) return {.name = channel(), .error = failure->reason};
  Record(failure,
         [this](Store& store) { store.notices().RetryNow(channel(), context_.clock.Now()); });
  Wake();
  return {channel()};
}

Notice DeliveryQueue::WithLink(Notice notice) const {
  if (!context_.public_url.empty()) {
    notice.link = fmt::format("{}/incident/{}", context_.public_url, notice.incident.id);
  }
  return notice;
}

void DeliveryQueue::Record(const Notifier::Result& failure,
                           const std::function<void(Store&)>& also) {
  if (!failure) backoff_.Succeed();
  if (limits_.pause > 0s) backoff_.PauseUntil(context_.clock.Now() + limits_.pause);
  if (!failure && !has_backlog_ && storm_.IsOn(context_.clock.Now()))
    backoff_.PauseUntil(context_.clock.Now() + NoticeStorm::kPause);
  if (failure) {
    context_.log.Warn(fmt::format("cannot notify \"{}\": {}; it will be tried again", channel(),
                                  failure->reason));
  }
  if (!also && !failure && !failing_ && backoff_ == saved_backoff_) return;
  context_.writer.Commit([&](Store& store) {
    store.notices().SetError(channel(), failure ? failure->reason : "");
    if (backoff_ != saved_backoff_) backoff_.Save(store);
    if (also) also(store);
  });
  saved_backoff_ = backoff_;
  failing_ = failure.has_value();
}

}  // namespace benchwatch::daemon
