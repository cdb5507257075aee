#include "daemon/store/host_table.h"

#include <algorithm>

#include "core/json/stored_json.h"
#include "core/model/wording.h"
#include "daemon/store/hasher.h"

namespace benchwatch::daemon {
namespace {

std::vector<Host> ReadHosts(Query&& row) {
  std::vector<Host> hosts;
  while (row.Next()) {
    hosts.push_back({.identity = {row.Text(0), row.Text(1), row.Text(2)},
                     .last_heard = row.Time(3),
                     .report = AgentReportFromJson(Json::ParseOwn(row.Text(5))),
                     .has_rival = row.Integer(4) != 0});
    hosts.back().report.time = row.Time(6);
  }
  return hosts;
}

std::string SelectHosts(const char* condition) {
  return std::string(
             "SELECT name, agent_id, version, last_heard, name IN (SELECT host FROM rivals), "
             "report, agent_time FROM hosts WHERE ") +
         condition + " ORDER BY name";
}

// Of all that it says but the time.
std::int64_t DigestOf(const AgentReport& report) {
  Hasher hash;
  const auto& [time, devices, jobs, waiting, dropped, ignored, labels, problem] = report;
  hash.Add(devices.size(), jobs.size(), waiting, dropped, ignored, labels, problem);
  for (const auto& [id, backend, index, model, slot, bytes, why, units, nodes, peers, kinds] :
       devices) {
    hash.Add(id, backend, index, model, slot, bytes, why, units, nodes, peers, kinds);
  }
  for (const auto& [name, device, last, next, deferred] : jobs) {
    hash.Add(name, device, ToMicros(last.value_or(TimePoint())), ToMicros(next), deferred);
  }
  return static_cast<std::int64_t>(hash.value());
}

}  // namespace

void HostTable::Heard(const AgentIdentity& identity, const AgentReport& report, TimePoint now) {
  const bool troubled = !WarningsAbout({identity, true, now, report}).empty() ||
                        !std::ranges::all_of(report.devices, &Device::usable);
  // Most heartbeats say nothing new, and writing one out costs as much as fifty results.
  const std::int64_t digest = DigestOf(report);
  const auto touch = [&] {
    return database_.Execute(
               "UPDATE hosts SET agent_id = ?, version = ?, last_heard = ?, agent_time = ?, "
               "troubled = ?, retired = 0 WHERE name = ? AND digest = ?",
               identity.agent_id, identity.version, now, report.time, troubled, identity.host,
               digest) > 0;
  };
  if (touch()) return;
  database_.Execute(
      "INSERT INTO hosts (name, agent_id, version, last_heard, digest, report) VALUES (?1, '', '', "
      "?2, ?3, ?4) ON CONFLICT (name) DO UPDATE SET digest = ?3, report = ?4",
      identity.host, now, digest, ToJson(report).Dump());
  touch();
}

std::vector<Host> HostTable::List(const std::string& name) const {
  return ReadHosts(name.empty() ? database_.Select(SelectHosts("NOT retired"))
                                : database_.Select(SelectHosts("NOT retired AND name = ?"), name));
}

std::vector<Host> HostTable::ListSome(int most, TimePoint since) const {
  return ReadHosts(database_.Select(
      SelectHosts("rowid IN (SELECT rowid FROM hosts WHERE NOT retired ORDER BY troubled OR name "
                  "IN (SELECT host FROM rivals) OR last_heard < ? DESC, name LIMIT ?)"),
      since, most));
}

std::int64_t HostTable::Count() const {
  return database_.Integer("SELECT count(*) FROM hosts WHERE NOT retired").value_or(0);
}

bool HostTable::IsRival(const std::string& name, const std::string& fingerprint) const {
  return database_
      .Integer("SELECT 1 FROM rivals WHERE host = ? AND fingerprint = ?", name, fingerprint)
      .has_value();
}

void HostTable::AddRival(const std::string& name, const std::string& fingerprint) {
  database_.Execute("INSERT OR IGNORE INTO rivals VALUES (?, ?)", name, fingerprint);
}

void HostTable::Retire(const std::string& name) {
  database_.Execute("DELETE FROM gpus WHERE host = ?", name);
  database_.Execute("DELETE FROM rivals WHERE host = ?", name);
  database_.Execute("UPDATE hosts SET retired = 1 WHERE name = ?", name);
}

std::vector<std::pair<std::string, TimePoint>> HostTable::QuietSince(TimePoint time) const {
  std::vector<std::pair<std::string, TimePoint>> hosts;
  for (Query row = database_.Select("SELECT name, last_heard FROM hosts WHERE NOT retired AND "
                                    "last_heard <= ? ORDER BY last_heard",
                                    time);
       row.Next();) {
    hosts.emplace_back(row.Text(0), row.Time(1));
  }
  return hosts;
}

HostRequests HostTable::WishesFor(const std::string& name) const {
  Query row = database_.Select(
      "SELECT paused_until, pause_reason, triggered, triggered_jobs FROM hosts WHERE name = ?",
      name);
  if (!row.Next()) return {};
  return {row.Time(0), row.Text(1), row.OptionalTime(2), row.Text(3)};
}

void HostTable::SaveWishes(const std::string& name, const HostRequests& wishes) {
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
  if (gpu.id.starts_with("GPU-")) {
    database_.Execute("INSERT OR IGNORE INTO replaced_gpus SELECT host, id FROM gpus WHERE id = ?",
                      gpu.id);
    database_.Execute("DELETE FROM gpus WHERE id = ?", gpu.id);
  }
  database_.Execute("DELETE FROM replaced_gpus WHERE host = ? AND id = ?", host, gpu.id);
  database_.Execute("INSERT OR REPLACE INTO gpus VALUES (?, ?, ?, ?, ?)", host, gpu.id, gpu.index,
                    gpu.model, gpu.pci_address);
}

void HostTable::ForgetGpu(const std::string& host, const std::string& id) {
  database_.Execute("DELETE FROM gpus WHERE host = ? AND id = ?", host, id);
}

void HostTable::AddReplacedGpu(const std::string& host, const std::string& id) {
  database_.Execute("INSERT OR IGNORE INTO replaced_gpus VALUES (?, ?)", host, id);
}

std::vector<std::string> HostTable::ReplacedGpus(const std::string& host) const {
  std::vector<std::string> ids;
  for (Query row = database_.Select("SELECT id FROM replaced_gpus WHERE host = ?", host);
       row.Next();) {
    ids.push_back(row.Text(0));
  }
  return ids;
}

void HostTable::ForgetReplacedGpus(const std::string& host) {
  database_.Execute("DELETE FROM replaced_gpus WHERE host = ?", host);
}

}  // namespace benchwatch::daemon
