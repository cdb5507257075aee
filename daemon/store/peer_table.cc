#include "daemon/store/peer_table.h"

#include <fmt/core.h>

#include "daemon/store/text_table.h"

namespace benchwatch::daemon {
namespace {

constexpr std::string_view kSelect =
    "SELECT series, baseline, best, noise_percent, slow, accepted FROM peers";
constexpr std::string_view kInGroup = "peer_group = (SELECT id FROM texts WHERE text = ?1)";

std::vector<PeerLevel> ReadLevels(Query&& row) {
  std::vector<PeerLevel> levels;
  while (row.Next()) {
    levels.push_back({row.Integer(0), row.Real(1), row.Real(2), row.Real(3), row.Integer(4) != 0,
                      row.Integer(5) != 0});
  }
  return levels;
}

}  // namespace

std::optional<PeerLevel> PeerTable::LevelOf(SeriesId series) const {
  const auto levels =
      ReadLevels(database_.Select(fmt::format("{} WHERE series = ?", kSelect), series));
  return levels.empty() ? std::nullopt : std::optional(levels.front());
}

std::string PeerTable::GroupOf(SeriesId series) const {
  Query row = database_.Select(
      "SELECT text FROM peers CROSS JOIN texts ON id = peer_group WHERE series = ?", series);
  return row.Next() ? row.Text(0) : "";
}

std::vector<PeerLevel> PeerTable::Peers(const std::string& group) const {
  return ReadLevels(database_.Select(
      fmt::format("{} WHERE {} ORDER BY rank LIMIT ?2", kSelect, kInGroup), group, kMostPeers));
}

std::vector<PeerLevel> PeerTable::SlowPeers(const std::string& group, double bound,
                                            Better better) const {
  return ReadLevels(database_.Select(
      fmt::format("{0} INDEXED BY slow_peers WHERE {1} AND slow UNION ALL "
                  "{0} INDEXED BY peers_by_level WHERE {1} AND best {2} ?2 AND NOT slow",
                  kSelect, kInGroup, better == Better::kLower ? '>' : '<'),
      group, bound));
}

void PeerTable::SaveLevel(const std::string& group, const Series& series, const PeerLevel& level) {
  database_.Execute("INSERT OR REPLACE INTO peers VALUES (?, ?, ?, ?, ?, ?, ?, ?)", series.id,
                    TextTable(database_).Intern(group), PeerOrder(series.key), level.baseline,
                    level.best, level.noise_percent, level.slow, level.accepted);
}

void PeerTable::Remove(SeriesId series) {
  database_.Execute("DELETE FROM peers WHERE series = ?", series);
}

}  // namespace benchwatch::daemon
