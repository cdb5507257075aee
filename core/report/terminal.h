#pragma once

// The output of the client's commands for people. Control characters in users' text are escaped.

#include <string>
#include <vector>

#include "core/model/views.h"

namespace benchwatch {

std::string RenderStatus(const Status& status);
std::string RenderIncidents(const std::vector<Incident>& incidents);

std::string RenderActions(const std::vector<Action>& actions);
std::string RenderDetection(const Detection& detection);

// All that is known of one incident, with a plot of `history` within `columns`.
std::string RenderIncident(const Incident& incident, const std::optional<SeriesHistory>& history,
                           int columns);

// A heading, a plot within `columns`, the changes, and the last `listed_runs` runs.
std::string RenderHistory(const SeriesHistory& history, int columns, std::size_t listed_runs);

}  // namespace benchwatch
