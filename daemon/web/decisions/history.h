#pragma once

// Which of the actions that people have taken concern a host or a series.

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daemon/store/overview/decision_queries.h"
#include "daemon/store/selection.h"
#include "daemon/web/pages.h"

namespace benchwatch::daemon {

class DecisionHistory {
 public:
  using Test = std::function<bool(const Action&)>;

  // `subject` is a series, or a host or a device as SubjectOf makes it.
  DecisionHistory(Store& store, Series subject) : store_(store), subject_(std::move(subject)) {}

  // The newest `most` that concern the subject and are `wanted`, from `since` on. Newest first.
  std::vector<Action> Latest(std::size_t most, const Test& wanted = nullptr,
                             TimePoint since = TimePoint::min());

  // Each gives the time and the Sentence of the action that is responsible, or else `otherwise`.
  std::string WhoRetired(const std::string& otherwise);
  std::string WhoExcluded(const RunNames& run, const std::string& otherwise);

  // The page that lists them all.
  [[nodiscard]] std::string link() const;

 private:
  bool Concerns(const Action& action);
  bool MatchesPattern(const SeriesPattern& pattern);
  bool MatchesFilter(const Action& action);
  bool IsSelected(const Selector& selector);
  bool HasIncident(IncidentId id);
  bool HasExcludedRun(const std::string& name);

  Store& store_;
  Series subject_;
  // These are read when they are first needed.
  std::map<std::string, bool> selectors_;
  std::optional<std::set<IncidentId>> incidents_;
  std::optional<std::vector<RunNames>> excluded_;
  std::optional<std::vector<Series>> series_on_host_;
};

// The value of "past" in history.html.
Json PastValues(std::span<const Action> actions);

// The value of "decided" in history.html: the latest few decisions about `subject`.
Json RecentDecisions(const PageContext& context, const Series& subject);

}  // namespace benchwatch::daemon
