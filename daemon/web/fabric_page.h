#pragma once

#include "daemon/web/pages.h"

namespace benchwatch::daemon {

// Throws InputError for a param that is wrong.
Page FabricPage(const PageContext& context);

// Adds the values for links.html: the NICs and the GPU links of `host`.
void AddLinks(const PageContext& context, const std::string& host, Json& values);

}  // namespace benchwatch::daemon
