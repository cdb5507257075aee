#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/views.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

struct QueuedNotice {
  std::int64_t row = 0;
  int attempts = 0;
  Notice notice;
};

// The earliest times at which a channel takes a new notice, and a retry. `retry` is never earlier
// than `first_try`.
struct EarliestTries {
  TimePoint first_try;
  TimePoint retry;

  bool operator==(const EarliestTries&) const = default;
};

struct DueNotices {
  std::vector<QueuedNotice> notices;
  std::optional<TimePoint> next;  // When the first of the remaining notices is due.
};

// The queue of notices, for each channel by name.
class NoticeTable : public TableBase {
 public:
  using TableBase::TableBase;

  // Without a `due` time, the notice is recorded but never sent.
  void Queue(const std::string& channel, IncidentId incident, IncidentEvent event, TimePoint now,
             std::optional<TimePoint> due);

  // Whether the channel has been, or will be, told that the incident is open, and not that it
  // ended.
  [[nodiscard]] bool IsTold(const std::string& channel, IncidentId incident) const;

  [[nodiscard]] bool WasEverTold(const std::string& channel, IncidentId incident) const;

  // The open incidents of which the channel was last told before `time`.
  [[nodiscard]] std::vector<IncidentId> ToldBefore(const std::string& channel,
                                                   TimePoint time) const;

  // A notice waits for the earlier ones of its own incident, and for no others. Notices that have
  // been tried are never given together with new ones.
  [[nodiscard]] DueNotices Due(const std::string& channel, TimePoint now, std::size_t most,
                               EarliestTries earliest = {}) const;

  // The last notice that was sent of each incident that has been open since `time`.
  [[nodiscard]] std::vector<Notice> Standing(const std::string& channel, TimePoint time) const;

  void MarkSent(std::int64_t row, const std::string& headline, TimePoint now);
  void MarkFailed(std::int64_t row, const std::string& error, TimePoint retry);

  // Makes every notice that has failed due now.
  void RetryNow(const std::string& channel, TimePoint now);

  // Records the error of the channel's latest delivery, which is empty for a success.
  void SetError(const std::string& channel, const std::string& error);
  [[nodiscard]] ChannelState StateOf(const std::string& channel) const;

  void MarkDigest(const std::string& channel, TimePoint now);
  [[nodiscard]] std::optional<TimePoint> LastDigest(const std::string& channel) const;

 private:
  [[nodiscard]] Notice Read(std::int64_t id) const;
};

}  // namespace benchwatch::daemon
