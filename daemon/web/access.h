#pragma once

// Who may see the dashboard, and who may act from it.

#include <string>

#include "daemon/web/http.h"

namespace benchwatch::daemon {

// Whether `request` was addressed to loopback or to `public_host`. One that was not may come from a
// page whose own name has been pointed at this machine.
bool NamesThisHost(const HttpRequest& request, const std::string& public_host);
HttpResponse RefuseUnknownHost(const HttpRequest& request);

// Whether the browser says that a page of this dashboard has sent the form. A form to sign in or
// out may also come from a program, which says nothing.
bool MayBeFromOwnPage(const HttpRequest& request, const std::string& public_host);
bool IsFromOwnPage(const HttpRequest& request, const std::string& public_host);

// A value for forms that only a page sent to the holder of `token` can have. Each call gives
// another one, so that the size of compressed pages says nothing about it.
std::string NewFormToken(const std::string& token);
bool IsFormTokenFor(const std::string& form_token, const std::string& token);

// The token in what somebody has pasted, which may be a whole line of `benchwatch token create`.
std::string PastedToken(const std::string& text);

// From `Authorization: Bearer`, or else from the cookie. Empty if there is none.
std::string TokenOf(const HttpRequest& request);

// Sends the browser on to `next`, a Link.
HttpResponse RedirectTo(const std::string& next);
// The same, with `token` in its cookie. An empty token signs it out.
HttpResponse RedirectWithCookie(const std::string& next, const std::string& token, bool tls);

}  // namespace benchwatch::daemon
