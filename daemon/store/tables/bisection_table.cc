#include "daemon/store/tables/bisection_table.h"

#include "core/base/collect.h"
#include "daemon/store/encoding/messages.h"

namespace benchwatch::daemon {
namespace {

std::string SelectBisections(const std::string& condition) {
  return "SELECT incident, bisect_order, good_position, bad_position, message FROM bisections "
         "WHERE " +
         condition + " ORDER BY ordered, id";
}

StoredBisection ReadStoredBisection(const Query& row) {
  return {row.Integer("incident"), DecodeBisectOrder(row.Bytes("bisect_order")),
          row.Integer("good_position"), row.Integer("bad_position"),
          DecodeBisection(row.Bytes("message"))};
}

}  // namespace

void BisectionTable::Add(const StoredBisection& bisection, TimePoint now) {
  database_.Execute(
      "INSERT INTO bisections (id, incident, host, ordered, outcome, good_position, bad_position, "
      "bisect_order, message) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
      bisection.order.id, bisection.incident, bisection.state.host, now, bisection.state.outcome,
      bisection.good_position, bisection.bad_position, Blob{Encode(bisection.order)},
      Blob{Encode(bisection.state)});
}

void BisectionTable::SaveState(const Bisection& state) {
  database_.Execute("UPDATE bisections SET outcome = ?, message = ? WHERE id = ?", state.outcome,
                    Blob{Encode(state)}, state.id);
}

void BisectionTable::Remove(const std::string& id) {
  database_.Execute("DELETE FROM bisections WHERE id = ?", id);
}

std::vector<StoredBisection> BisectionTable::RunningOn(const std::string& host) const {
  static const std::string sql = SelectBisections("host = ? AND outcome = ?");
  return database_.Select(sql, host, BisectOutcome::kRunning).All(ReadStoredBisection);
}

std::vector<StoredBisection> BisectionTable::Of(IncidentId incident) const {
  static const std::string sql = SelectBisections("incident = ?");
  return database_.Select(sql, incident).All(ReadStoredBisection);
}

std::vector<Bisection> BisectionTable::StatesOf(IncidentId incident) const {
  return Collect(Of(incident), &StoredBisection::state);
}

}  // namespace benchwatch::daemon
