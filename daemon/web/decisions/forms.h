#pragma once

// The forms with which an admin makes decisions. posted_action.h reads what they send.

#include <string>
#include <vector>

#include "core/json/json.h"
#include "core/model/action.h"

namespace benchwatch::daemon {

struct ActionForm {
  ActionKind kind = ActionKind::kAcknowledge;
  std::string label;   // Of its button.
  std::string effect;  // A sentence that says what it will do.
  // The params that say what it applies to. Without any, the form asks for a selection of hosts.
  TextMap target;
  std::vector<std::string> jobs;  // For kTrigger, the jobs that one may choose from.
};

// The value of "forms" in forms.html, which shows them only to an admin.
Json FormValues(const std::vector<ActionForm>& forms);

// The `effect` of a mute.
std::string MuteEffect(const SeriesPattern& pattern);

// Mute, and for hosts with an agent also pause and run now. `hosts` says in words what `target` is.
std::vector<ActionForm> HostForms(const std::string& hosts, const TextMap& target, bool has_agent,
                                  const std::vector<std::string>& jobs);

}  // namespace benchwatch::daemon
