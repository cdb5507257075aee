#include "daemon/web/access.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/digest.h"
#include "core/base/text.h"
#include "core/os/network.h"

namespace benchwatch::daemon {
namespace {

constexpr std::string_view kCookie = "benchwatch_token=";
constexpr std::string_view kBearer = "bearer ";
constexpr int kCookieSeconds = 90 * 24 * 3600;

}  // namespace

bool NamesThisHost(const HttpRequest& request, const std::string& public_host) {
  std::string host = Lower(request.Header("host"));
  if (!host.ends_with(']')) host = host.substr(0, host.rfind(':'));
  if (IsIpAddress(host) && host.starts_with("127.")) return true;
  // No browser leaves the header out.
  return host.empty() || host == "localhost" || host == "[::1]" || host == Lower(public_host) ||
         host == "[" + Lower(public_host) + "]";
}

std::string TokenOf(const HttpRequest& request) {
  const std::string authorization = request.Header("authorization");
  if (Lower(authorization).starts_with(kBearer)) {
    return std::string(Trim(std::string_view(authorization).substr(kBearer.size())));
  }
  for (const std::string& cookie : Split(request.Header("cookie"), "; ")) {
    if (cookie.starts_with(kCookie)) return FromHex(cookie.substr(kCookie.size())).value_or("");
  }
  return "";
}

HttpResponse RedirectWithCookie(const std::string& next, const std::string& token, bool tls) {
  const bool is_link = std::ranges::all_of(
      next, [](char letter) { return letter > ' ' && letter <= '~' && letter != '\\'; });
  // Whatever follows "./" stays on this site. Lax lets a link in a chat message work.
  return {
      .status = 303,
      .headers = {{"Location", "./" + (is_link ? next : "")},
                  {"Set-Cookie",
                   fmt::format("{}{}; Max-Age={}; HttpOnly; SameSite=Lax{}", kCookie, ToHex(token),
                               token.empty() ? 0 : kCookieSeconds, tls ? "; Secure" : "")}}};
}

}  // namespace benchwatch::daemon
