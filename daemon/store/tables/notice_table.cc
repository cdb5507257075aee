#include "daemon/store/tables/notice_table.h"

#include <algorithm>

#include "core/base/random.h"
#include "daemon/store/tables/incident_table.h"
#include "daemon/store/tables/text_table.h"

namespace benchwatch::daemon {

void NoticeTable::Queue(const std::string& channel, IncidentId incident, IncidentEvent event,
                        TimePoint now, std::optional<TimePoint> due) {
  database_.Execute(
      "INSERT INTO notices (token, channel, incident, event, queued, due, sent) "
      "VALUES (?, ?, ?, ?, ?, ?, ?)",
      RandomId(), channel, incident, event, now, due.value_or(now),
      due ? std::nullopt : std::optional(now));
}

bool NoticeTable::IsTold(const std::string& channel, IncidentId incident) const {
  const auto event = database_.Integer(
      "SELECT event FROM notices WHERE incident = ? AND channel = ? ORDER BY id DESC LIMIT 1",
      incident, channel);
  return event && event != static_cast<int>(IncidentEvent::kResolved);
}

bool NoticeTable::WasEverTold(const std::string& channel, IncidentId incident) const {
  constexpr std::string_view kSql =
      "SELECT 1 FROM notices WHERE incident = ? AND channel = ? LIMIT 1";
  return database_.Select(kSql, incident, channel).Next();
}

std::vector<IncidentId> NoticeTable::ToldBefore(const std::string& channel, TimePoint time) const {
  return database_.Integers(
      "SELECT id FROM incidents WHERE resolved IS NULL AND (SELECT sent FROM notices "
      "WHERE incident = incidents.id AND channel = ? ORDER BY id DESC LIMIT 1) <= ? ORDER BY id",
      channel, time);
}

DueNotices NoticeTable::Due(const std::string& channel, TimePoint now, std::size_t most,
                            EarliestTries earliest) const {
  constexpr std::string_view kSql = R"sql(
      SELECT id, attempts, allowed FROM (
        SELECT id, attempts, due, CASE WHEN attempts = 0 AND due < ?1 THEN ?1
                                       WHEN attempts > 0 AND due < ?2 THEN ?2 ELSE due END AS allowed
        FROM notices WHERE id IN (SELECT min(id) FROM notices /*sqlite INDEXED BY waiting_notices*/
                                  WHERE channel = ?3 AND sent IS NULL GROUP BY incident)) AS oldest
      ORDER BY attempts > 0 OR allowed > ?4, allowed, due, id)sql";
  DueNotices due;
  for (Query row = database_.Select(kSql, earliest.first_try, earliest.retry, channel, now);
       !due.next && row.Next();) {
    const int attempts = row.As<int>("attempts");
    const bool would_mix =
        !due.notices.empty() && (due.notices.front().attempts == 0) != (attempts == 0);
    if (row.Time("allowed") > now || due.notices.size() == most || would_mix) {
      due.next = row.Time("allowed");
    } else {
      due.notices.push_back({row.Integer("id"), attempts, Read(row.Integer("id"))});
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
  Notice notice{row.Text("token"), row.As<IncidentEvent>("event"),
                IncidentTable(database_).Get(row.Integer("incident"))};
  // However late a notice goes out, it describes the incident as it was when it was queued.
  Incident& incident = notice.incident;
  if (notice.event == IncidentEvent::kResolved) {
    incident.resolved = row.Time("queued");
  } else if (incident.resolved) {
    incident.resolved.reset();
    for (Finding& finding : incident.findings) {
      finding.closed.reset();
      finding.ended.reset();
      if (finding.gap) finding.gap->level = finding.gap->worst;
    }
  }
  Query subject = database_.Select(
      "SELECT coalesce(alert_host, first_host, '') AS host, coalesce(alert_labels, '') AS labels "
      "FROM incidents WHERE id = ?",
      incident.id);
  subject.Next();
  notice.host = subject.Text("host");
  notice.labels = DecodeTextMap(subject.Bytes("labels"));
  Query first = database_.Select(
      "SELECT token, headline FROM notices WHERE incident = ? AND channel = ? AND id < ? "
      "ORDER BY id LIMIT 1",
      incident.id, row.Text("channel"), id);
  if (first.Next()) notice.thread = {first.Text("token"), first.Text("headline")};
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
      "UPDATE notices SET due = ?1 "
      "WHERE channel = ?2 AND sent IS NULL AND attempts > 0 AND due > ?1",
      now, channel);
}

void NoticeTable::SetError(const std::string& channel, const std::string& error) {
  database_.Execute(UpsertSql("channels", "name", "error"), channel, error);
}

ChannelState NoticeTable::StateOf(const std::string& channel) const {
  Query row = database_.Select(
      "SELECT count(*) AS waiting, max(error) AS error FROM notices "
      "WHERE channel = ? AND sent IS NULL",
      channel);
  row.Next();
  const std::string latest = database_.Text("SELECT error FROM channels WHERE name = ?", channel);
  return {channel, row.Integer("waiting"), std::max(row.Text("error"), latest)};
}

void NoticeTable::MarkDigest(const std::string& channel, TimePoint now) {
  database_.Execute(UpsertSql("channels", "name", "digest"), channel, now);
}

std::optional<TimePoint> NoticeTable::LastDigest(const std::string& channel) const {
  Query row = database_.Select("SELECT digest FROM channels WHERE name = ?", channel);
  return row.Next() ? row.OptionalTime("digest") : std::nullopt;
}

}  // namespace benchwatch::daemon
