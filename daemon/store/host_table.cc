#include "daemon/store/host_table.h"

#include "core/formats/stored_json.h"

namespace benchwatch {

void HostTable::Heard(const AgentIdentity& identity, const AgentReport& report, TimePoint now) {
  database_.Execute(
      "INSERT INTO hosts (name, agent_id, version, first_heard, last_heard, report) "
      "VALUES (?1, ?2, ?3, ?4, ?4, ?5) ON CONFLICT (name) DO UPDATE "
      "SET agent_id = ?2, version = ?3, last_heard = ?4, retired = 0, report = ?5",
      identity.host, identity.agent_id, identity.version, now, ToJson(report).Dump());
}

std::vector<Host> HostTable::List(const std::string& name) const {
  std::vector<Host> hosts;
  for (Query row = database_.Select("SELECT name, agent_id, version, last_heard, report FROM hosts "
                                    "WHERE NOT retired AND (?1 = '' OR name = ?1) ORDER BY name",
                                    name);
       row.Next();) {
    hosts.push_back(
        {.identity = {row.Text(0), row.Text(1), row.Text(2)},
         .last_heard = row.Time(3),
         .report = AgentReportFromJson(Json::Parse(row.Text(4), "a stored heartbeat"))});
  }
  return hosts;
}

void HostTable::Retire(const std::string& name) {
  database_.Execute("DELETE FROM gpus WHERE host = ?", name);
  database_.Execute("UPDATE hosts SET retired = 1 WHERE name = ?", name);
}

std::vector<std::pair<std::string, TimePoint>> HostTable::QuietSince(TimePoint time) const {
  std::vector<std::pair<std::string, TimePoint>> hosts;
  for (Query row = database_.Select("SELECT name, last_heard FROM hosts WHERE NOT retired "
                                    "AND last_heard <= ? ORDER BY last_heard",
                                    time);
       row.Next();) {
    hosts.emplace_back(row.Text(0), row.Time(1));
  }
  return hosts;
}

HostWishes HostTable::WishesFor(const std::string& name) const {
  Query row = database_.Select(
      "SELECT paused_until, pause_reason, triggered, triggered_jobs FROM hosts WHERE name = ?",
      name);
  if (!row.Next()) return {};
  return {row.Time(0), row.Text(1), row.OptionalTime(2), row.Text(3)};
}

void HostTable::SaveWishes(const std::string& name, const HostWishes& wishes) {
  database_.Execute(
      "UPDATE hosts SET paused_until = ?, pause_reason = ?, triggered = ?, triggered_jobs = ? "
      "WHERE name = ?",
      wishes.paused_until, wishes.pause_reason, wishes.triggered, wishes.triggered_jobs, name);
}

std::vector<Device> HostTable::Gpus(const std::string& host) const {
  std::vector<Device> gpus;
  for (Query row =
           database_.Select("SELECT id, number, model, pci_address FROM gpus WHERE host = ?", host);
       row.Next();) {
    gpus.push_back({.id = row.Text(0),
                    .index = static_cast<int>(row.Integer(1)),
                    .model = row.Text(2),
                    .pci_address = row.Text(3)});
  }
  return gpus;
}

void HostTable::ExpectGpu(const std::string& host, const Device& gpu) {
  if (gpu.id.starts_with("GPU-")) database_.Execute("DELETE FROM gpus WHERE id = ?", gpu.id);
  database_.Execute("INSERT OR REPLACE INTO gpus VALUES (?, ?, ?, ?, ?)", host, gpu.id, gpu.index,
                    gpu.model, gpu.pci_address);
}

void HostTable::ForgetGpu(const std::string& host, const std::string& id) {
  database_.Execute("DELETE FROM gpus WHERE host = ? AND id = ?", host, id);
}

}  // namespace benchwatch
