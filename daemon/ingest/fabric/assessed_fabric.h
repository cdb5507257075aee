#pragma once

#include <utility>
#include <vector>

#include "core/analysis/fabric/fabric_assessment.h"

namespace benchwatch::daemon {

// An assessment, with the tests that it rests on. It never changes, so threads may share it.
struct AssessedFabric {
  AssessedFabric(std::vector<PairedHistory> of_all_nics, TimePoint now)
      : histories(std::move(of_all_nics)),
        graph(histories),
        assessment(AssessFabric(graph, CulpritSearch(graph, now - kLongestTrace))) {}

  std::vector<PairedHistory> histories;
  FabricGraph graph;
  FabricAssessment assessment;
};

}  // namespace benchwatch::daemon
