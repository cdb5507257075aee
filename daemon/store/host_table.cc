#include "daemon/store/host_table.h"

#include "core/formats/stored_json.h"

namespace benchwatch {

void HostTable::Heard(const AgentIdentity& identity, const AgentReport& report, TimePoint now) {
  database_.Execute(
      "INSERT INTO hosts (name, agent_id, version, first_heard, last_heard, report) "
      "VALUES (?1, ?2, ?3, ?4, ?4, ?5) ON CONFLICT (name) DO UPDATE "
      "SET agent_id = ?2, version = ?3, last_heard = ?4, report = ?5",
      identity.host, identity.agent_id, identity.version, now, ToJson(report).Dump());
}

std::vector<Host> HostTable::List(const std::string& name) const {
  std::vector<Host> hosts;
  for (Query row = database_.Select("SELECT name, agent_id, version, last_heard, report FROM hosts "
                                    "WHERE ?1 = '' OR name = ?1 ORDER BY name",
                                    name);
       row.Next();) {
    hosts.push_back(
        {.identity = {row.Text(0), row.Text(1), row.Text(2)},
         .last_heard = row.Time(3),
         .report = AgentReportFromJson(Json::Parse(row.Text(4), "a stored heartbeat"))});
  }
  return hosts;
}

}  // namespace benchwatch
