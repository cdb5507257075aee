#pragma once

#include <optional>
#include <string>

#include "core/base/sqlite.h"
#include "core/model/views.h"

namespace benchwatch {

struct QueuedNotice {
  std::int64_t row = 0;
  TimePoint due;
  int attempts = 0;
  Notice notice;
};

// The queue of notices, for each channel by name.
class NoticeTable {
 public:
  explicit NoticeTable(Database& database) : database_(database) {}

  void Queue(const std::string& channel, IncidentId incident, IncidentEvent event, TimePoint now,
             TimePoint due);

  // The unsent notice that is due first, whether or not that time has come. A notice waits for the
  // earlier ones of its own incident, and for no others.
  [[nodiscard]] std::optional<QueuedNotice> Next(const std::string& channel) const;

  void MarkSent(std::int64_t row, TimePoint now);
  void MarkFailed(std::int64_t row, const std::string& error, TimePoint retry);

  // Cuts short the wait of every notice that has been tried.
  void RetryNow(TimePoint now);

  [[nodiscard]] ChannelState StateOf(const std::string& channel) const;

 private:
  Database& database_;
};

}  // namespace benchwatch
