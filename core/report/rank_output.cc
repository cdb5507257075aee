#include "core/report/rank_output.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/fitting_unit.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/wording/rank_wording.h"
#include "core/model/wording/series_names.h"
#include "core/report/markdown_text.h"
#include "core/report/table.h"

namespace benchwatch {
namespace {

constexpr std::size_t kWidestRankedBenchmark = 48;

std::string NotesInTerminal(const RankedCard& card, TimePoint now) {
  std::vector<std::string> notes{card.incident == 0 ? "" : fmt::format("#{}", card.incident),
                                 NoteOn(card, now)};
  std::erase(notes, "");
  return Join(notes, " ");
}

std::string RenderInTwoLines(const Ranking& ranking) {
  Table table({{"WORSE", true}, {"HOST"}, {"DEVICE"}, {"MODEL"}});
  for (const RankedCard& card : ranking.cards) {
    const std::string notes = NotesInTerminal(card, ranking.time);
    const FittingUnit unit = UnitToFit(card.peer_median, card.series.unit);
    table.AddRow({FormatPercentWorse(card.percent_worse), card.series.key.host,
                  ShortDevice(card.device), ShortModel(card.model)});
    table.AddNote(fmt::format("     {}: {}, peer median {}{}",
                              Abridged(DescribeBenchmark(card), kWidestRankedBenchmark),
                              unit.Value(card.level), unit.Quantity(card.peer_median),
                              notes.empty() ? "" : "; " + notes));
  }
  return table.Render();
}

std::string RenderRankedCards(const Ranking& ranking, std::size_t columns) {
  Table table({{"WORSE", true},
               {"HOST"},
               {"DEVICE"},
               {"MODEL"},
               {"BENCHMARK"},
               {"LEVEL", true},
               {"PEER MEDIAN", true},
               {"PEERS", true},
               {"NOTE"}});
  for (const RankedCard& card : ranking.cards) {
    const FittingUnit unit = UnitToFit(card.peer_median, card.series.unit);
    table.AddRow({FormatPercentWorse(card.percent_worse), card.series.key.host,
                  ShortDevice(card.device), ShortModel(card.model),
                  Abridged(DescribeBenchmark(card), kWidestRankedBenchmark), unit.Value(card.level),
                  unit.Quantity(card.peer_median), std::to_string(card.peers),
                  NotesInTerminal(card, ranking.time)});
  }
  const std::string text = table.Render();
  const bool fits = std::ranges::all_of(
      Lines(text), [columns](std::string_view line) { return Width(line) <= columns; });
  return fits ? text : RenderInTwoLines(ranking);
}

}  // namespace

std::string RenderRanking(const Ranking& ranking, std::size_t columns) {
  const std::int64_t ranked = ranking.counts.ranked;
  std::string text = "No device can be ranked against its peers.\n";
  if (!ranking.cards.empty()) {
    text = RenderRankedCards(ranking, columns) + "\n";
    text += std::ssize(ranking.cards) < ranked
                ? fmt::format(
                      "The worst {} of {} devices, each by its worst benchmark; --worst {} lists "
                      "all.\n",
                      ranking.cards.size(), ranked, ranked)
                : Count(ranked, "device") + ", each by its worst benchmark.\n";
  }
  for (const std::string& line : CaveatsOf(ranking)) text += line + "\n";
  return text;
}

Json ToJson(const Ranking& ranking) {
  return Json::Array(ranking.cards, [](const RankedCard& card) {
    const SeriesKey& key = card.series.key;
    return Json::Object({{"host", key.host},
                         {"device", card.device},
                         {"model", card.model},
                         {"benchmark", key.benchmark},
                         {"percent_worse", card.percent_worse},
                         {"label", Label(key)},
                         {"params", key.params},
                         {"metric", key.metric},
                         {"link", key.device == card.device ? Json() : Json(key.device)},
                         {"series_id", card.series.id},
                         {"unit", card.series.unit},
                         {"better", ToString(card.series.better)},
                         {"level", card.level},
                         {"peer_median", card.peer_median},
                         {"peers", card.peers},
                         {"conditions", card.conditions.empty() ? Json() : Json(card.conditions)},
                         {"noise_percent", card.noise_percent},
                         {"within_noise", card.within_noise},
                         {"last_run", card.last_run},
                         {"stale", card.stale},
                         {"provisional", card.provisional},
                         {"outcome", ToString(card.outcome)},
                         {"regressed", card.regressed},
                         {"accepted", card.accepted},
                         {"incident", card.incident == 0 ? Json() : Json(card.incident)}});
  });
}

}  // namespace benchwatch
