#include "core/model/result_rules.h"

namespace benchwatch::jobs::command {

ResultRules Rules() { return {.kind = "command", .only_measures = false}; }

}  // namespace benchwatch::jobs::command
