// The values for rank.html.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "core/analysis/statistics.h"
#include "core/base/fitting_unit.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/wording/rank_wording.h"
#include "core/model/wording/series_names.h"
#include "daemon/questions/fleet_ranking.h"
#include "daemon/web/decisions/in_force.h"
#include "daemon/web/questions/question_pages.h"
#include "daemon/web/questions/selector_params.h"
#include "daemon_web_assets.h"

namespace benchwatch::daemon {
namespace {

constexpr std::size_t kCardsInRankPage = 20;
constexpr std::size_t kMostHistograms = 12;
// In percent. All models have the same bins, so that they can be compared at a glance.
constexpr std::array<double, 10> kBinEdges{-2, -1, -0.5, 0, 0.5, 1, 2, 5, 10, 25};
constexpr std::size_t kBins = kBinEdges.size() + 1;

// A place across a histogram, counted in bins.
std::string Across(double bins) { return fmt::format("{:.2f}%", 100 * bins / kBins); }

Json BarOf(std::size_t bin, std::size_t count, std::size_t highest) {
  constexpr std::size_t kFloor = 78;
  constexpr std::size_t kTallest = 62;
  constexpr std::size_t kShortest = 3;  // One card among thousands must still be seen.
  const std::size_t height = std::max(kShortest, kTallest * count / highest);
  const double from = bin == 0 ? -100 : kBinEdges.at(bin - 1);
  const auto left = static_cast<double>(bin);
  return Json::Object({{"x", Across(left + 0.06)},
                       {"middle", Across(left + 0.5)},
                       {"y", std::to_string(kFloor - height)},
                       {"height", std::to_string(height)},
                       {"count", std::to_string(count)},
                       {"tone", from >= 5 ? "far" : (from >= 2 ? "behind" : "near")}});
}

std::string LinkToModel(const HttpRequest& request, const std::string& model) {
  return LinkWithChanges(request, {{"model", "=" + model}, {"page", ""}});
}

Json HistogramOf(const HttpRequest& request, const std::string& model,
                 const std::vector<double>& ascending) {
  std::array<std::size_t, kBins> counts{};
  for (const double percent : ascending) {
    ++counts.at(
        static_cast<std::size_t>(std::ranges::upper_bound(kBinEdges, percent) - kBinEdges.begin()));
  }
  Json bars = Json::Array();
  Json edges = Json::Array();
  for (std::size_t bin = 0; bin < kBins; ++bin) {
    if (counts.at(bin) > 0) bars.Append(BarOf(bin, counts.at(bin), std::ranges::max(counts)));
    if (bin == 0) continue;
    edges.Append(Json::Object({{"x", Across(static_cast<double>(bin))},
                               {"text", fmt::format("{}", kBinEdges.at(bin - 1))}}));
  }
  return Json::Object(
      {{"name", model},
       {"link", LinkToModel(request, model)},
       {"figures", fmt::format("{}, median {}, worst {}", Count(std::ssize(ascending), "device"),
                               FormatPercentWorse(Quantile(ascending, 0.5)),
                               FormatPercentWorse(ascending.back()))},
       {"bars", bars},
       {"edges", edges}});
}

void AddHistograms(const HttpRequest& request, FleetRanking& fleet, Json& values) {
  const auto by_model = fleet.ByModel();
  std::vector<std::pair<std::string, std::vector<double>>> models(by_model.begin(), by_model.end());
  std::ranges::stable_sort(models, std::greater(),
                           [](const auto& model) { return model.second.size(); });
  if (models.size() > kMostHistograms) {
    const auto link_to = [&request](const auto& model) {
      return Json::Object({{"name", model.first}, {"link", LinkToModel(request, model.first)}});
    };
    values.Set("has_more_models", true);
    values.Set("more_models", Json::Array(std::span(models).subspan(kMostHistograms), link_to));
    models.resize(kMostHistograms);
  }
  values.Set("models", Json::Array(models, [&request](const auto& model) {
               return HistogramOf(request, model.first, model.second);
             }));
}

Json RankedRow(const RankedCard& card, DecisionsInForce& in_force, TimePoint now) {
  const std::string& host = card.series.key.host;
  const char* tone = card.within_noise || card.percent_worse < 2
                         ? "nothing"
                         : (card.percent_worse < 5 ? "worse" : "much-worse");
  return Json::Object({{"percent", FormatPercentWorse(card.percent_worse)},
                       {"tone", card.incident != 0 ? "alarm" : tone},
                       {"host", HostName(host)},
                       {"host_link", HostLink(host)},
                       {"device", ShortDevice(card.device)},
                       {"report", DeviceReportLink(host, card.device)},
                       {"model", ShortModel(card.model)},
                       {"conditions", card.conditions},
                       {"benchmark", DescribeBenchmark(card)},
                       {"series_link", SeriesLink(card.series.id) + "?peers=show"},
                       {"level", FormatFitted(card.level, card.series.unit)},
                       {"peer_median", FormatFitted(card.peer_median, card.series.unit)},
                       {"peers", std::to_string(card.peers)},
                       {"incident", card.incident == 0 ? "" : std::to_string(card.incident)},
                       {"words", WordsOf(in_force.On(card.series))},
                       {"note", NoteOn(card, now)}});
}

}  // namespace

Page RankPage(const PageContext& context) {
  const HttpRequest& request = context.request;
  const QuestionContext asked{context.store, context.queries.settings(), context.now};
  FleetRanking fleet(asked, {.filter = SeriesFilter{.words = Split(request.Param("benchmark"), " "),
                                                    .selector = SelectorOf(request)},
                             .since = PeriodOf(request, context.now).since});
  const PageRange range =
      Paginate(request, static_cast<std::size_t>(fleet.counts().ranked), kCardsInRankPage);
  const Ranking ranking = fleet.Part(range.first, kCardsInRankPage);
  DecisionsInForce in_force(context);
  TextMap selection;
  for (const char* name : {"host", "label", "model", "since"})
    selection[name] = request.Param(name);
  Json values = Json::Object({{"asked", AskedValues(request)},
                              {"is_filtered", !request.params.empty()},
                              {"report_link", Link("report.html", selection)},
                              {"has_cards", !ranking.cards.empty()},
                              {"ranked", Count(ranking.counts.ranked, "device")},
                              {"caveats", CaveatsOf(ranking)},
                              {"rows", Json::Array(ranking.cards,
                                                   [&](const RankedCard& card) {
                                                     return RankedRow(card, in_force, context.now);
                                                   })},
                              {"pager", range.pager}});
  AddHistograms(request, fleet, values);
  return {"Rank", kRankPage, values};
}

}  // namespace benchwatch::daemon
