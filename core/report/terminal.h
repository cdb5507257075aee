#pragma once

// What the client's commands print for people. Users' text in it cannot steer a terminal.

#include <string>
#include <vector>

#include "core/model/views.h"

namespace benchwatch {

std::string RenderStatus(const Status& status);
std::string RenderIncidents(const std::vector<Incident>& incidents);

std::string RenderActions(const std::vector<Action>& actions);
std::string RenderDetection(const Detection& detection);

// All that is known of one incident, with a plot of `history` within `columns`.
std::string RenderStory(const Incident& incident, const std::optional<SeriesHistory>& history,
                        int columns);

// A heading, a plot within `columns`, the changes, and the last `listed_runs` runs.
std::string RenderHistory(const SeriesHistory& history, int columns, std::size_t listed_runs);

}  // namespace benchwatch
