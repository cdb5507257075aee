#include "daemon/store/tables/peer_table.h"

#include <fmt/core.h>

#include "daemon/store/tables/text_table.h"

namespace benchwatch::daemon {
namespace {

constexpr std::string_view kSelect =
    "SELECT series, baseline, best, noise_percent, slow, accepted FROM peers";
constexpr std::string_view kInGroup = "peer_group = (SELECT id FROM texts WHERE text = ?1)";

PeerLevel ReadLevel(const Query& row) {
  return {row.Integer("series"),     row.Real("baseline"), row.Real("best"),
          row.Real("noise_percent"), row.Bool("slow"),     row.Bool("accepted")};
}

}  // namespace

std::optional<PeerLevel> PeerTable::LevelOf(SeriesId series) const {
  return database_.Select(fmt::format("{} WHERE series = ?", kSelect), series).First(ReadLevel);
}

std::string PeerTable::GroupOf(SeriesId series) const {
  return database_.Text("SELECT text FROM peers JOIN texts ON id = peer_group WHERE series = ?",
                        series);
}

std::vector<PeerLevel> PeerTable::Peers(const std::string& group) const {
  const std::string sql = fmt::format("{} WHERE {} ORDER BY rank LIMIT ?2", kSelect, kInGroup);
  return database_.Select(sql, group, kMostPeers).All(ReadLevel);
}

std::vector<PeerLevel> PeerTable::SlowPeers(const std::string& group, double bound,
                                            Better better) const {
  const std::string sql = fmt::format(
      "{0} /*sqlite INDEXED BY slow_peers*/ WHERE {1} AND slow UNION ALL "
      "{0} /*sqlite INDEXED BY peers_by_level*/ WHERE {1} AND best {2} ?2 AND NOT slow",
      kSelect, kInGroup, better == Better::kLower ? '>' : '<');
  return database_.Select(sql, group, bound).All(ReadLevel);
}

void PeerTable::SaveLevel(const std::string& group, const Series& series, const PeerLevel& level) {
  static const std::string sql = UpsertSql(
      "peers", "series", "peer_group, rank, baseline, best, noise_percent, slow, accepted");
  database_.Execute(sql, series.id, TextTable(database_).Intern(group), PeerOrder(series.key),
                    level.baseline, level.best, level.noise_percent, level.slow, level.accepted);
}

void PeerTable::Remove(SeriesId series) {
  database_.Execute("DELETE FROM peers WHERE series = ?", series);
}

}  // namespace benchwatch::daemon
