#include "daemon/store/tables/hardware/verdict_table.h"

#include "daemon/store/encoding/messages.h"

namespace benchwatch::daemon {
namespace {

HostVerdict ReadVerdict(const Query& row) { return DecodeVerdict(row.Bytes("message")); }

OpenCheck ReadOpenCheck(const Query& row) {
  return {ReadVerdict(row), DecodeCheckOrder(row.Bytes("check_order")), row.Time("expires"),
          row.IsNull("gpus") ? std::nullopt : std::optional(row.As<int>("gpus"))};
}

std::string SelectOpenChecks(const std::string& rest) {
  return "SELECT message, check_order, expires, gpus FROM verdicts WHERE expires IS NOT NULL AND " +
         rest;
}

}  // namespace

void VerdictTable::AddOpen(const OpenCheck& check) {
  const HostVerdict& verdict = check.verdict;
  database_.Execute(
      "INSERT INTO verdicts (host, id, time, expires, gpus, check_order, message) "
      "VALUES (?, ?, ?, ?, ?, ?, ?)",
      verdict.host, verdict.id, verdict.began, check.expires, check.gpus, Blob{Encode(check.order)},
      Blob{Encode(verdict)});
}

void VerdictTable::Save(const HostVerdict& verdict, TimePoint now) {
  static const std::string sql = UpsertSql("verdicts", "host, id", "time, expires, message");
  database_.Execute(sql, verdict.host, verdict.id, now, std::optional<TimePoint>(),
                    Blob{Encode(verdict)});
  database_.Execute(
      "DELETE FROM verdicts WHERE host = ?1 AND expires IS NULL AND id != ?3 AND id NOT IN (SELECT "
      "id FROM verdicts WHERE host = ?1 AND expires IS NULL ORDER BY time DESC LIMIT ?2)",
      verdict.host, kMostOfHost, verdict.id);
}

void VerdictTable::Forget(const std::string& host) {
  database_.Execute("DELETE FROM verdicts WHERE host = ?", host);
}

std::optional<HostVerdict> VerdictTable::Find(const std::string& host,
                                              const std::string& id) const {
  return database_.Select("SELECT message FROM verdicts WHERE host = ? AND id = ?", host, id)
      .First(ReadVerdict);
}

std::vector<HostVerdict> VerdictTable::WithId(const std::string& id) const {
  return database_.Select("SELECT message FROM verdicts WHERE id = ? ORDER BY host", id)
      .All(ReadVerdict);
}

std::vector<std::string> VerdictTable::Hosts() const {
  return database_.Select("SELECT DISTINCT host FROM verdicts ORDER BY host")
      .All([](const Query& row) { return row.Text("host"); });
}

std::vector<HostVerdict> VerdictTable::Latest(const std::string& host, int most) const {
  constexpr std::string_view kSql =
      "SELECT message FROM verdicts WHERE host = ? AND expires IS NULL ORDER BY time DESC LIMIT ?";
  return database_.Select(kSql, host, most).All(ReadVerdict);
}

std::vector<OpenCheck> VerdictTable::OpenOn(const std::string& host) const {
  static const std::string sql = SelectOpenChecks("host = ? ORDER BY time, id");
  return database_.Select(sql, host).All(ReadOpenCheck);
}

std::vector<OpenCheck> VerdictTable::OpenWithId(const std::string& id) const {
  return database_.Select(SelectOpenChecks("id = ? ORDER BY host"), id).All(ReadOpenCheck);
}

std::vector<OpenCheck> VerdictTable::Expired(TimePoint now, int most) const {
  static const std::string sql = SelectOpenChecks("expires <= ? LIMIT ?");
  return database_.Select(sql, now, most).All(ReadOpenCheck);
}

}  // namespace benchwatch::daemon
