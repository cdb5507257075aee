#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "core/base/fitting_unit.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/wording/event_wording.h"
#include "core/model/wording/rank_wording.h"
#include "core/model/wording/series_names.h"
#include "daemon/incidents/sql_series_store.h"
#include "daemon/questions/fleet_sections.h"
#include "daemon/questions/report_parts.h"
#include "daemon/questions/reports.h"

namespace benchwatch::daemon {
namespace {

constexpr Duration kUsualReportPeriod = std::chrono::days(7);
constexpr std::size_t kMostCardsInSection = 10;
constexpr std::size_t kMostCardsInSummary = 3;

std::string PlaceName(const std::string& host, const std::string& device) {
  const std::string name = DescribeLocation(SeriesKey{.host = host, .device = device});
  return name.empty() ? "(no host)" : name;
}

std::string IncidentCell(IncidentId id) { return id == 0 ? "" : std::to_string(id); }

void AddWorstCards(FleetRanking& fleet, Document& document) {
  const Ranking ranking = fleet.Part(0, kMostCardsInSection);
  Document::Grid grid{{{"Worse", true},
                       {"Card"},
                       {"Model"},
                       {"Benchmark"},
                       {"Level", true},
                       {"Peer median", true},
                       {"Incident", true},
                       {"Note"}}};
  std::vector<std::string> worst;
  for (const RankedCard& card : ranking.cards) {
    const std::string place = PlaceName(card.series.key.host, card.device);
    const FittingUnit unit = UnitToFit(card.peer_median, card.series.unit);
    grid.rows.push_back({FormatPercentWorse(card.percent_worse), place, ShortModel(card.model),
                         DescribeBenchmark(card), unit.Value(card.level),
                         unit.Quantity(card.peer_median), IncidentCell(card.incident),
                         NoteOn(card, ranking.time)});
    if (worst.size() == kMostCardsInSummary || card.within_noise || card.percent_worse <= 0)
      continue;
    worst.push_back(fmt::format("{} {}{}{}", place, FormatPercent(card.percent_worse),
                                card.stale ? " (stale)" : "",
                                card.provisional ? " (provisional)" : ""));
  }
  const char* none =
      ranking.cards.empty() ? "no device can be ranked" : "none is behind by more than its noise";
  document.summary.push_back(
      fmt::format("Worst against peers: {}.", worst.empty() ? none : Join(worst, "; ")));
  const std::string lead =
      ranking.cards.empty()
          ? "No device can be ranked against its peers."
          : fmt::format(
                "The worst {} of {}, each by its worst benchmark against the median of its like "
                "peers, as they stand now.",
                ranking.cards.size(), Count(ranking.counts.ranked, "device"));
  document.sections.push_back(
      {"Worst cards",
       {Document::Paragraph{lead}, std::move(grid), Document::List{CaveatsOf(ranking)}}});
}

struct Worsening {
  double percent = 0;
  NetChange change;
};

// For each selected card that has got worse, its largest loss. The largest of all comes first.
std::vector<Worsening> FindWorsening(const ReportScope& scope) {
  std::map<DevicePlace, Worsening> cards;
  for (const NetChange& change :
       scope.context.store.Open<ReportQueries>().Changes(scope.since, scope.until)) {
    const double percent = PercentWorse(change.after, change.before, change.better).value_or(0);
    if (percent <= 0 || !scope.selection.Has(change.host, change.device, change.series)) continue;
    // A loss and its recovery seldom cancel exactly.
    const Series series = scope.context.store.series().Get(change.series);
    const double least =
        ReadSettings(scope.context.store, scope.context.settings.rules, series).min_change_percent;
    if (RatioPercent(change.before, change.after) < least) continue;
    Worsening& worst = cards[{change.host, CardOf(change.device)}];
    if (percent > worst.percent) worst = {percent, change};
  }
  std::vector<Worsening> all;
  all.reserve(cards.size());
  for (auto& [place, worst] : cards) all.push_back(std::move(worst));
  std::ranges::stable_sort(all, std::greater(), &Worsening::percent);
  return all;
}

void AddWorseningCards(const ReportScope& scope, Document& document) {
  const std::vector<Worsening> cards = FindWorsening(scope);
  Store& store = scope.context.store;
  Document::Grid grid{{{"Worse", true},
                       {"Card"},
                       {"Model"},
                       {"Benchmark"},
                       {"Before", true},
                       {"After", true},
                       {"Since"},
                       {"Incident", true}}};
  std::vector<std::string> worst;
  for (const auto& [percent, change] : cards) {
    if (grid.rows.size() == kMostCardsInSection) break;
    const Series series = store.series().Get(change.series);
    const std::string place = PlaceName(change.host, change.device);
    const FittingUnit unit = UnitToFit(change.before, series.unit);
    grid.rows.push_back(
        {FormatPercent(percent), place,
         ShortModel(scope.selection.ModelOf(change.host, change.device, change.series)),
         Label(series.key), unit.Value(change.before), unit.Quantity(change.after),
         FormatMinutes(change.first) + (change.gradual ? ", a drift" : ""),
         IncidentCell(store.Open<RankQueries>().OpenIncidentOf(series))});
    if (worst.size() < kMostCardsInSummary)
      worst.push_back(fmt::format("{} {}", place, FormatPercent(percent)));
  }
  document.summary.push_back(cards.empty() ? "Worsening: none was found."
                                           : fmt::format("Worsening: {}, led by {}.",
                                                         Count(std::ssize(cards), "device"),
                                                         Join(worst, "; ")));
  Document::Section section{
      "Worsening cards",
      {Document::Paragraph{
          cards.empty() ? "The detector found no device that ended this period worse than it began."
                        : "These ended the period worse than they began it, by the steps and "
                          "drifts that the detector found. "
                          "The cause need not be the card: it may be a driver or a commit. "
                          "A loss that was accepted is listed too."}}};
  AddTable(section, std::move(grid), cards.size(),
           "Narrow the report with --host, --label or --model.");
  document.sections.push_back(std::move(section));
}

void AddEventCounts(const ReportScope& scope, Document& document) {
  std::vector<HardwareEvent> events =
      scope.context.store.Open<ReportQueries>().EventCounts(scope.since, scope.until);
  std::erase_if(events, [&scope](const HardwareEvent& event) {
    return !scope.selection.Has(event.host, event.device);
  });
  if (events.empty()) return;
  std::ranges::stable_sort(events, std::greater(), [](const HardwareEvent& event) {
    return std::tuple(event.incident != 0, event.count);
  });
  Document::Grid grid{
      {{"Event"}, {"Card"}, {"Times", true}, {"Latest"}, {"Meaning"}, {"Incident", true}}};
  for (const HardwareEvent& event : events) {
    if (grid.rows.size() == kMostCardsInSection) break;
    grid.rows.push_back({EventName(event), PlaceName(event.host, event.device),
                         std::to_string(event.count), FormatMinutes(event.time), event.meaning,
                         IncidentCell(event.incident)});
  }
  Document::Section section{"Hardware events"};
  AddTable(section, std::move(grid), events.size(),
           "The command benchwatch history --hardware lists them.");
  document.sections.push_back(std::move(section));
}

}  // namespace

Document FleetReport(const QuestionContext& context, const Selector& selector,
                     const Period& period) {
  Selection selection = context.store.Open<SelectionQueries>().Select(selector);
  const TimePoint end = context.now + Duration(1);
  const TimePoint until = std::min(period.until.value_or(end), end);
  const ReportScope scope{context, selection, period.since.value_or(until - kUsualReportPeriod),
                          until};
  Document document = BeginReport(
      context,
      fmt::format("Fleet report, {} to {}", FormatMinutes(scope.since), FormatMinutes(until)),
      selector.empty() ? "All machines." : fmt::format("Only {}.", ToString(selector)));
  FleetRanking ranking(context, {.filter = {.selector = selector}});
  AddIncidents(scope, document);
  AddWorstCards(ranking, document);
  AddWorseningCards(scope, document);
  AddEventCounts(scope, document);
  AddCoverage(scope, ranking, document);
  return document;
}

}  // namespace benchwatch::daemon
