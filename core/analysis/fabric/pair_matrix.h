#pragma once

#include <functional>
#include <string>

#include "core/analysis/fabric/fabric_assessment.h"
#include "core/model/fabric/fabric_view.h"

namespace benchwatch {

// The matrices and the NICs of the machines that `is_selected` and the rest of `query` choose.
// Where those are too many for a line each, a line is a group or a block of them. Throws InputError
// if the query names a group that no machine is in.
FabricView ViewOfPairs(const FabricGraph& graph, const FabricAssessment& assessment,
                       const FabricQuery& query,
                       const std::function<bool(const std::string& host)>& is_selected);

}  // namespace benchwatch
