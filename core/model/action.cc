#include "core/model/action.h"

#include <fmt/core.h>

#include <array>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/model/wording.h"

namespace benchwatch {

std::string_view ToString(ActionKind kind) {
  constexpr std::array<std::string_view, 7> kNames{"ack",     "accept",  "mute",  "unmute",
                                                   "exclude", "include", "retire"};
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
      return "retired " + Whereabouts({.host = action.filter.host, .device = action.device});
  }
  return "did something that this release does not know";
}

}  // namespace benchwatch
