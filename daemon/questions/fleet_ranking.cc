#include "daemon/questions/fleet_ranking.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "core/model/hardware/device_link.h"
#include "daemon/incidents/series_state_cache.h"
#include "daemon/questions/provisional_level.h"

namespace benchwatch::daemon {
namespace {

// In a smaller group, a member has too few peers to be compared.
constexpr std::size_t kSmallestUsefulGroup = 3;

// Numbers the devices and links of a fleet, as their series name them.
class PlaceIndex {
 public:
  std::size_t NumberOf(std::string_view host, std::string_view device) {
    // The series of one device usually follow each other.
    if (last_ < places_.size() && places_[last_].device == device && places_[last_].host == host)
      return last_;
    key_.assign(host).append(1, '\0').append(device);
    const auto [found, is_new] = numbers_.try_emplace(key_, places_.size());
    if (is_new) places_.push_back({std::string(host), std::string(device)});
    return last_ = found->second;
  }
  [[nodiscard]] const DevicePlace& operator[](std::size_t number) const { return places_[number]; }

 private:
  std::vector<DevicePlace> places_;
  std::unordered_map<std::string, std::size_t> numbers_;
  std::string key_;
  std::size_t last_ = 0;
};

bool HasFailed(const SeriesLevel* series) {
  return series->outcome == Outcome::kWrong || series->outcome == Outcome::kFailed ||
         series->outcome == Outcome::kTimeout;
}

// A loss beyond the noise says more about a card than a larger one within it, and a provisional
// one says the least.
std::tuple<bool, bool, double> WeightOf(const FleetRanking::Comparison& comparison) {
  return {!comparison.provisional, comparison.percent_worse > 0 && !comparison.is_within_noise(),
          comparison.percent_worse};
}

}  // namespace

std::string CardOf(std::string_view device) {
  if (device.find('>') == std::string_view::npos) return std::string(device);
  const DeviceLink link = DeviceLink::Parse(device);
  const auto card = std::ranges::find_if(
      link.ends, [](const std::string& end) { return !end.starts_with(kCpuDevice); });
  return card == link.ends.end() ? link.from() : *card;
}

std::optional<double> PercentWorse(double level, double reference, Better better) {
  if (level == reference) return 0;
  const std::optional<double> percent = PercentChange(reference, level);
  return percent && better == Better::kHigher ? -*percent : percent;
}

bool FleetRanking::Comparison::is_within_noise() const {
  return !series->regressed &&
         RatioPercent(level, peer_median) <= LeastLossBeyondNoise(series->level.noise_percent);
}

FleetRanking::FleetRanking(const QuestionContext& context, const RankQuery& query)
    : context_(context), regressed_levels_(context.store.Open<RankQueries>().RegressedLevels()) {
  Read(query.filter);
  if (NeedsProvisionalLevels()) AddProvisionalLevels();
  ChooseSamples();
  for (Card& card : cards_) Assess(card, query.since);
  std::ranges::sort(cards_, {}, [](const Card& card) {
    return std::tuple<double, const DevicePlace&>(
        card.worst ? -card.worst->percent_worse : HUGE_VAL, card.place);
  });
}

void FleetRanking::Read(const SeriesFilter& filter) {
  Store& store = context_.store;
  PlaceIndex places;
  std::vector<std::size_t> place_of;
  series_.reserve(static_cast<std::size_t>(store.series().Count()));
  store.Open<RankQueries>().ForEachLevel(
      [&](std::string_view host, std::string_view device, const SeriesLevel& series) {
        series_.push_back(series);
        place_of.push_back(places.NumberOf(host, device));
      });

  const SeriesFilter named{.words = filter.words, .host = filter.host, .id = filter.id};
  const bool names_all = named == SeriesFilter();
  const std::vector<SeriesId> ids = names_all ? std::vector<SeriesId>() : store.series().Ids(named);
  const Selector& selector = filter.selector;
  Selection selection = store.Open<SelectionQueries>().Select(selector);
  Selection hosts = store.Open<SelectionQueries>().Select({selector.hosts, selector.labels});
  std::unordered_map<std::int64_t, bool> group_has_model;
  const auto is_selected = [&](const SeriesLevel& series, const DevicePlace& place) {
    if (!names_all && !std::ranges::binary_search(ids, series.level.series)) return false;
    if (!hosts.HasHost(place.host)) return false;
    if (selector.model.empty()) return true;
    if (series.group == 0) return selection.Has(place.host, place.device, series.level.series);
    // A group knows its model, which saves asking about each member.
    const auto [known, is_new] = group_has_model.try_emplace(series.group);
    if (is_new) known->second = MatchesModel(selector.model, NameOf(series.group).model);
    return known->second;
  };

  PlaceIndex card_numbers;
  for (std::size_t i = 0; i < series_.size(); ++i) {
    const SeriesLevel& series = series_[i];
    const DevicePlace& place = places[place_of[i]];
    if (series.group != 0) groups_[series.group].sample.push_back(&series);
    if (!is_selected(series, place)) continue;
    const bool is_link = place.device.find('>') != std::string::npos;
    const std::size_t card = is_link ? card_numbers.NumberOf(place.host, CardOf(place.device))
                                     : card_numbers.NumberOf(place.host, place.device);
    if (card == cards_.size()) cards_.push_back({card_numbers[card]});
    cards_[card].series.push_back(&series);
  }
}

bool FleetRanking::NeedsProvisionalLevels() const {
  const auto lacks_level = [](const Card& card) {
    return std::ranges::all_of(card.series, [](const SeriesLevel* one) { return one->group == 0; });
  };
  return std::ranges::any_of(cards_, lacks_level) &&
         std::ranges::count(series_, std::int64_t{0}, &SeriesLevel::group) <=
             kMostProvisionalLevels;
}

// These levels become other cards' peers only in a group that is of no use without them.
void FleetRanking::AddProvisionalLevels() {
  std::map<std::string, std::int64_t> ids;
  for (auto& [id, group] : groups_) {
    ids[context_.store.Open<RankQueries>().GroupText(id)] = id;
    group.provisional = group.sample.size() < kSmallestUsefulGroup;
  }
  for (SeriesLevel& series : series_) {
    if (series.group != 0) continue;
    const auto found = ReadProvisionalLevel(context_, series.level.series);
    if (!found) continue;
    // The ids of stored groups are positive.
    const auto [known, is_new] = ids.try_emplace(found->group, -1 - std::ssize(ids));
    Group& group = groups_[known->second];
    if (is_new) group = {.name = NameOfPeerGroup(found->group), .provisional = true};
    series.level = found->level;
    series.group = known->second;
    series.order = found->order;
    provisional_.insert(series.level.series);
    if (group.provisional) group.sample.push_back(&series);
  }
}

// The samples are those that PeerTable::Peers gives, without a query for each group.
void FleetRanking::ChooseSamples() {
  for (auto& [id, group] : groups_) {
    if (std::ssize(group.sample) > kMostPeers) {
      std::ranges::nth_element(group.sample, group.sample.begin() + kMostPeers, {},
                               &SeriesLevel::order);
      group.sample.resize(kMostPeers);
    }
    std::ranges::sort(group.sample, {}, &SeriesLevel::order);
    for (const SeriesLevel* member : group.sample) {
      if (member->level.baseline > 0) group.levels.push_back(member->level);
    }
    group.middle = MiddlePeer(0, group.levels);
  }
}

void FleetRanking::Assess(Card& card, std::optional<TimePoint> since) {
  bool has_run = false;
  bool has_level = false;
  for (const SeriesLevel* series : card.series) {
    if (since && series->time < *since) continue;
    has_run = true;
    if (series->group == 0) continue;
    has_level = true;
    const std::optional<Comparison> one = Compare(*series);
    if (one && (!card.worst || WeightOf(*one) > WeightOf(*card.worst))) card.worst = one;
  }
  if (std::ranges::any_of(card.series, HasFailed)) ++counts_.broken;
  if (card.worst) {
    ++counts_.ranked;
    if (card.worst->provisional) ++counts_.provisional;
    if (IsStale(*card.worst->series)) ++counts_.stale;
  } else if (has_run) {
    ++(has_level ? counts_.too_few_peers : counts_.without_level);
  } else {
    ++counts_.not_since;
  }
}

std::optional<FleetRanking::Comparison> FleetRanking::Compare(const SeriesLevel& series) {
  const Group& group = groups_.at(series.group);
  const SeriesId id = series.level.series;
  const bool is_provisional = provisional_.contains(id);
  const bool is_in_sample = series.order <= group.sample.back()->order &&
                            series.level.baseline > 0 && (group.provisional || !is_provisional);
  const std::optional<PeerLevel> middle =
      is_in_sample ? MiddlePeer(id, group.levels) : group.middle;
  if (!middle) return std::nullopt;
  const double level = LevelOf(series);
  const std::optional<double> percent = PercentWorse(level, middle->baseline, series.better);
  if (!percent) return std::nullopt;
  const int peers = static_cast<int>(group.levels.size()) - (is_in_sample ? 1 : 0);
  return Comparison{&series, level,    middle->baseline,
                    peers,   *percent, is_provisional || group.provisional};
}

// The comparison with peers leaves out a series' own regression, which has its own incident.
double FleetRanking::LevelOf(const SeriesLevel& series) {
  if (!series.regressed) return series.level.best;
  const SeriesId id = series.level.series;
  if (const auto stated = regressed_levels_.find(id); stated != regressed_levels_.end()) {
    return stated->second;
  }
  // The regression waits for extra runs, and is no finding yet.
  Store& store = context_.store;
  const SeriesState state = ReadSeriesState(store, store.series().Get(id), context_.settings.rules);
  const std::optional<Regression>& regression = state.levels().regression();
  return regression ? regression->level : series.level.best;
}

const PeerGroupName& FleetRanking::NameOf(std::int64_t group) {
  std::optional<PeerGroupName>& name = groups_[group].name;
  if (!name) name = NameOfPeerGroup(context_.store.Open<RankQueries>().GroupText(group));
  return *name;
}

bool FleetRanking::IsStale(const SeriesLevel& series) const {
  return context_.now - series.time > context_.settings.unmeasured_after;
}

Ranking FleetRanking::Part(std::size_t first, std::size_t most) {
  Ranking ranking{context_.now, context_.settings.unmeasured_after, counts_};
  for (std::size_t i = first; i < cards_.size() && cards_[i].worst && i - first < most; ++i) {
    const Comparison& worst = *cards_[i].worst;
    const SeriesLevel& stored = *worst.series;
    const Series series = context_.store.series().Get(stored.level.series);
    const PeerGroupName& name = NameOf(stored.group);
    ranking.cards.push_back({.series = series,
                             .device = cards_[i].place.device,
                             .model = name.model,
                             .conditions = name.conditions,
                             .level = worst.level,
                             .peer_median = worst.peer_median,
                             .peers = worst.peers,
                             .percent_worse = worst.percent_worse,
                             .noise_percent = stored.level.noise_percent,
                             .within_noise = worst.is_within_noise(),
                             .last_run = stored.time,
                             .stale = IsStale(stored),
                             .outcome = stored.outcome,
                             .regressed = stored.regressed,
                             .accepted = stored.level.accepted,
                             .incident = context_.store.Open<RankQueries>().OpenIncidentOf(series),
                             .provisional = worst.provisional});
  }
  return ranking;
}

std::map<std::string, std::vector<double>> FleetRanking::ByModel() {
  std::map<std::string, std::vector<double>> models;
  for (auto card = cards_.rbegin(); card != cards_.rend(); ++card) {
    if (!card->worst) continue;
    models[NameOf(card->worst->series->group).model].push_back(card->worst->percent_worse);
  }
  return models;
}

Ranking RankCards(const QuestionContext& context, const RankQuery& query) {
  constexpr int kUsualCards = 10;
  return FleetRanking(context, query)
      .Part(0, static_cast<std::size_t>(query.most > 0 ? query.most : kUsualCards));
}

}  // namespace benchwatch::daemon
