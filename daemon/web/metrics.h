#pragma once

#include <string>

#include "daemon/web/pages.h"
#include "daemon/web/web_server.h"

namespace benchwatch::daemon {

// In Prometheus's text format, version 0.0.4. docs/reference/http.md lists them.
std::string RenderMetrics(const PageContext& context, const WebContext& web, bool per_series);

}  // namespace benchwatch::daemon
