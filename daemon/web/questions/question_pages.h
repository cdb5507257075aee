#pragma once

// Each function throws InputError for a param that is wrong.

#include <string>

#include "daemon/web/pages.h"

namespace benchwatch::daemon {

// What `benchwatch rank` lists, and how each model's cards are distributed.
Page RankPage(const PageContext& context);

// What `benchwatch report` prints, for report.html and report.md.
HttpResponse ReportResponse(const PageContext& context, const std::string& store_problem);

// Empty for a device without a name.
std::string DeviceReportLink(const std::string& host, const std::string& device);

}  // namespace benchwatch::daemon
