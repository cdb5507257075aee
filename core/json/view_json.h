#pragma once

// The output of --json, and the webhook's body. docs/reference/formats.md defines them; fields may
// be added, but never removed or given another meaning.

#include "core/json/json.h"
#include "core/model/incident.h"
#include "core/model/token.h"
#include "core/model/views.h"

namespace benchwatch {

Json ToJson(const Incident& incident);
Json ToJson(const Action& action);
Json ToJson(const Detection& detection);
Json ToJson(const Token& token);
Json ToJson(const Notice& notice);
Json ToJson(const Status& status);
Json ToJson(const Histories& histories);

}  // namespace benchwatch
