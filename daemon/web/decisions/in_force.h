#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "daemon/store/selection.h"
#include "daemon/web/decisions/forms.h"
#include "daemon/web/pages.h"

namespace benchwatch::daemon {

// A decision that still has an effect, and that will end.
struct StandingDecision {
  std::string word;  // For a badge: "muted".
  std::string text;  // Who decided what, why, and until when.
  // It covers `hosts` with all that is on them, or else what `pattern` matches.
  SeriesPattern pattern;
  std::set<std::string> hosts;
  std::optional<TimePoint> until;
  std::optional<ActionForm> undo;
  bool is_planned = false;  // It has yet to begin.
};

using StandingDecisions = std::vector<const StandingDecision*>;

// The mutes, pauses, maintenance windows and requests to run that stand, for the time of one
// request.
class DecisionsInForce {
 public:
  explicit DecisionsInForce(const PageContext& context);

  [[nodiscard]] StandingDecisions All() const;
  // Those that cover any of `subjects`, which are series on `host` or are made by SubjectOf.
  StandingDecisions On(const std::string& host, std::span<const Series> subjects);
  StandingDecisions On(const Series& subject) { return On(subject.key.host, {&subject, 1}); }
  // Those that cover any of the incident's open findings.
  StandingDecisions On(const Incident& incident);
  // The words of those: "paused", or "partly muted" if some open findings are not.
  std::string WordsOn(const Incident& incident);

 private:
  struct Entry {
    StandingDecision decision;
    HostList host_list;
    SeriesPattern rest;   // The pattern without its hosts.
    Selection selection;  // By the pattern's labels and model.
  };

  void Add(StandingDecision decision);
  void AddMutes();
  void AddMaintenance();
  void AddHostRequests();

  const PageContext& context_;
  std::vector<Entry> entries_;
};

// The words of `decisions`, each once: "muted, paused".
std::string WordsOf(const StandingDecisions& decisions);

// The value of "in_force" in in_force.html. With a `host`, a pause can be ended on that host alone.
Json InForceValues(std::span<const StandingDecision* const> decisions, TimePoint now,
                   const std::string& host = "");

}  // namespace benchwatch::daemon
