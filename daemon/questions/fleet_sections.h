#pragma once

// The sections of the fleet's report. Each function adds its sections to the document, and its
// sentences to the summary.

#include "core/report/document/document.h"
#include "daemon/questions/fleet_ranking.h"
#include "daemon/store/selection.h"

namespace benchwatch::daemon {

// The machines and the period that a report is about.
struct ReportScope {
  const QuestionContext& context;
  Selection& selection;
  TimePoint since;
  TimePoint until;  // Not included.
};

// Defined in incident_section.cc.
void AddIncidents(const ReportScope& scope, Document& document);

// Defined in coverage_sections.cc. It adds the versions in use too.
void AddCoverage(const ReportScope& scope, const FleetRanking& ranking, Document& document);

}  // namespace benchwatch::daemon
