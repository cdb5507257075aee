#include "daemon/store/notice_table.h"

#include "core/base/random.h"
#include "daemon/store/incident_table.h"

namespace benchwatch {

void NoticeTable::Queue(const std::string& channel, IncidentId incident, IncidentEvent event,
                        TimePoint now, TimePoint due) {
  database_.Execute(
      "INSERT INTO notices (token, channel, incident, event, queued, due) "
      "VALUES (?, ?, ?, ?, ?, ?)",
      RandomId(), channel, incident, static_cast<int>(event), now, due);
}

std::optional<QueuedNotice> NoticeTable::Next(const std::string& channel) const {
  // With min(), SQLite takes the other columns from the row that has the minimum.
  Query row = database_.Select(
      "SELECT min(id) AS first, due, attempts, token, event, incident, queued FROM notices "
      "WHERE channel = ? AND sent IS NULL GROUP BY incident ORDER BY due, first LIMIT 1",
      channel);
  if (!row.Next()) return std::nullopt;
  QueuedNotice queued{.row = row.Integer(0),
                      .due = row.Time(1),
                      .attempts = static_cast<int>(row.Integer(2)),
                      .notice = {row.Text(3), static_cast<IncidentEvent>(row.Integer(4)),
                                 IncidentTable(database_).Get(row.Integer(5))}};
  // However late an alert goes out, it tells of an open incident; the resolution follows it.
  if (Incident& incident = queued.notice.incident;
      queued.notice.event != IncidentEvent::kResolved && incident.resolved) {
    incident.resolved.reset();
    for (Finding& finding : incident.findings) {
      finding.closed.reset();
      if (finding.gap) finding.gap->level = finding.gap->worst;
    }
  } else if (queued.notice.event == IncidentEvent::kResolved) {
    incident.resolved = row.Time(6);
  }
  return queued;
}

void NoticeTable::MarkSent(std::int64_t row, TimePoint now) {
  database_.Execute("UPDATE notices SET sent = ?, attempts = attempts + 1, error = '' WHERE id = ?",
                    now, row);
}

void NoticeTable::MarkFailed(std::int64_t row, const std::string& error, TimePoint retry) {
  database_.Execute("UPDATE notices SET due = ?, attempts = attempts + 1, error = ? WHERE id = ?",
                    retry, error, row);
}

void NoticeTable::RetryNow(TimePoint now) {
  database_.Execute("UPDATE notices SET due = min(due, ?) WHERE sent IS NULL AND attempts > 0",
                    now);
}

ChannelState NoticeTable::StateOf(const std::string& channel) const {
  Query row = database_.Select(
      "SELECT count(*), max(error) FROM notices WHERE channel = ? AND sent IS NULL", channel);
  row.Next();
  return {channel, row.Integer(0), row.Text(1)};
}

}  // namespace benchwatch
