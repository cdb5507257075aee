#include "daemon/web/decisions/in_force.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/model/trigger.h"
#include "daemon/store/fleet/maintenance_table.h"
#include "daemon/store/overview/decision_queries.h"

namespace benchwatch::daemon {
namespace {

// A mute of an incident may name hundreds of hosts, which would hide its end and its reason.
std::string BriefSentence(Action action) {
  constexpr std::size_t kLongestHosts = 200;
  std::string& hosts = action.pattern.host;
  if (hosts.size() > kLongestHosts) {
    hosts = Shortened(hosts, kLongestHosts) + " (the page of decisions has the rest)";
  }
  return Sentence(action);
}

StandingDecision PauseUntil(TimePoint until, const std::string& reason) {
  return {.word = "paused",
          .text = reason,
          .until = until,
          .undo = ActionForm{ActionKind::kResume,
                             "Resume",
                             "Lets all hosts of this pause measure again.",
                             {{"pause", std::to_string(ToMicros(until))}}}};
}

}  // namespace

DecisionsInForce::DecisionsInForce(const PageContext& context) : context_(context) {
  AddHostRequests();
  AddMutes();
  AddMaintenance();
}

void DecisionsInForce::Add(StandingDecision decision) {
  SeriesPattern rest = decision.pattern;
  HostList host_list(std::exchange(rest.host, ""));
  Selection selection =
      context_.store.Open<SelectionQueries>().Select({.labels = rest.labels, .model = rest.model});
  entries_.push_back(
      {std::move(decision), std::move(host_list), std::move(rest), std::move(selection)});
}

void DecisionsInForce::AddMutes() {
  for (const Action& mute : context_.store.actions().Mutes(context_.now)) {
    Add({.word = "muted",
         .text = BriefSentence(mute),
         .pattern = mute.pattern,
         .until = mute.expires,
         .undo = ActionForm{ActionKind::kUnmute,
                            "End the mute",
                            "Ends this mute everywhere, and announces what is still open.",
                            {{"mute", std::to_string(mute.id)}}}});
  }
}

void DecisionsInForce::AddMaintenance() {
  const auto table = context_.store.Open<MaintenanceTable>();
  for (const MaintenanceWindow& window : table.Unfinished()) {
    if (window.ends <= context_.now) continue;
    const bool is_planned = window.begins > context_.now;
    const std::vector<std::string> hosts = table.HostsOf(window.action.id);
    Add({.word = is_planned ? "maintenance planned" : "maintenance",
         .text = BriefSentence(window.action),
         .hosts = {hosts.begin(), hosts.end()},
         .until = window.ends,
         .undo = ActionForm{ActionKind::kEndMaintenance,
                            is_planned ? "Cancel the maintenance" : "End the maintenance",
                            "Ends it on all of its hosts, and announces what is still wrong.",
                            {{"maintenance", std::to_string(window.action.id)}}},
         .is_planned = is_planned});
  }
}

// A host's row says what is asked of it. The action that asked has the same time.
void DecisionsInForce::AddHostRequests() {
  const auto queries = context_.store.Open<DecisionQueries>();
  std::map<std::pair<ActionKind, TimePoint>, StandingDecision> asked;
  for (const auto& [host, requests] : queries.Requests(context_.now)) {
    if (const TimePoint until = requests.paused_until; until > context_.now) {
      asked.try_emplace({ActionKind::kPause, until}, PauseUntil(until, requests.pause_reason))
          .first->second.hosts.insert(host);
    }
    if (!requests.triggered) continue;
    StandingDecision& trigger = asked[{ActionKind::kTrigger, *requests.triggered}];
    trigger.word = "asked to run";
    trigger.until = *requests.triggered + kTriggerLifetime;
    trigger.hosts.insert(host);
  }
  queries.ForEachAction([&](const Action& action) {
    if (auto found = asked.extract({action.kind, action.expires.value_or(action.time)})) {
      found.mapped().text = BriefSentence(action);
      Add(std::move(found.mapped()));
    }
    return !asked.empty();
  });
  for (auto& [key, decision] : asked) Add(std::move(decision));
}

StandingDecisions DecisionsInForce::All() const {
  return Collect(entries_, [](const Entry& entry) { return &entry.decision; });
}

StandingDecisions DecisionsInForce::On(const std::string& host, std::span<const Series> subjects) {
  StandingDecisions found;
  for (Entry& entry : entries_) {
    const std::set<std::string>& hosts = entry.decision.hosts;
    if (hosts.empty() ? !entry.host_list.Matches(host) : !hosts.contains(host)) continue;
    const auto is_covered = [&entry](const Series& subject) {
      return entry.selection.Has(subject) && MatchesKey(entry.rest, subject.key);
    };
    if (std::ranges::any_of(subjects, is_covered)) found.push_back(&entry.decision);
  }
  return found;
}

StandingDecisions DecisionsInForce::On(const Incident& incident) {
  std::set<const StandingDecision*> found;  // In the order of `entries_`.
  for (const Finding& finding : incident.findings) {
    if (finding.closed || found.size() == entries_.size()) continue;
    const StandingDecisions on_finding = On(finding.series);
    found.insert(on_finding.begin(), on_finding.end());
  }
  return {found.begin(), found.end()};
}

std::string DecisionsInForce::WordsOn(const Incident& incident) {
  std::map<std::string, std::set<const Finding*>> covered;
  std::size_t open = 0;
  for (const Finding& finding : incident.findings) {
    if (finding.closed) continue;
    ++open;
    for (const StandingDecision* one : On(finding.series)) covered[one->word].insert(&finding);
  }
  const auto words = Collect(covered, [open](const auto& entry) {
    return (entry.second.size() < open ? "partly " : "") + entry.first;
  });
  return Join(words, ", ");
}

std::string WordsOf(const StandingDecisions& decisions) {
  std::set<std::string> words;
  for (const StandingDecision* decision : decisions) words.insert(decision->word);
  return Join({words.begin(), words.end()}, ", ");
}

Json InForceValues(std::span<const StandingDecision* const> decisions, TimePoint now,
                   const std::string& host) {
  return Json::Array(decisions, [&](const StandingDecision* decision) {
    std::vector<ActionForm> forms;
    if (decision->undo) forms.push_back(*decision->undo);
    if (!host.empty() && !forms.empty() && forms.front().kind == ActionKind::kResume) {
      forms.front().effect = fmt::format("Lets {} measure again.", host);
      forms.front().target = {{"name", host}};
    }
    std::vector<std::string> extent;
    if (!decision->hosts.empty() && !decision->is_planned) {
      extent.push_back("in force on " + Count(std::ssize(decision->hosts), "host"));
    }
    if (decision->until) extent.push_back("ends " + Ago(*decision->until, now));
    return Json::Object({{"word", decision->word},
                         {"text", decision->text},
                         {"extent", Join(extent, ", ")},
                         {"forms", FormValues(forms)}});
  });
}

}  // namespace benchwatch::daemon
