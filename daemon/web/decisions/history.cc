#include "daemon/web/decisions/history.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "core/base/time_text.h"
#include "core/model/hardware/device_link.h"
#include "daemon/store/overview/incident_queries.h"

namespace benchwatch::daemon {
namespace {

bool IsNameOf(const std::string& name, const RunNames& run) {
  return name == run.label || run.id.starts_with(name);
}

std::string DatedSentence(const std::vector<Action>& actions, const std::string& otherwise) {
  if (actions.empty()) return otherwise;
  return fmt::format("On {} UTC, {}", FormatSeconds(actions.front().time),
                     Sentence(actions.front()));
}

}  // namespace

std::vector<Action> DecisionHistory::Latest(std::size_t most, const Test& wanted, TimePoint since) {
  std::vector<Action> actions;
  store_.Open<DecisionQueries>().ForEachAction([&](Action action) {
    if (action.time < since) return false;
    if ((!wanted || wanted(action)) && Concerns(action)) actions.push_back(std::move(action));
    return actions.size() < most;
  });
  return actions;
}

std::string DecisionHistory::WhoRetired(const std::string& otherwise) {
  const auto retires = [](const Action& action) {
    return action.kind == ActionKind::kRetire || action.kind == ActionKind::kRetireSeries ||
           action.kind == ActionKind::kDeleteSeries;
  };
  return DatedSentence(Latest(1, retires), otherwise);
}

std::string DecisionHistory::WhoExcluded(const RunNames& run, const std::string& otherwise) {
  const auto excludes = [&run](const Action& action) {
    return action.kind == ActionKind::kExclude && IsNameOf(action.run, run);
  };
  return DatedSentence(Latest(1, excludes), otherwise);
}

std::string DecisionHistory::link() const {
  return Link("decisions", subject_.id == 0 ? TextMap{{"name", subject_.key.host}}
                                            : TextMap{{"series", std::to_string(subject_.id)}});
}

bool DecisionHistory::Concerns(const Action& action) {
  switch (action.kind) {
    case ActionKind::kAcknowledge:
    case ActionKind::kAccept:
      return HasIncident(action.incident);
    case ActionKind::kMute:
      return MatchesPattern(action.pattern);
    case ActionKind::kUnmute: {
      const auto mute = store_.Open<DecisionQueries>().FindAction(action.undoes);
      return mute && MatchesPattern(mute->pattern);
    }
    case ActionKind::kExclude:
    case ActionKind::kInclude:
      return MatchesFilter(action) &&
             (subject_.id == 0 || action.filter.id != 0 || HasExcludedRun(action.run));
    case ActionKind::kUndoImport:
      return false;
    default:
      return action.pattern == SeriesPattern() ? MatchesFilter(action)
                                               : MatchesPattern(action.pattern);
  }
}

bool DecisionHistory::MatchesPattern(const SeriesPattern& pattern) {
  if (!IsSelected(pattern.selector())) return false;
  if (MatchesKey(pattern, subject_.key)) return true;
  if (subject_.id != 0) return false;
  if (!series_on_host_) {
    series_on_host_ = store_.series().List({.host = subject_.key.host},
                                           std::numeric_limits<int>::max(), /*retired_too=*/true);
  }
  return std::ranges::any_of(
      *series_on_host_, [&pattern](const Series& one) { return MatchesKey(pattern, one.key); });
}

bool DecisionHistory::MatchesFilter(const Action& action) {
  const SeriesKey& key = subject_.key;
  SeriesFilter filter = action.filter;
  if (!filter.host.empty() && filter.host != key.host) return false;
  if (!IsSelected(filter.selector)) return false;
  const bool is_whole_host = subject_.id == 0 && key.device.empty();
  if (!is_whole_host && !action.device.empty() &&
      !DeviceLink::Parse(key.device).Touches(action.device)) {
    return false;
  }
  if (subject_.id != 0) {
    if (filter.id != 0) return filter.id == subject_.id;
    if (!action.benchmark.empty() && key.benchmark != action.benchmark &&
        key.benchmark != action.new_name) {
      return false;
    }
    filter.id = subject_.id;
  }
  if (action.filter.words.empty() && action.filter.id == 0) return true;
  filter.host = key.host;
  return store_.series().CountMatching(filter, /*retired_too=*/true) > 0;
}

bool DecisionHistory::IsSelected(const Selector& selector) {
  const auto [known, is_new] = selectors_.try_emplace(ToString(selector));
  if (!is_new) return known->second;
  // An old action may have hosts that are no valid list, and so must not be checked as one.
  const auto queries = store_.Open<SelectionQueries>();
  return known->second =
             MatchesHosts(selector.hosts, subject_.key.host) &&
             queries.Select({.labels = selector.labels, .model = selector.model}).Has(subject_);
}

bool DecisionHistory::HasIncident(IncidentId id) {
  if (!incidents_) {
    const std::vector<IncidentId> ids = store_.Open<IncidentQueries>().About(subject_);
    incidents_.emplace(ids.begin(), ids.end());
  }
  return incidents_->contains(id);
}

bool DecisionHistory::HasExcludedRun(const std::string& name) {
  if (!excluded_) excluded_ = store_.Open<DecisionQueries>().ExcludedRuns(subject_.id);
  return std::ranges::any_of(*excluded_,
                             [&name](const RunNames& run) { return IsNameOf(name, run); });
}

Json PastValues(std::span<const Action> actions) {
  return Json::Array(actions, [](const Action& action) {
    std::string about;
    if (action.incident != 0) about = "incident/" + std::to_string(action.incident);
    if (action.filter.id != 0) about = SeriesLink(action.filter.id);
    return Json::Object(
        {{"time", FormatSeconds(action.time)}, {"text", Sentence(action)}, {"about", about}});
  });
}

Json RecentDecisions(const PageContext& context, const Series& subject) {
  constexpr std::size_t kRecent = 5;
  DecisionHistory history(context.store, subject);
  const std::vector<Action> actions = history.Latest(kRecent + 1);
  if (actions.empty()) return {};
  return Json::Object(
      {{"past", PastValues(std::span(actions).first(std::min(kRecent, actions.size())))},
       {"earlier", actions.size() > kRecent ? history.link() : ""}});
}

}  // namespace benchwatch::daemon
