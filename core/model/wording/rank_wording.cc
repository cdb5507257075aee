#include "core/model/wording/rank_wording.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/base/units.h"
#include "core/model/wording/series_names.h"

namespace benchwatch {

std::string FormatPercentWorse(double percent) {
  constexpr double kRoundsToZero = 0.005;
  return (percent <= -kRoundsToZero ? "-" : "") + FormatPercent(percent);
}

std::string DescribeBenchmark(const RankedCard& card) {
  const SeriesKey& key = card.series.key;
  return Label(key) + (key.device == card.device ? "" : ", " + ShortDevice(key.device));
}

std::string NoteOn(const RankedCard& card, TimePoint now) {
  std::vector<std::string> notes;
  if (card.regressed) notes.emplace_back("regressed");
  if (card.accepted) notes.emplace_back("accepted");
  if (card.provisional) notes.emplace_back("provisional");
  if (card.within_noise) notes.emplace_back("within noise");
  if (card.outcome != Outcome::kOk) {
    notes.push_back(fmt::format("last run {}", ToString(card.outcome)));
  }
  if (card.stale) notes.push_back(fmt::format("stale ({})", FormatRoughly(now - card.last_run)));
  return Join(notes, ", ");
}

std::vector<std::string> CaveatsOf(const Ranking& ranking) {
  const RankCounts& counts = ranking.counts;
  std::vector<std::string> lines;
  const auto add = [&lines](const std::string& what, std::int64_t count, const std::string& why) {
    if (count > 0) lines.push_back(fmt::format("{}: {} {}.", what, Count(count, "device"), why));
  };
  add("Stale", counts.stale,
      "ranked by a result that is over " + FormatDuration(ranking.stale_after) + " old");
  add("Provisional", counts.provisional,
      "ranked by under 10 runs, or among devices whose model is unknown and may differ");
  add("Failing", counts.broken,
      "whose latest run of a benchmark failed or was wrong; ranks show only speed");
  add("Not ranked", counts.too_few_peers, "with fewer than two like peers");
  add("Not ranked", counts.without_level,
      "with too few ok runs, no recorded model, or only fixed limits");
  add("Not ranked", counts.not_since, "with no run in the period");
  return lines;
}

}  // namespace benchwatch
