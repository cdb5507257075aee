#include "daemon/store/notice_table.h"

#include "core/base/random.h"
#include "daemon/store/incident_table.h"

namespace benchwatch::daemon {

void NoticeTable::Queue(const std::string& channel, IncidentId incident, IncidentEvent event,
                        TimePoint now, std::optional<TimePoint> due) {
  database_.Execute(
      "INSERT INTO notices (token, channel, incident, event, queued, due, sent) "
      "VALUES (?, ?, ?, ?, ?, ?, ?)",
      RandomId(), channel, incident, static_cast<int>(event), now, due.value_or(now),
      due ? std::nullopt : std::optional(now));
}

bool NoticeTable::IsTold(const std::string& channel, IncidentId incident) const {
  const auto event = database_.Integer(
      "SELECT event FROM notices WHERE incident = ? AND channel = ? ORDER BY id DESC LIMIT 1",
      incident, channel);
  return event && event != static_cast<int>(IncidentEvent::kResolved);
}

std::vector<IncidentId> NoticeTable::ToldBefore(const std::string& channel, TimePoint time) const {
  return database_.Integers(
      "SELECT id FROM incidents WHERE resolved IS NULL AND (SELECT sent FROM notices WHERE "
      "incident = "
      "incidents.id AND channel = ? ORDER BY id DESC LIMIT 1) <= ?",
      channel, time);
}

DueNotices NoticeTable::Due(const std::string& channel, TimePoint now, std::size_t most,
                            EarliestTries earliest) const {
  DueNotices due;
  // With min(), SQLite takes the other columns from the row that has the minimum.
  for (Query row = database_.Select(
           "SELECT min(id) AS first, max(due, iif(attempts = 0, ?, ?)) AS allowed, attempts "
           "FROM notices INDEXED BY waiting_notices WHERE channel = ? AND sent IS NULL "
           "GROUP BY incident ORDER BY attempts > 0 OR allowed > ?4, allowed, due, first",
           earliest.first_try, earliest.retry, channel, now);
       !due.next && row.Next();) {
    const bool would_mix =
        !due.notices.empty() && (due.notices.front().attempts == 0) != (row.Integer(2) == 0);
    if (row.Time(1) > now || due.notices.size() == most || would_mix) {
      due.next = row.Time(1);
    } else {
      due.notices.push_back(
          {row.Integer(0), static_cast<int>(row.Integer(2)), Read(row.Integer(0))});
    }
  }
  return due;
}

std::vector<Notice> NoticeTable::Standing(const std::string& channel, TimePoint time) const {
  std::vector<Notice> notices;
  for (const IncidentId incident : IncidentTable(database_).OpenSince(time)) {
    const auto id = database_.Integer(
        "SELECT max(id) FROM notices WHERE incident = ? AND channel = ? AND sent IS NOT NULL",
        incident, channel);
    if (id) notices.push_back(Read(*id));
  }
  return notices;
}

Notice NoticeTable::Read(std::int64_t id) const {
  Query row = database_.Select(
      "SELECT token, event, incident, queued, channel FROM notices WHERE id = ?", id);
  row.Next();
  Notice notice{row.Text(0), static_cast<IncidentEvent>(row.Integer(1)),
                IncidentTable(database_).Get(row.Integer(2))};
  // However late a notice goes out, it tells of the state that it was queued for.
  Incident& incident = notice.incident;
  if (notice.event == IncidentEvent::kResolved) {
    incident.resolved = row.Time(3);
  } else if (incident.resolved) {
    incident.resolved.reset();
    for (Finding& finding : incident.findings) {
      finding.closed.reset();
      if (finding.gap) finding.gap->level = finding.gap->worst;
    }
  }
  Query first = database_.Select(
      "SELECT token, headline FROM notices WHERE incident = ? AND channel = ? AND id < ? "
      "ORDER BY id LIMIT 1",
      incident.id, row.Text(4), id);
  if (first.Next()) notice.thread = {first.Text(0), first.Text(1)};
  return notice;
}

void NoticeTable::MarkSent(std::int64_t row, const std::string& headline, TimePoint now) {
  database_.Execute(
      "UPDATE notices SET sent = ?, headline = ?, attempts = attempts + 1, error = '' WHERE id = ?",
      now, headline, row);
}

void NoticeTable::MarkFailed(std::int64_t row, const std::string& error, TimePoint retry) {
  database_.Execute("UPDATE notices SET due = ?, attempts = attempts + 1, error = ? WHERE id = ?",
                    retry, error, row);
}

void NoticeTable::RetryNow(const std::string& channel, TimePoint now) {
  database_.Execute(
      "UPDATE notices SET due = min(due, ?) WHERE channel = ? AND sent IS NULL AND attempts > 0",
      now, channel);
}

void NoticeTable::SetError(const std::string& channel, const std::string& error) {
  database_.Execute(
      "INSERT INTO channels (name, error) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET error = ?2",
      channel, error);
}

ChannelState NoticeTable::StateOf(const std::string& channel) const {
  Query row = database_.Select(
      "SELECT count(*), max(coalesce(max(error), ''), coalesce((SELECT error FROM channels WHERE "
      "name = ?1), '')) FROM notices WHERE channel = ?1 AND sent IS NULL",
      channel);
  row.Next();
  return {channel, row.Integer(0), row.Text(1)};
}

void NoticeTable::MarkDigest(const std::string& channel, TimePoint now) {
  database_.Execute(
      "INSERT INTO channels (name, digest) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET digest = ?2",
      channel, now);
}

std::optional<TimePoint> NoticeTable::LastDigest(const std::string& channel) const {
  Query row = database_.Select("SELECT digest FROM channels WHERE name = ?", channel);
  return row.Next() ? row.OptionalTime(0) : std::nullopt;
}

}  // namespace benchwatch::daemon
