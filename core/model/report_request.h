#pragma once

#include <string>

#include "core/model/selection/period.h"
#include "core/model/selection/selector.h"

namespace benchwatch {

// The numbers are sent as they are.
enum class ReportFormat { kMarkdown = 1, kHtml = 2 };

// Asks for the report of the selected fleet or, with a `device`, of one card.
struct ReportRequest {
  Selector selector;
  // Without a start, the fleet's report covers a week, and a card's covers all that is stored.
  Period period;
  std::string device;  // The start of its id, its serial number, or its number on its host.
  ReportFormat format = ReportFormat::kMarkdown;
};

}  // namespace benchwatch
