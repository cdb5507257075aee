#include "core/model/action.h"

#include <fmt/core.h>

#include <array>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/model/wording/series_names.h"

namespace benchwatch {
namespace {

std::string Hosts(const Selector& selector) {
  const bool by_name_alone = selector.labels.empty() && selector.model.empty();
  return by_name_alone ? selector.hosts : "the hosts with " + ToString(selector);
}

std::string Hosts(const Action& action) {
  return fmt::format("{} ({})", Hosts(action.pattern.selector()), Count(action.affected, "host"));
}

std::string Retired(const Action& action) {
  Selector selector = action.filter.selector;
  if (!action.filter.host.empty()) selector.hosts = action.filter.host;
  if (!selector.model.empty()) return "the devices with " + ToString(selector);
  return DescribeLocation({.host = Hosts(selector), .device = action.device});
}

std::string NamedSeries(const Action& action) {
  if (action.series_names.empty()) return fmt::format("{} series", action.series_count);
  if (action.series_count == 1) return action.series_names.front();
  return fmt::format("{} and {} more series", action.series_names.front(), action.series_count - 1);
}

}  // namespace

std::string_view ToString(ActionKind kind) {
  constexpr std::array<std::string_view, 17> kNames{
      "ack",           "accept",        "mute",        "unmute",      "exclude",        "include",
      "retire",        "pause",         "resume",      "trigger",     "redate",         "rename",
      "retire-series", "delete-series", "undo-import", "maintenance", "end-maintenance"};
  return NameOf(kind, kNames);
}

std::string Describe(const Action& action) {
  switch (action.kind) {
    case ActionKind::kAcknowledge:
      return fmt::format("acknowledged incident #{}", action.incident);
    case ActionKind::kAccept:
      return fmt::format("accepted incident #{}", action.incident);
    case ActionKind::kMute:
      return fmt::format("muted {} until {} UTC, as mute {}", ToString(action.pattern),
                         FormatSeconds(action.expires.value_or(action.time)), action.id);
    case ActionKind::kUnmute:
      return fmt::format("ended mute {}", action.undoes);
    case ActionKind::kExclude:
    case ActionKind::kInclude:
      return fmt::format("{}d {} of run {}", ToString(action.kind),
                         Count(action.affected, "measurement"), action.run);
    case ActionKind::kRetire:
      return "retired " + Retired(action);
    case ActionKind::kPause:
      return fmt::format("paused {} until {} UTC", Hosts(action),
                         FormatSeconds(action.expires.value_or(action.time)));
    case ActionKind::kResume:
      return "resumed " + Hosts(action);
    case ActionKind::kTrigger:
      return fmt::format("asked {} to run {}", Hosts(action),
                         action.job.empty() ? "every job" : action.job);
    case ActionKind::kMaintenance:
      return fmt::format("set maintenance {} for {}, from {} until {} UTC", action.id,
                         Hosts(action), FormatSeconds(action.starts.value_or(action.time)),
                         FormatSeconds(action.expires.value_or(action.time)));
    case ActionKind::kEndMaintenance:
      return fmt::format("ended maintenance {} for {}", action.undoes, Hosts(action));
    case ActionKind::kRedate:
      return fmt::format(
          "redated {} from the future{}", Count(action.affected, "measurement"),
          action.filter.id == 0 ? "" : fmt::format(" in series {}", action.filter.id));
    case ActionKind::kRename:
      return fmt::format("renamed {} to {}: {} series with {}{}", action.benchmark, action.new_name,
                         action.series_count, Count(action.affected, "result"),
                         action.merged == 0
                             ? ""
                             : fmt::format("; {} joined a series of that name", action.merged));
    case ActionKind::kRetireSeries:
      return "retired " + NamedSeries(action);
    case ActionKind::kDeleteSeries:
      return fmt::format("deleted {}, with {}", NamedSeries(action),
                         Count(action.affected, "result"));
    case ActionKind::kUndoImport:
      return fmt::format("undid import {}, which deleted {} of {} series", action.undoes,
                         Count(action.affected, "result"), action.series_count);
  }
  return "did something that this release does not know";
}

std::string Sentence(const Action& action) {
  return fmt::format("{} {}{}{}", action.who, Describe(action), action.why.empty() ? "" : ": ",
                     action.why);
}

}  // namespace benchwatch
