#include "daemon/store/peer_table.h"

#include "daemon/store/text_table.h"

namespace benchwatch {
namespace {

PeerLevel ReadLevel(const Query& row) {
  return {row.Integer(0), row.Real(1),         row.Real(2),
          row.Real(3),    row.Integer(4) != 0, row.Integer(5) != 0};
}

}  // namespace

std::optional<PeerLevel> PeerTable::LevelOf(SeriesId series) const {
  Query row = database_.Select(
      "SELECT series, baseline, best, noise_percent, slow, accepted FROM peers WHERE series = ?",
      series);
  return row.Next() ? std::optional(ReadLevel(row)) : std::nullopt;
}

void PeerTable::SaveLevel(const std::string& group, const PeerLevel& level) {
  database_.Execute("INSERT OR REPLACE INTO peers VALUES (?, ?, ?, ?, ?, ?, ?, ?)", level.series,
                    TextTable(database_).Intern(group), PeerOrder(level.series), level.baseline,
                    level.best, level.noise_percent, level.slow, level.accepted);
}

std::vector<PeerLevel> PeerTable::Peers(const std::string& group) const {
  std::vector<PeerLevel> peers;
  for (Query row = database_.Select(
           "SELECT series, baseline, best, noise_percent, slow, accepted FROM peers "
           "WHERE peer_group = (SELECT id FROM texts WHERE text = ?) ORDER BY rank LIMIT ?",
           group, kMostPeers);
       row.Next();) {
    peers.push_back(ReadLevel(row));
  }
  return peers;
}

void PeerTable::Accept(SeriesId series) {
  database_.Execute("UPDATE peers SET accepted = 1, slow = 0 WHERE series = ?", series);
}

void PeerTable::Remove(SeriesId series) {
  database_.Execute("DELETE FROM peers WHERE series = ?", series);
}

}  // namespace benchwatch
