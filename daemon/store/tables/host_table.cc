#include "daemon/store/tables/host_table.h"

#include <algorithm>

#include "core/model/host.h"
#include "daemon/store/encoding/messages.h"

namespace benchwatch::daemon {
namespace {

Host ReadHost(const Query& row) {
  Host host{.identity = {row.Text("name"), row.Text("agent_id"), row.Text("version")},
            .last_heard = row.Time("last_heard"),
            .report = DecodeReport(row.Bytes("message")),
            .has_duplicate = row.Bool("has_rival")};
  host.report.time = row.Time("agent_time");
  return host;
}

std::string SelectHosts(const std::string& condition) {
  return "SELECT name, agent_id, version, last_heard, agent_time, message, "
         "name IN (SELECT host FROM rivals) AS has_rival FROM hosts WHERE " +
         condition + " ORDER BY name";
}

}  // namespace

void HostTable::SaveHeartbeat(const AgentIdentity& identity, const AgentReport& report,
                              TimePoint now) {
  const bool troubled = !WarningsAbout({identity, true, now, report}).empty() ||
                        !std::ranges::all_of(report.devices, &Device::usable);
  static const std::string sql = UpsertSql(
      "hosts", "name", "agent_id, version, last_heard, agent_time, troubled, retired, message");
  database_.Execute(sql, identity.host, identity.agent_id, identity.version, now, report.time,
                    troubled, false, Blob{Encode(report)});
}

bool HostTable::SaveBootId(const std::string& name, const std::string& boot_id) {
  const std::string known = database_.Text("SELECT boot_id FROM hosts WHERE name = ?", name);
  if (known == boot_id) return false;
  database_.Execute("UPDATE hosts SET boot_id = ? WHERE name = ?", boot_id, name);
  return !known.empty();
}

std::vector<Host> HostTable::List(const std::string& name) const {
  if (name.empty()) return database_.Select(SelectHosts("NOT retired")).All(ReadHost);
  return database_.Select(SelectHosts("NOT retired AND name = ?"), name).All(ReadHost);
}

std::vector<Host> HostTable::ListSome(int most, TimePoint since) const {
  const std::string sql = SelectHosts(
      "name IN (SELECT name FROM hosts WHERE NOT retired ORDER BY troubled OR "
      "name IN (SELECT host FROM rivals) OR last_heard < ? DESC, name LIMIT ?)");
  return database_.Select(sql, since, most).All(ReadHost);
}

std::int64_t HostTable::Count() const {
  return database_.Integer("SELECT count(*) FROM hosts WHERE NOT retired").value_or(0);
}

bool HostTable::IsDuplicate(const std::string& name, const std::string& fingerprint) const {
  constexpr std::string_view kSql = "SELECT 1 FROM rivals WHERE host = ? AND fingerprint = ?";
  return database_.Select(kSql, name, fingerprint).Next();
}

void HostTable::AddDuplicate(const std::string& name, const std::string& fingerprint) {
  database_.Execute("INSERT INTO rivals (host, fingerprint) VALUES (?, ?) ON CONFLICT DO NOTHING",
                    name, fingerprint);
}

void HostTable::Retire(const std::string& name) {
  database_.Execute("DELETE FROM gpus WHERE host = ?", name);
  database_.Execute("DELETE FROM rivals WHERE host = ?", name);
  database_.Execute("UPDATE hosts SET retired = TRUE WHERE name = ?", name);
}

std::vector<std::pair<std::string, TimePoint>> HostTable::QuietSince(TimePoint time) const {
  constexpr std::string_view kSql =
      "SELECT name, last_heard FROM hosts WHERE NOT retired AND last_heard <= ? "
      "ORDER BY last_heard, name";
  return database_.Select(kSql, time).All([](const Query& row) {
    return std::pair(row.Text("name"), row.Time("last_heard"));
  });
}

HostRequests HostTable::RequestsFor(const std::string& name) const {
  Query row = database_.Select(
      "SELECT paused_until, pause_reason, triggered, triggered_jobs FROM hosts WHERE name = ?",
      name);
  if (!row.Next()) return {};
  return {row.Time("paused_until"), row.Text("pause_reason"), row.OptionalTime("triggered"),
          row.Text("triggered_jobs")};
}

void HostTable::SaveRequests(const std::string& name, const HostRequests& requests) {
  database_.Execute(
      "UPDATE hosts SET paused_until = ?, pause_reason = ?, triggered = ?, triggered_jobs = ? "
      "WHERE name = ?",
      requests.paused_until, requests.pause_reason, requests.triggered, requests.triggered_jobs,
      name);
}

std::vector<Device> HostTable::Gpus(const std::string& host) const {
  Query query = database_.Select(
      "SELECT id, number, model, pci_address FROM gpus WHERE host = ? ORDER BY id", host);
  return query.All([](const Query& row) {
    return Device{.id = row.Text("id"),
                  .index = row.As<int>("number"),
                  .model = row.Text("model"),
                  .pci_address = row.Text("pci_address")};
  });
}

void HostTable::ExpectGpu(const std::string& host, const Device& gpu) {
  if (gpu.id.starts_with("GPU-")) {
    database_.Execute(
        "INSERT INTO replaced_gpus (host, id) SELECT host, id FROM gpus WHERE id = ? "
        "ON CONFLICT DO NOTHING",
        gpu.id);
    database_.Execute("DELETE FROM gpus WHERE id = ?", gpu.id);
  }
  database_.Execute("DELETE FROM replaced_gpus WHERE host = ? AND id = ?", host, gpu.id);
  static const std::string sql = UpsertSql("gpus", "host, id", "number, model, pci_address");
  database_.Execute(sql, host, gpu.id, gpu.index, gpu.model, gpu.pci_address);
}

void HostTable::ForgetGpu(const std::string& host, const std::string& id) {
  database_.Execute("DELETE FROM gpus WHERE host = ? AND id = ?", host, id);
}

void HostTable::AddReplacedGpu(const std::string& host, const std::string& id) {
  database_.Execute("INSERT INTO replaced_gpus (host, id) VALUES (?, ?) ON CONFLICT DO NOTHING",
                    host, id);
}

std::vector<std::string> HostTable::ReplacedGpus(const std::string& host) const {
  return database_.Select("SELECT id FROM replaced_gpus WHERE host = ? ORDER BY id", host)
      .All([](const Query& row) { return row.Text("id"); });
}

void HostTable::ForgetReplacedGpus(const std::string& host) {
  database_.Execute("DELETE FROM replaced_gpus WHERE host = ?", host);
}

}  // namespace benchwatch::daemon
