#include "daemon/web/decisions/posted_action.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/model/selection/host_list.h"
#include "core/model/wording/series_names.h"
#include "daemon/store/overview/decision_queries.h"
#include "daemon/web/questions/selector_params.h"

namespace benchwatch::daemon {
namespace {

constexpr std::array kPostedKinds{
    ActionKind::kAcknowledge, ActionKind::kAccept,        ActionKind::kMute,  ActionKind::kUnmute,
    ActionKind::kExclude,     ActionKind::kInclude,       ActionKind::kPause, ActionKind::kResume,
    ActionKind::kTrigger,     ActionKind::kEndMaintenance};

// A shell pattern that matches only `text`.
std::string LiteralPattern(const std::string& text) {
  std::string pattern;
  for (const char letter : text) {
    const bool is_special = letter == '*' || letter == '?' || letter == '[';
    pattern += is_special ? fmt::format("[{}]", letter) : std::string(1, letter);
  }
  return pattern;
}

std::string PostedText(const HttpRequest& request, const std::string& name, const char* remedy) {
  std::string text = request.Param(name);
  if (Trim(text).empty()) throw InputError({fmt::format("\"{}\" is missing", name), remedy});
  return text;
}

std::int64_t PostedNumber(const HttpRequest& request, const std::string& name) {
  const std::int64_t number = ParseInteger(request.Param(name)).value_or(0);
  if (number > 0) return number;
  throw InputError(name, {"a number is needed here", "use the dashboard's own form"});
}

ActionKind PostedKind(const HttpRequest& request) {
  PostedText(request, "do", "use the dashboard's own form");
  const auto names =
      Collect(kPostedKinds, [](ActionKind kind) { return std::string(ToString(kind)); });
  const auto chosen = std::ranges::find(names, Choice(request, "do", names));
  return kPostedKinds.at(static_cast<std::size_t>(chosen - names.begin()));
}

TimePoint PostedEnd(const PageContext& context) {
  const std::string text = context.request.Param("for");
  const auto length = ParseDuration(text);
  if (length >= std::chrono::seconds(1)) return context.now + *length;
  throw InputError({fmt::format("\"{}\" is not a length of time", text), "write 30m, 4h or 2d"});
}

// The hosts whose pause ends at the time that the form gives.
std::string PausedHosts(const PageContext& context) {
  const TimePoint until = FromMicros(PostedNumber(context.request, "pause"));
  std::vector<std::string> hosts;
  for (const auto& [host, requests] : context.store.Open<DecisionQueries>().Requests(context.now)) {
    if (requests.paused_until == until) hosts.push_back(host);
  }
  if (hosts.empty()) throw InputError({"that pause has ended already"});
  return HostListOf(hosts);
}

SeriesPattern PostedPattern(const PageContext& context) {
  const HttpRequest& request = context.request;
  if (request.params.contains("series")) return PatternOf(SeriesInParam(context).key);
  if (request.params.contains("incident")) {
    return PatternOf(context.store.incidents().Get(PostedNumber(request, "incident")));
  }
  if (request.params.contains("pause")) return {.host = PausedHosts(context)};
  if (request.params.contains("name")) return {.host = HostListOf({request.Param("name")})};
  return PatternFor(SelectorOf(request));
}

// An empty pattern would select everything, which nobody should get by leaving fields empty.
SeriesPattern NonEmpty(SeriesPattern pattern) {
  if (pattern != SeriesPattern()) return pattern;
  throw InputError({"no hosts are named", "give hosts, a label or a model; * is every host"});
}

}  // namespace

SeriesPattern PatternOf(const SeriesKey& key) {
  return {.host = HostListOf({key.host}),
          .device = LiteralPattern(key.device),
          .benchmark = key.benchmark.empty() ? "" : LiteralPattern(Label(key)),
          .metric = LiteralPattern(key.metric)};
}

SeriesPattern PatternOf(const Incident& incident) {
  const std::vector<const Finding*> findings = CurrentFindings(incident);
  const SeriesKey& first = findings.front()->series.key;
  if (findings.size() == 1) return PatternOf(first);
  const auto if_shared = [&](std::string SeriesKey::*part) {
    const auto is_same = [&](const Finding* one) { return one->series.key.*part == first.*part; };
    return std::ranges::all_of(findings, is_same) ? LiteralPattern(first.*part) : "";
  };
  // No list can name a result that has no host.
  const std::vector<std::string> hosts = HostsOf(incident);
  return {.host = hosts.front().empty() ? "" : HostListOf(hosts),
          .device = if_shared(&SeriesKey::device),
          .benchmark = if_shared(&SeriesKey::benchmark)};
}

Action ReadPostedAction(const PageContext& context) {
  const HttpRequest& request = context.request;
  for (const auto& [name, value] : request.params) {
    if (!IsUtf8(value)) throw InputError(Printable(name), {"this is not UTF-8 text"});
  }
  Action action{.kind = PostedKind(request), .why = std::string(Trim(request.Param("why")))};
  if (action.why.empty()) {
    throw InputError({"a decision needs a reason", "say why, for whoever reads this later"});
  }
  switch (action.kind) {
    case ActionKind::kAcknowledge:
    case ActionKind::kAccept:
      action.incident = PostedNumber(request, "incident");
      break;
    case ActionKind::kMute:
      action.pattern = NonEmpty(PostedPattern(context));
      break;
    case ActionKind::kUnmute:
      action.undoes = PostedNumber(request, "mute");
      break;
    case ActionKind::kEndMaintenance:
      action.undoes = PostedNumber(request, "maintenance");
      break;
    case ActionKind::kExclude:
    case ActionKind::kInclude:
      action.filter.id = SeriesInParam(context).id;
      action.run = PostedText(request, "run", "pick a run on the page of its series");
      break;
    default:
      action.pattern = NonEmpty(PatternFor(PostedPattern(context).selector()));
  }
  if (action.kind == ActionKind::kTrigger) action.job = LiteralPattern(request.Param("job"));
  if (action.kind == ActionKind::kMute || action.kind == ActionKind::kPause) {
    action.expires = PostedEnd(context);
  }
  return action;
}

}  // namespace benchwatch::daemon
