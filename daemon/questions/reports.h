#pragma once

// The documents of `benchwatch report`. Each function throws InputError for a bad request.

#include <string>

#include "core/model/report_request.h"
#include "core/report/document/document.h"
#include "daemon/questions/question_context.h"

namespace benchwatch::daemon {

// Its size is bounded, whatever the size of the fleet.
Document FleetReport(const QuestionContext& context, const Selector& selector,
                     const Period& period);

// It names no other machine, since it is meant for a vendor.
Document DeviceReport(const QuestionContext& context, const ReportRequest& request);

// The one that `request` asks for, in its format.
std::string WriteReport(const QuestionContext& context, const ReportRequest& request);

// The address of a fleet's report on the dashboard at `public_url`. Empty if that is.
std::string LinkToReport(const std::string& public_url, const Selector& selector,
                         const Period& period);

}  // namespace benchwatch::daemon
