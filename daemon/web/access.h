#pragma once

// Who may see the dashboard.

#include <string>

#include "daemon/web/http.h"

namespace benchwatch::daemon {

// Whether `request` was addressed to loopback or to `public_host`. One that was not may come from a
// page whose own name has been pointed at this machine.
bool NamesThisHost(const HttpRequest& request, const std::string& public_host);

// From `Authorization: Bearer`, or else from the cookie. Empty if there is none.
std::string TokenOf(const HttpRequest& request);

// Sends the browser on to `next`, a Link, with `token` in its cookie. An empty token signs it out.
HttpResponse RedirectWithCookie(const std::string& next, const std::string& token, bool tls);

}  // namespace benchwatch::daemon
